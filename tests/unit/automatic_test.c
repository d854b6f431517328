#include "tests/support/analysing.h"

/* "y" is the product of a and b, or its sign: nothing that a linear model can learn. */
static const table *crossed_table(size_t rows, bool classes) {
    BUFFER(text, test_cx);
    rng random = rng_stream(2, 0);
    buffer_text(&text, "a,b,y\n");
    for (size_t i = 0; i < rows; i++) {
        double a = normal_draw(&random), b = normal_draw(&random);
        buffer_format(&text, "%.3f,%.3f,%.3f\n", a, b, classes ? a * b > 0 : a * b);
    }
    return table_from_csv(buffer_string(&text));
}

LOOP_TEST(trees_are_chosen_for_an_interaction, 2) {
    const model *m = fit(crossed_table(400, _i), "{'target': 'y', 'effort': 'quick'}");
    const cJSON *document = document_of(m);
    ck_assert(number_at(document, _i ? "metrics.test.accuracy" : "metrics.test.r2") > 0.7);
    ck_assert_str_eq(text_at(document, "leaderboard.0.estimator"), text_at(document, "estimator"));
    ck_assert_str_eq(text_at(m->request, "estimator"), text_at(document, "estimator"));
    ASSERT_CLOSE(number_at(document, "selection.cv.rows"), 300, 0);
    ck_assert_uint_eq(count_at(document, "leaderboard"), 6);
    for (const cJSON *row = at(document, "leaderboard")->child; row->next; row = row->next)
        ck_assert(number_at(row, "score") <= number_at(row->next, "score"));
}

TEST(a_linear_winner_is_scaled_after_the_steps_asked_for) {
    const cJSON *document =
        document_of(fit(crossed_table(100, false),
                        "{'target': 'y', 'effort': 'quick', 'steps': [{'step': 'PolynomialFeatures'}]}"));
    ck_assert_str_eq(text_at(document, "estimator"), "Ridge");
    ck_assert_str_eq(text_at(document, "steps.1.step"), "StandardScaler");
    ck_assert(number_at(document, "metrics.test.r2") > 0.999);
}

TEST(lasso_is_chosen_where_few_of_many_columns_matter) {
    enum { ROWS = 60, COLUMNS = 100 };
    BUFFER(text, test_cx);
    rng random = rng_stream(3, 0);
    for (size_t j = 0; j < COLUMNS; j++)
        buffer_format(&text, "x%zu,", j);
    buffer_text(&text, "y\n");
    for (size_t i = 0; i < ROWS; i++) {
        double y = 0;
        for (size_t j = 0; j < COLUMNS; j++) {
            double x = normal_draw(&random);
            y += j < 3 ? x / 1000 : 0;
            buffer_format(&text, "%.3f,", x);
        }
        buffer_format(&text, "%g\n", y);
    }
    const cJSON *document =
        document_of(fit(table_from_csv(buffer_string(&text)), "{'target': 'y', 'effort': 'quick'}"));
    ck_assert_str_eq(text_at(document, "estimator"), "Lasso");
    ck_assert(number_at(document, "metrics.test.r2") > 0.9);
}

TEST(too_few_rows_to_compare_still_give_a_model) {
    const cJSON *document = document_of(fit(table_from_csv("x,y\n1,a\n2,a\n3,a\n9,b\n"),
                                            "{'target': 'y', 'effort': 'quick', 'split': {'test_size': 0}}"));
    ck_assert_ptr_nonnull(warning_of(document, "not_compared"));
    ck_assert_str_eq(text_at(document, "estimator"), "LogisticRegression");
}

TEST(a_large_table_is_compared_on_a_sample_that_keeps_a_rare_class) {
    BUFFER(text, test_cx);
    buffer_text(&text, "x,y\n");
    for (size_t i = 0; i < 90000; i++)
        buffer_text(&text, i % 3000 == 0 ? "9,rare\n" : i % 2 ? "1,usual\n" : "2,usual\n");
    const cJSON *document = document_of(fit(table_from_csv(buffer_string(&text)),
                                            "{'target': 'y', 'effort': 'quick', 'split': {'test_size': 0}}"));
    ASSERT_CLOSE(number_at(document, "selection.cv.rows"), 59980 + 30, 0);
    ASSERT_CLOSE(number_at(document, "metrics.train.recall"), 1, 0);
}

TEST(cross_validation_chooses_an_estimator_if_none_is_named) {
    const cJSON *result = analyse(crossed_table(150, true), "{'kind': 'cross_validation', 'target': 'y'}");
    ck_assert(number_at(result, "mean.test.accuracy") > 0.8);
    ck_assert_ptr_nonnull(warning_of(result, "estimator_chosen"));
}

