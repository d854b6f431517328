/* Free text and dates as a model's inputs. tests/parity/make_text.py has the values. */
#include "core/data/profile.h"
#include "tests/support/client.h"
#include "tests/support/fitting.h"

/* Each of `patterns` takes the row's number, and the second is for y = 1. */
static const char *texts_csv(const char *const patterns[static 2]) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "note,size,y\n");
    for (size_t i = 0; i < 60; i++)
        buffer_format(&csv, "\"%s %zu\",%zu,%zu\n", patterns[i % 2], 100 + i, i % 7, i % 2);
    return format("%s", buffer_string(&csv));
}

static const char *const reviews[] = {"the parcel came late and broken", "the parcel came early and whole"};

static fitd *with_review_model(const char *rest_of_request) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=reviews", span_of(texts_csv(reviews)));
    const cJSON *m = train(d, format("{'name':'m','dataset':'reviews','target':'y'%s}", rest_of_request));
    ASSERT_JSON(at(m, "features"), "['note','size']");
    return d;
}

/* By the automatic choice, by a step, and by the step of one member. */
static const char *const WAYS_TO_ASK[] = {
    "",
    ",'estimator':'LogisticRegression','steps':[{'step':'SimpleImputer','params':{'strategy':'most_frequent'}"
    "},{'step':'TfidfVectorizer'}]",
    ",'estimator':'VotingClassifier','params':{'voting':'soft','weights':[9,1,1],'estimators':[{'estimator':'"
    "LogisticRegression','steps':[{'step':'TfidfVectorizer'}]},{'estimator':'DecisionTreeClassifier'},{'"
    "estimator':'LogisticRegression'}]}"};

LOOP_TEST(new_texts_reach_the_model_by_every_route, COUNT_OF(WAYS_TO_ASK)) {
    fitd *d = with_review_model(WAYS_TO_ASK[_i]);
    const cJSON *v1 =
        ask(d, 200, "POST", "/v1/models/m/predict?strict=true",
            "{'rows':[['So EARLY, and whole!',3],['late again, and broken',3],[null,3],[7,3]]}");
    ck_assert(number_at(v1, "predictions.0") == 1 && number_at(v1, "predictions.1") == 0);
    ck_assert_ptr_null(warning_of(v1, "unseen_level"));

    const cJSON *v2 = ask(d, 200, "POST", "/v2/models/m/infer",
                          "{'inputs':[{'name':'note','datatype':'BYTES','shape':[2],'data':['So EARLY, and "
                          "whole!','late again, and broken']},{'name':'size','datatype':'FP64','shape':[2],"
                          "'data':[3,3]}]}");
    ASSERT_JSON(at(v2, "outputs.0.data"), "[1,0]");

    upload(d, "name=later", span_of("note,size,y\nwhole and early,3,1\nbroken and late,3,0\n"));
    const cJSON *scored = get(d, "/v1/models/m/metrics?dataset=later");
    ASSERT_CONTAINS(json_string(scored), "\"accuracy\":1,");
    ck_assert(!warning_of(scored, "unseen_level") && !warning_of(scored, "tested_on_training_rows"));
    ck_assert_ptr_nonnull(
        warning_of(get(d, "/v1/models/m/metrics?dataset=reviews"), "tested_on_training_rows"));

    upload(d, "name=numbers", span_of("note,size,y\n101,3,1\n,3,0\n"));
    get(d, "/v1/models/m/metrics?dataset=numbers");
    ASSERT_CONTAINS(json_string(get(d, "/v1/models/m/importance?dataset=reviews")), "note");
    ASSERT_CONTAINS(text_at(ask(d, 422, "GET", "/v1/models/m/boundary", NULL), "error"), "free text");
}

LOOP_TEST(a_model_keeps_no_text, COUNT_OF(WAYS_TO_ASK)) {
    fitd *d = with_review_model(WAYS_TO_ASK[_i]);
    for (const char *const *path =
             LIST("/v1/models/m", "/v1/models/m/export", "/v1/models/m/schema", "/v2/models/m");
         *path; path++) {
        response r = send_request(d, "GET", *path, (span){0}, NULL);
        ck_assert_int_eq(r.code, 200);
        ck_assert_ptr_null(memmem(r.body.data, r.body.size, "parcel came", strlen("parcel came")));
    }
}

TEST(a_tree_names_the_term_that_it_asks_about) {
    fitd *d = with_review_model(",'estimator':'DecisionTreeClassifier','steps':[{'step':'TfidfVectorizer','"
                                "params':{'vocabulary':['came','late','parcel']}},{'step':'SelectKBest','"
                                "params':{'k':1,'score_func':'chi2'},'columns':['note']}]");
    ck_assert_str_eq(text_at(get(d, "/v1/models/m/tree"), "nodes.0.feature"), "note_late");
}

