/* The automatic model, on tables and requests that combine features. */
#include "tests/support/fitting.h"

static void write_skewed(buffer *csv, rng *r, size_t row) {
    double x = normal_draw(r);
    buffer_format(csv, "%.3f,%.0f\n", x, floor(exp(1 + x + 0.3 * normal_draw(r))));
}

LOOP_TEST(a_blend_of_a_transformed_target_is_scored_in_its_own_units, 2) {
    const model *m = fit(made_table("x,y", 200, write_skewed),
                         format("{'target': 'y', 'task': 'regression', 'estimator': 'BlendRegressor', "
                                "'params': {'scoring': 'mae'}, 'target_transform': '%s'}",
                                _i ? "yeo-johnson" : "log1p"));
    const outcomes *o = &m->out_of_fold;
    double error = 0;
    for (size_t i = 0; i < o->count; i++)
        error += fabs(o->actual[i] - o->outputs[i]);
    ASSERT_CLOSE(number_at(document_of(m), "selection.score"), error / (double)o->count, 1e-6);
}

static void write_singletons(buffer *csv, rng *r, size_t row) {
    double x = normal_draw(r);
    buffer_format(csv, "%.3f,%s\n", x,
                  row < 12                       ? format("rare%zu", row)
                  : x + 0.3 * normal_draw(r) > 0 ? "a"
                                                 : "b");
}

TEST(classes_that_a_fold_never_saw_do_not_flatten_the_probabilities) {
    const model *m = fit(made_table("x,y", 300, write_singletons),
                         "{'target': 'y', 'split': {'test_size': 0}, 'estimator': 'BlendClassifier', "
                         "'params': {'estimators': [{'estimator': 'LogisticRegression'}]}}");
    ck_assert_double_lt(number_at(document_of(m), "fitted.temperature"), 1);
}

static void write_codes(buffer *csv, rng *r, size_t row) {
    buffer_format(csv, "%zu.5,", row % 7);
    for (size_t word = 0; word < 6; word++)
        buffer_format(csv, "word%c%c%c ", (int)('a' + word), (int)('a' + row % 26), (int)('a' + row / 26));
    buffer_format(csv, ",%.3f\n", (double)(row % 7) + 0.1 * normal_draw(r));
}

TEST(a_text_column_with_no_useful_terms_is_ignored) {
    const table *data = made_table("x,note,y", 100, write_codes);
    const model *m = fit(data, "{'target': 'y'}");
    ASSERT_CONTAINS(warning_of(document_of(m), "no_terms"), "note");
    ck_assert_double_gt(number_at(document_of(m), "metrics.test.r2"), 0.9);
}

TEST(the_steps_that_a_text_model_shows_can_be_sent_back) {
    const table *data = table_from_csv("note,y\nred fox,1.5\nred hen,2.5\n");
    const cJSON *first =
        document_of(fit(data, "{'target': 'y', 'estimator': 'Ridge', 'split': {'test_size': 0}, 'steps': "
                              "[{'step': 'TfidfVectorizer', 'columns': ['note']}]}"));
    const cJSON *again = document_of(
        fit(data, format("{'target': 'y', 'estimator': 'Ridge', 'split': {'test_size': 0}, 'steps': %s}",
                         json_string(at(first, "steps")))));
    ASSERT_JSON(at(again, "fitted.feature_names"), "['note_fox','note_hen','note_red']");
}

TEST(a_date_part_does_not_displace_a_column_of_its_name) {
    const model *m = fit(table_from_csv("day,day_month,y\n2024-01-05,7,1.5\n2024-03-09,2,2.5\n"),
                         "{'target': 'y', 'estimator': 'Ridge', 'split': {'test_size': 0}, "
                         "'steps': [{'step': 'DateParts', 'params': {'parts': ['month']}}]}");
    const char *names = json_string(at(document_of(m), "fitted.feature_names"));
    ASSERT_CONTAINS(names, "\"day_month\"");
    ASSERT_CONTAINS(names, "\"day_month_2\"");
}

static void write_three_years(buffer *csv, rng *r, size_t row) {
    buffer_format(csv, "%zu,%c,%.3f\n", 2020 + row / 40, (int)('a' + row % 5),
                  (double)(row % 5) + normal_draw(r));
}

TEST(every_candidate_runs_where_a_fold_learns_from_one_time) {
    const cJSON *document = document_of(
        fit(made_table("year,kind,y", 120, write_three_years), "{'target': 'y', 'split': {'time': 'year'}}"));
    ck_assert_str_eq(text_at(document, "estimator"), "BlendRegressor");
    for (const cJSON *row = at(document, "leaderboard")->child; row; row = row->next)
        ASSERT_JSON(at(row, "error"), "null");
}

TEST(a_libsvm_table_is_not_left_to_linear_models) {
    BUFFER(text, test_cx);
    rng random = rng_stream(2, 0);
    for (size_t i = 0; i < 300; i++) {
        double a = normal_draw(&random), b = normal_draw(&random);
        buffer_format(&text, "%d 1:%.3f 2:%.3f\n", a * b > 0, a, b);
    }
    const table *data = table_from_csv(buffer_string(&text));
    const model *m = fit(data, format("{'target': '%s'}", data->columns[0].name));
    ck_assert_double_gt(number_at(document_of(m), "metrics.test.accuracy"), 0.85);
}

TEST(a_column_of_zeros_and_ones_takes_booleans) {
    const model *m = fit(table_from_csv("flag,size,y\n0,1,10.5\n1,1,12.5\n0,5,14.5\n1,7,18.5\n"),
                         "{'target': 'y', 'estimator': 'LinearRegression', 'split': {'test_size': 0}}");
    const double *outputs = outputs_for(m, table_from_csv("flag,size\nTrue,1\nfalse,1\n"));
    ASSERT_CLOSE(outputs[0], 12.5, 1e-9);
    ASSERT_CLOSE(outputs[1], 10.5, 1e-9);
    MUST_FAIL(inputs_bind(test_cx, &m->pipeline.inputs, table_from_csv("flag,size\n1,true\n"), test_memory,
                          &(table){0}),
              E_INVALID, "size");
}