LOOP_TEST(the_default_is_a_blend_that_can_be_asked_for_again, 2) {
    const table *data = crossed_table(400, _i);
    const model *m = fit(data, "{'target': 'y'}");
    const cJSON *document = document_of(m);
    ck_assert_str_eq(text_at(document, "estimator"), _i ? "BlendClassifier" : "BlendRegressor");
    ck_assert_double_gt(number_at(document, _i ? "metrics.test.accuracy" : "metrics.test.r2"), 0.93);
    double total = 0;
    for (const cJSON *row = at(document, "leaderboard")->child; row; row = row->next)
        total += number_at(row, "weight");
    ASSERT_CLOSE(total, 1, 1e-12);
    const model *again =
        fit(data, format("{'target': 'y', 'estimator': '%s', 'params': %s}", text_at(document, "estimator"),
                         json_string(at(document, "params"))));
    ck_assert_mem_eq(outputs_for(again, data), outputs_for(m, data),
                     data->rows * (size_t)(1 + _i) * sizeof(double));
}

static void write_trend(buffer *csv, rng *r, size_t row) {
    buffer_format(csv, "%zu.5,%.3f\n", row, (double)row / 2 + 5 * sin((double)row / 9));
}

TEST(a_blend_of_ordered_rows_carries_a_trend_on) {
    const cJSON *document =
        document_of(fit(made_table("t,y", 400, write_trend), "{'target': 'y', 'split': {'shuffle': false}}"));
    ck_assert_str_eq(text_at(document, "estimator"), "BlendRegressor");
    ck_assert_double_gt(number_at(document, "metrics.test.r2"), 0.8);
}

/* A day each, from the first of January. */
static void write_dated_trend(buffer *csv, rng *r, size_t row) {
    char day[16];
    strftime(day, sizeof day, "%F", gmtime_r(&(time_t){1672531200 + 86400 * (time_t)row}, &(struct tm){0}));
    buffer_format(csv, "%s,%.3f\n", day, (double)row / 2 + 5 * sin((double)row / 9));
}

/* Until a year has passed, the month rises with the trend; in January it falls, and the trend does not. */
LOOP_TEST(a_new_year_does_not_undo_a_trend, 3) {
    const cJSON *document = document_of(fit(made_table("day,y", 400 * (size_t)(_i + 1), write_dated_trend),
                                            "{'target': 'y', 'split': {'time': 'day'}}"));
    ck_assert_double_gt(number_at(document, "metrics.test.r2"), 0.8);
}

static void write_plane(buffer *csv, rng *r, size_t row) {
    double a = normal_draw(r), b = normal_draw(r);
    buffer_format(csv, "%.3f,%.3f,%.3f\n", a, b, 3 * a + b + normal_draw(r) / 100);
}

TEST(a_blend_extends_a_plane_beyond_its_rows) {
    const model *m = fit(made_table("a,b,y", 300, write_plane), "{'target': 'y'}");
    ASSERT_CLOSE(outputs_for(m, table_from_csv("a,b\n8,0.5\n"))[0], 24.5, 0.02);
}

static void write_small_amount(buffer *csv, rng *r, size_t row) {
    double x = normal_draw(r);
    buffer_format(csv, "%.3f,%.5f\n", x, exp(x + normal_draw(r) / 4));
}

TEST(a_deviance_does_not_set_the_loss_for_a_transformed_target) {
    const cJSON *document =
        document_of(fit(made_table("x,y", 200, write_small_amount),
                        "{'target': 'y', 'target_transform': 'log', 'scoring': 'gamma_deviance'}"));
    const cJSON *row;
    cJSON_ArrayForEach(row, at(document, "leaderboard"))
        ck_assert(cJSON_IsNull(at(row, "error")));
    ck_assert_uint_ge(count_at(document, "leaderboard"), 8);
}

static void write_long_tail(buffer *csv, rng *r, size_t row) {
    double x = rng_uniform(r);
    buffer_format(csv, "%.3f,%.3f\n", x, x + exp(2 * normal_draw(r)));
}

TEST(a_blend_optimises_the_scoring_asked_for) {
    const table *data = made_table("x,y", 600, write_long_tail);
    const cJSON *usual = document_of(fit(data, "{'target': 'y'}")),
                *absolute = document_of(fit(data, "{'target': 'y', 'scoring': 'mae'}"));
    ck_assert_str_eq(text_at(absolute, "selection.scoring"), "mae");
    ck_assert_double_lt(number_at(absolute, "metrics.test.mae"), 0.9 * number_at(usual, "metrics.test.mae"));
    model *m;
    MUST_FAIL(
        try_fit(test_cx, data, "{'target': 'y', 'estimator': 'Ridge', 'effort': 'best'}", test_memory, &m),
        E_INVALID, "does nothing");
}

TEST(a_table_too_small_for_a_blend_gets_one_model) {
    ck_assert_ptr_null(
        strstr(text_at(document_of(fit(crossed_table(40, false), "{'target': 'y'}")), "estimator"), "Blend"));
}