static const char TFIDF[] =
    "{'target':'y','estimator':'LogisticRegression','steps':[{'step':'TfidfVectorizer'}]}";

TEST(sentences_are_learnt_in_any_script) {
    /* Two training sentences, then one of each kind that shares only some of their words. */
    static const char *const cases[][4] = {
        {"这个包裹来得很晚而且坏了", "这个包裹来得很早而且完好", "东西坏了", "东西完好"},
        {"荷物がとても遅くて壊れていました", "荷物がとても早くてきれいでした", "箱が壊れていた",
         "箱はきれいだ"},
        {"พัสดุมาถึงช้าและเสียหายมาก", "พัสดุมาถึงเร็วและสมบูรณ์มาก", "ของเสียหาย", "ของสมบูรณ์"},
        {"पार्सल बहुत देरी से आया", "पार्सल बहुत जल्दी से आया", "इतनी देरी", "इतनी जल्दी"},
        {"le colis est arrivé très abîmé", "le colis est arrivé très soigné", "ABI\u0302ME\u0301", "SOIGNÉ"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const model *m = fit(table_from_csv(texts_csv(cases[i])), TFIDF);
        model *loaded;
        MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
        const double *out =
            outputs_for(loaded, table_from_csv(format("note,size\n%s,3\n%s,3\n", cases[i][2], cases[i][3])));
        ck_assert_msg(out[1] < 0.4 && out[3] > 0.6, "%s gives %g and %g", cases[i][0], out[1], out[3]);
    }
}

TEST(names_and_codes_are_not_sentences) {
    static const char *const others[][2] = {{"Braund, Mr. Owen Harris", "Heikkinen, Miss. Laina"},
                                            {"12 Main Street, Springfield", "Flat 4, Mill Lane"},
                                            {"9f8c-ab12-ee0f-77aa-b1c2", "https://example.org/a/b/c/d/e"},
                                            {"王小明", "山田 太郎"}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!column_is_prose(table_from_csv(texts_csv(others[i]))->columns), "%s", others[i][0]);
    ck_assert(column_is_prose(table_from_csv(texts_csv(LIST("Very good value", "did not work")))->columns));
}

TEST(text_steps_say_what_is_wrong) {
    static const char *const cases[][2] = {
        {"{'step':'TfidfVectorizer','params':{'stop_words':'english'}}", "Send a list"},
        {"{'step':'TfidfVectorizer','params':{'ngram_range':[2,1]}}", "[shortest, longest]"},
        {"{'step':'TfidfVectorizer','params':{'min_df':2.5}}", "whole number of texts"},
        {"{'step':'TfidfVectorizer','columns':['size']}", "which is a number column"},
        {"{'step':'OneHotEncoder','columns':['note']},{'step':'TfidfVectorizer','columns':['note']}",
         "reads as text"},
        {"{'step':'DateParts','params':{'parts':['week']}}", "not a part of a date"}};
    const table *data = table_from_csv(texts_csv(reviews));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        MUST_FAIL(try_fit(test_cx, data,
                          format("{'target':'y','estimator':'Ridge','steps':[%s]}", cases[i][0]), test_memory,
                          &(model *){NULL}),
                  E_INVALID, cases[i][1]);
    const model *m = fit(
        data,
        "{'target':'y','estimator':'Ridge','steps':[{'step':'TfidfVectorizer','params':{'min_df':500}}]}");
    ASSERT_CONTAINS(warning_of(document_of(m), "no_terms"), "min_df");
}

TEST(date_parts_follow_the_clock_of_training_and_skip_constants) {
    const model *m = fit(table_from_csv("at,y\n2024-03-04T01:00+09:00,1\n2024-03-04T05:00+09:00,5\n"
                                        "2024-03-04T23:00+09:00,23\n"),
                         "{'target':'y','estimator':'LinearRegression','split':{'test_size':0},"
                         "'steps':[{'step':'DateParts','params':{'drop':true}}]}");
    ASSERT_JSON(at(document_of(m), "fitted.feature_names"), "['at_hour']");
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    const double *out = outputs_for(loaded, table_from_csv("at,k\n2025-01-01T02:00Z,1\n,1\n"));
    ASSERT_CLOSE(out[0], 11, 1e-9);
    ASSERT_CLOSE(out[1], 29.0 / 3, 1e-9);
}
