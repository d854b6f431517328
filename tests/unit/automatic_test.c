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
    const model *m = fit(crossed_table(400, _i), "{'target': 'y'}");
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
    const cJSON *document = document_of(
        fit(crossed_table(100, false), "{'target': 'y', 'steps': [{'step': 'PolynomialFeatures'}]}"));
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
    const cJSON *document = document_of(fit(table_from_csv(buffer_string(&text)), "{'target': 'y'}"));
    ck_assert_str_eq(text_at(document, "estimator"), "Lasso");
    ck_assert(number_at(document, "metrics.test.r2") > 0.9);
}

TEST(too_few_rows_to_compare_still_give_a_model) {
    const cJSON *document = document_of(
        fit(table_from_csv("x,y\n1,a\n2,a\n3,a\n9,b\n"), "{'target': 'y', 'split': {'test_size': 0}}"));
    ck_assert_ptr_nonnull(warning_of(document, "not_compared"));
    ck_assert_str_eq(text_at(document, "estimator"), "LogisticRegression");
}

TEST(a_large_table_is_compared_on_a_sample_that_keeps_a_rare_class) {
    BUFFER(text, test_cx);
    buffer_text(&text, "x,y\n");
    for (size_t i = 0; i < 90000; i++)
        buffer_text(&text, i % 3000 == 0 ? "9,rare\n" : i % 2 ? "1,usual\n" : "2,usual\n");
    const cJSON *document =
        document_of(fit(table_from_csv(buffer_string(&text)), "{'target': 'y', 'split': {'test_size': 0}}"));
    ASSERT_CLOSE(number_at(document, "selection.cv.rows"), 59980 + 30, 0);
    ASSERT_CLOSE(number_at(document, "metrics.train.recall"), 1, 0);
}

TEST(cross_validation_chooses_an_estimator_if_none_is_named) {
    const cJSON *result = analyse(crossed_table(150, true), "{'kind': 'cross_validation', 'target': 'y'}");
    ck_assert(number_at(result, "mean.test.accuracy") > 0.8);
    ck_assert_ptr_nonnull(warning_of(result, "estimator_chosen"));
}
