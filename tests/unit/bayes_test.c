#include "tests/support/fitting.h"

static const char *const names[] = {"GaussianNB", "MultinomialNB", "BernoulliNB", "CategoricalNB"};

static const char *request(const char *name, const char *params, const char *more) {
    return format("{'target':'y','estimator':'%s','params':{%s},'split':{'test_size':0}%s}", name, params,
                  more);
}

static const double *chances(const char *csv, const char *training_request, const char *rows) {
    return outputs_for(fit(table_from_csv(csv), training_request), table_from_csv(rows));
}

TEST(constant_columns_give_the_priors) {
    const double *p = chances("a,b,y\n0.1,7,0\n0.1,7,1\n0.1,7,1\n0.1,7,1\n", request("GaussianNB", "", ""),
                              "a,b\n0.1,7\n1e9,-3\n");
    ASSERT_CLOSE(p[1], 0.75, 1e-15);
    ASSERT_CLOSE(p[3], 0.75, 1e-15);
}

TEST(a_class_without_variance_claims_only_its_own_value) {
    const double *p =
        chances("a,y\n2,0\n2,0\n1,1\n4,1\n", request("GaussianNB", "'var_smoothing':0", ""), "a\n2\n2.1\n");
    ASSERT_CLOSE(p[0], 1, 1e-5);
    ASSERT_CLOSE(p[3], 1, 1e-12);
}

TEST(variances_survive_a_timestamp_offset) {
    const table *data = table_from_csv("a,y\n1700000001,0\n1700000003,0\n1700000004,1\n1700000008,1\n");
    const cJSON *document = document_of(fit(data, request("GaussianNB", "'var_smoothing':0", "")));
    ASSERT_JSON(at(document, "fitted.var"), "[[1],[4]]");
}

LOOP_TEST(no_smoothing_gives_the_limit_rather_than_nan, 3) {
    const double *p =
        chances("a,b,y\n1,0,0\n0,1,1\n", request(names[1 + _i], "'alpha':0", ""), "a,b\n1,0\n1,1\n");
    ASSERT_CLOSE(p[0], 1, 1e-12);
    ASSERT_CLOSE(p[2], 0.5, 1e-12);
}

LOOP_TEST(priors_keep_their_places_when_a_class_has_no_weight, COUNT_OF(names)) {
    const char *priors = format("'%s':[0.5,0.1,0.4]", _i ? "class_prior" : "priors");
    const double *p =
        chances("a,w,y\n1,0,0\n1,1,1\n1,1,2\n", request(names[_i], priors, ",'weights':'w'"), "a\n1\n");
    ASSERT_CLOSE(p[0], 0, 0);
    ASSERT_CLOSE(p[2], 0.8, 1e-12);
}

TEST(unseen_and_missing_categories_say_nothing) {
    const double *p = chances("c,n,y\nred,0,0\nblue,1,1\nblue,1,1\nblue,1,1\n",
                              request("CategoricalNB", "", ""), "c,n\npink,9\npink,\n,-1\n");
    for (size_t row = 0; row < 3; row++)
        ASSERT_CLOSE(p[2 * row + 1], 0.75, 1e-12);
}

TEST(unusable_settings_are_refused_with_the_cause) {
    static const char *const cases[][3] = {
        {"GaussianNB", "'priors':[0.5,0.6]", "add up to 1.1"},
        {"GaussianNB", "'priors':[1]", "1 priors for 2 classes"},
        {"MultinomialNB", "'class_prior':[0,0]", "prior of zero"},
        {"MultinomialNB", "'alpha':[1,2]", "2 numbers for 1 columns"},
        {"BernoulliNB", "'binarize':null", "must be 0 or 1"},
        {"CategoricalNB", "'min_categories':[2,2]", "2 numbers for 1 features"},
        {"CategoricalNB", "", "\"a\" goes up to"},
    };
    const table *data = table_from_csv("a,y\n1,0\n5000000,1\n");
    model *m;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        MUST_FAIL(try_fit(test_cx, data, request(cases[i][0], cases[i][1], ""), test_memory, &m), E_INVALID,
                  cases[i][2]);
}

/* Written out in full, this table would take 10 GB. */
LOOP_TEST(many_levels_take_little_memory, COUNT_OF(names)) {
    enum { LEVELS = 20000 };
    BUFFER(csv, test_cx);
    buffer_text(&csv, "c,y\n");
    for (size_t i = 0; i < (size_t)3 * LEVELS; i++)
        buffer_format(&csv, "level%zu,%zu\n", i % LEVELS, i % 2);
    const table *data = table_from_csv(buffer_string(&csv));
    test_cx->budget->limit = atomic_load(&test_cx->budget->used) + 64 * MIB;
    ASSERT_CLOSE(number_at(fit(data, request(names[_i], "", ""))->summary, "metrics.train.accuracy"), 1, 0);
}
