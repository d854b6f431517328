/* Judging a model on rows that it learnt from, and finding its own rows again. */
#include "core/pipeline/evaluation_set.h"
#include "tests/support/client.h"
#include "tests/support/fitting.h"

/* Rows `from` to `to` of one endless table, whose a and b have `levels` values each. */
static span some_rows(size_t from, size_t to, size_t levels, bool with_id) {
    BUFFER(csv, test_cx);
    buffer_format(&csv, "%sa,b,w,y\n", with_id ? "id," : "");
    for (size_t row = from; row < to; row++) {
        rng r = rng_stream(1, row);
        size_t a = rng_below(&r, levels), b = rng_below(&r, levels), y = rng_below(&r, 2);
        buffer_format(&csv, "%s%zu,%s,%d,%zu\n", with_id ? format("%zu,", row) : "", a,
                      row % 9 ? format("k%zu", b % 12) : "", row % 4 != 0, y);
    }
    return keep_contents(&csv);
}

static fitd *start_trained(size_t levels, bool with_id, const char *more) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=old", some_rows(0, 200, levels, with_id));
    upload(d, "name=mixed", some_rows(160, 300, levels, with_id));
    upload(d, "name=new", some_rows(300, 400, levels, with_id));
    train(d, format("{'name':'m','dataset':'old','target':'y','features':['a','b'],'estimator':'"
                    "DecisionTreeClassifier'%s}",
                    more));
    return d;
}

static const char *seen_warning(fitd *d, const char *tail) {
    return warning_of(get(d, format("/v1/models/m/%s", tail)), "tested_on_training_rows");
}

TEST(every_route_notices_training_rows_and_can_leave_them_out) {
    fitd *d = start_trained(1000000, false, "");
    for (const char *const *route = LIST("metrics", "confusion", "roc", "precision-recall", "calibration",
                                         "threshold", "importance");
         *route; route++) {
        ASSERT_CONTAINS(seen_warning(d, format("%s?dataset=old", *route)), "150 of these 200");
        ck_assert_ptr_null(seen_warning(d, format("%s?dataset=new", *route)));
        const cJSON *unseen = get(d, format("/v1/models/m/%s?dataset=old&unseen=true", *route));
        ck_assert(number_at(unseen, "rows") == 50 && number_at(unseen, "rows_left_out") == 150);
    }
    assert_matches(at(get(d, "/v1/models/m/metrics?dataset=old&unseen=true"), "test"),
                   at(get(d, "/v1/models/m/metrics"), "test"), 1e-12, "test");
    ask(d, 422, "GET", "/v1/models/m/roc?on=train&unseen=true", NULL);
    ask(d, 204, "DELETE", "/v1/datasets/old@1", NULL);
    ASSERT_CONTAINS(warning_of(get(d, "/v1/models/m/roc?dataset=new"), "training_rows_unknown"), "is gone");
    ask(d, 409, "GET", "/v1/models/m/roc?dataset=new&unseen=true", NULL);
}

TEST(a_test_dataset_that_overlaps_the_training_one_is_warned_of) {
    fitd *d = start_trained(1000000, false, ",'split':{'test_dataset':'mixed'}");
    ASSERT_CONTAINS(warning_of(get(d, "/v1/models/m"), "tested_on_training_rows"),
                    "40 of the test dataset's 140");
    ck_assert(number_at(get(d, "/v1/models/m/metrics?unseen=true"), "rows") == 100);
    ASSERT_CONTAINS(text_at(ask(d, 409, "GET", "/v1/models/m/roc?dataset=old&unseen=true", NULL), "error"),
                    "all 200");
}

TEST(a_row_of_weight_zero_was_not_learnt_from) {
    fitd *d = start_trained(1000000, false, ",'weights':'w','split':{'test_size':0}");
    ASSERT_CONTAINS(seen_warning(d, "roc?dataset=mixed"), "from 30 of");
}

LOOP_TEST(rows_that_agree_by_chance_are_not_training_rows, 2) {
    bool with_id = _i;
    fitd *d = start_trained(2, with_id, ",'split':{'test_size':20,'shuffle':false}");
    ck_assert_ptr_null(seen_warning(d, "roc?dataset=new"));
    ASSERT_CONTAINS(seen_warning(d, "roc?dataset=old"), "180 of these 200");
    const cJSON *mixed = get(d, "/v1/models/m/roc?dataset=mixed&unseen=true");
    ck_assert(number_at(mixed, "rows_left_out") == (with_id ? 20 : 0));
    ck_assert(!warning_of(mixed, "training_rows_unknown") == with_id);
}

static void assert_same_rows(row_set actual, row_set expected) {
    ck_assert_uint_eq(actual.count, expected.count);
    for (size_t i = 0; i < actual.count; i++)
        ck_assert(row_at(actual, i) == row_at(expected, i));
}

/* Changing the request's seed stands for splitting code that has changed since the model was trained. */
LOOP_TEST(a_model_finds_its_rows_whatever_a_new_split_would_give, 6) {
    const table *data =
        synthetic_table((synthetic){.rows = (32 << _i) + (size_t)_i % 2, .columns = 2, .classes = 2});
    model *m, *old;
    span stored = stored_form(fit(data, "{'target':'y','estimator':'GaussianNB'}"));
    MUST(model_load(test_cx, stored, test_memory, &m));
    MUST(model_load(test_cx, stored, test_memory, &old));
    old->split = (split_record){0};
    m->request = parse(quoted("{'dataset':'d','split':{'random_state':1}}"));
    evaluation_set recorded, repeated;
    for (int held_out = 0; held_out < 2; held_out++) {
        MUST(evaluation_set_of_part(test_cx, m, data, held_out, test_memory, &recorded));
        MUST(evaluation_set_of_part(test_cx, old, data, held_out, test_memory, &repeated));
        if (!held_out)
            MUST(rows_ascending(test_cx, repeated.rows, data->rows, test_memory, &repeated.rows));
        assert_same_rows(recorded.rows, repeated.rows);
    }
    old->request = m->request;
    MUST_FAIL(evaluation_set_of_part(test_cx, old, data, true, test_memory, &repeated), E_CONFLICT,
              "Train it again");
}
