/* Cross-validation, searches and the automatic choice. tests/parity checks their folds and scores. */
#include "tests/support/analysing.h"
#include "tests/support/reading.h"

#define POLYNOMIAL "'target': 'y', 'estimator': 'LinearRegression', 'steps': [{'step': 'PolynomialFeatures'}]"
#define RIDGE_SEARCH "'kind': 'search', 'target': 'y', 'estimator': 'Ridge'"

static const table *small_table(size_t classes) {
    return synthetic_table((synthetic){.rows = 60, .columns = 3, .classes = classes, .untidy = true});
}

LOOP_TEST(exact_fits_tie_and_the_first_wins, 3) {
    BUFFER(text, test_cx);
    buffer_text(&text, "x,y\n");
    for (int x = -9; x < 15; x++)
        buffer_format(&text, "%d,%de6\n", x, x * x * x + 2);
    const char *scoring = WORDS("r2", "rmse", "neg_mean_squared_error")[_i];
    const cJSON *result = analyse(table_from_csv(buffer_string(&text)),
                                  format("{'kind': 'search', " POLYNOMIAL
                                         ", 'scoring': '%s', 'grid': {'steps[0].degree': [2, 6, 3, 4]}}",
                                         scoring));
    ASSERT_JSON(at(result, "best.params"), "{'steps[0].degree':6}");
    ASSERT_CLOSE(number_at(result, "model.steps.0.params.degree"), 6, 0);
}

TEST(an_average_is_shown_where_it_is_the_scoring) {
    const cJSON *result =
        analyse(small_table(2), "{'kind': 'search', 'target': 'y', 'estimator': 'GaussianNB', 'scoring': "
                                "'f1_macro', 'grid': {'var_smoothing': [1]}}");
    ASSERT_CLOSE(number_at(result, "best.mean.test.f1_macro"), number_at(result, "best.score"), 0);
    ck_assert_ptr_null(json_get(at(result, "model.metrics.test"), "f1_macro"));
    result = analyse(
        small_table(3),
        "{'kind': 'cross_validation', 'target': 'y', 'estimator': 'GaussianNB', 'scoring': 'f1_macro'}");
    ASSERT_CLOSE(number_at(result, "folds.0.test.f1_macro"), number_at(result, "folds.0.test.f1"), 0);
}

TEST(a_failed_candidate_does_not_sink_the_rest) {
    const table *data = table_from_csv("x,y\n1e100,1\n2e100,2\n3e100,4\n4e100,4\n5e100,6\n6e100,5\n");
    const char *request = "{'kind': 'search', " POLYNOMIAL ", 'cv': 2, 'split': {'test_size': 0}, 'grid': ";
    const cJSON *result = analyse(data, format("%s{'polynomialfeatures__degree': [5, 1]}}", request));
    ck_assert_ptr_nonnull(text_at(result, "candidates.0.error"));
    ck_assert(isnan(number_at(result, "candidates.0.mean.test.r2")));
    ASSERT_CLOSE(number_at(result, "best_index"), 1, 0);
    ASSERT_CONTAINS(warning_of(result, "candidates_failed"), "1 of the search's 2");
    ck_assert(try_analyse(test_cx, data, format("%s{'steps[0].degree': [5, 6]}}", request), &result) != OK);
}

TEST(grids_run_in_the_order_written) {
    const cJSON *result = analyse(
        small_table(0), "{" RIDGE_SEARCH ", 'params': {'Alpha': 7}, 'grid': "
                        "[{'fit_intercept': [true, false], 'alpha': [2, 1]}, {'Ridge.alpha': [1e9]}]}");
    ck_assert_uint_eq(count_at(result, "candidates"), 5);
    ASSERT_JSON(at(result, "candidates.1.params"), "{'fit_intercept':true,'alpha':1}");
    ck_assert(number_at(result, "candidates.4.mean.train.r2") < 1e-3);
}

LOOP_TEST(a_candidate_scores_as_it_would_alone, 4) {
    const table *data = small_table(2 + (size_t)_i % 2);
    const char *more =
        WORDS("'fit_intercept': true", "'class_weight': 'balanced'", "'max_iter': 2", "'solver': 'saga'")[_i];
    const char *request =
        "'target': 'y', 'estimator': 'LogisticRegression', 'steps': [{'step': 'StandardScaler'}], "
        "'split': {'test_size': 0}, 'cv': 3";
    const cJSON *result =
        analyse(data, format("{'kind': 'search', %s, 'params': {%s}, 'grid': "
                             "{'C': [100, 0.01, 3], 'StandardScaler.with_std': [true, false]}}",
                             request, more));
    const cJSON *alone =
        analyse(data, format("{'kind': 'cross_validation', %s, 'params': {%s, 'C': 3}}", request, more));
    ASSERT_CLOSE(number_at(result, "candidates.4.mean.test.log_loss"), number_at(alone, "mean.test.log_loss"),
                 1e-6);
    ck_assert(fabs(number_at(result, "candidates.5.mean.test.log_loss") -
                   number_at(alone, "mean.test.log_loss")) > 1e-4);
}

TEST(a_grid_reaches_into_a_nested_estimator) {
    const cJSON *result = analyse(
        small_table(0),
        "{'kind': 'search', 'target': 'y', 'estimator': 'BaggingRegressor', 'cv': 2, "
        "'grid': {'estimator.max_depth': [1, 5], 'estimator': [{'estimator': 'DecisionTreeRegressor'}]}}");
    ck_assert(number_at(result, "candidates.0.mean.train.r2") + 0.1 <
              number_at(result, "candidates.1.mean.train.r2"));
}

TEST(held_out_rows_take_no_part_in_a_search) {
    const table *data = small_table(0);
    static const struct {
        const char *more;
        double searched, held_out;
    } cases[] = {{"'cv': 3", 45, 15},
                 {"'cv': {'test_size': 0.5}", 60, 0},
                 {"'cv': {'test_size': 0.5}, 'split': {'test_size': 10}", 50, 10}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cJSON *result =
            analyse(data, format("{" RIDGE_SEARCH ", 'grid': {'alpha': [1]}, %s}", cases[i].more));
        ASSERT_CLOSE(number_at(result, "cv.rows"), cases[i].searched, 0);
        ASSERT_CLOSE(number_at(result, "model.split.test_rows"), cases[i].held_out, 0);
    }
}

TEST(a_metric_that_some_folds_lack_is_reported) {
    const cJSON *result =
        analyse(table_from_csv("x,y\n1,a\n2,a\n3,a\n4,a\n5,a\n6,a\n7,b\n8,b\n"),
                "{'kind': 'cross_validation', 'target': 'y', 'estimator': 'LogisticRegression', 'cv': 3}");
    ASSERT_CLOSE(number_at(result, "mean.test.roc_auc"), 1, 0);
    ASSERT_CONTAINS(json_string(at(result, "warnings")), "is undefined on the test rows of 1 of 3 folds");
    ASSERT_CONTAINS(warning_of(result, "rare_class"), "\"b\" has only 2 rows");
}

TEST(a_curve_on_a_sorted_table_draws_representative_rows) {
    const char *iris = "{'kind': 'learning_curve', 'target': 'species', 'estimator': 'LogisticRegression'}";
    const cJSON *result = analyse(sample_table("iris"), iris);
    ASSERT_JSON(at(result, "shuffle"), "true");
    for (int point = 0; point < 5; point++)
        ck_assert_double_gt(number_at(result, format("points.%d.mean.test.accuracy", point)), 0.8);
    const char *rising = "x,y\n", *line = "{'kind': 'learning_curve', 'target': 'y', 'estimator': 'Ridge'";
    for (int i = 0; i < 100; i++)
        rising = format("%s%d,%d\n", rising, i, i * i);
    ASSERT_JSON(at(analyse(must_read("", rising), format("%s}", line)), "shuffle"), "true");
    ASSERT_JSON(at(analyse(must_read("", rising), format("%s, 'cv': {'time': 'x'}}", line)), "shuffle"),
                "false");
}

TEST(a_curve_on_the_top_rows_of_a_sorted_table_says_to_shuffle) {
    const char *request = "{'kind': 'learning_curve', 'target': 'species', 'estimator': 'LogisticRegression'";
    const cJSON *result = analyse(sample_table("iris"), format("%s, 'shuffle': false}", request));
    ASSERT_CONTAINS(warning_of(result, "point_failed"), "\"shuffle\": true");
    ck_assert(number_at(result, "points.4.mean.test.accuracy") > 0.9);
    result = analyse(sample_table("iris"), format("%s, 'shuffle': true}", request));
    ck_assert(number_at(result, "points.0.mean.test.accuracy") > 0.6);
}

TEST(validation_refuses_mistakes_before_queueing) {
    const table *data = small_table(0);
    const char *ten = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]";
    const char *const cases[][3] = {
        {"'grid': {'alpah': [1]}", "grid.alpah", "Did you mean \"alpha\"?"},
        {"'grid': {'alpha': [1, -1]}", "grid.alpha", "not -1"},
        {"'grid': {'alpha': 1}", "grid.alpha", "needs a list"},
        {"'grid': {}", "grid", "A grid is"},
        {"'grid': []", "grid", "A grid is"},
        {"'grid': {'MinMaxScaler.clip': [true]}", "grid.MinMaxScaler.clip", "Add it there first"},
        {"'grid': {'MinMaxScaler.clip': [true]}, 'steps': [{'step': 'MinMaxScaler'}, {'step': "
         "'MinMaxScaler'}]",
         "grid.MinMaxScaler.clip", "steps[1]"},
        {format("'grid': {'a': %s, 'b': %s, 'c': %s, 'd': %s}", ten, ten, ten, ten), "grid",
         "10000 combinations"},
        {"'grid': {'alpha': [1]}, 'scoring': 'f1'", "scoring", "r2, mse"},
        {"'grid': {'alpha': [1]}, 'cv': 50", "cv.n_splits", "45 rows are too few"},
        {"'grid': {'alpha': [1]}, 'cv': 1", "cv", "must be"},
        {"'grid': {'alpha': [1]}, 'cv': {'n_splits': 3, 'test_size': 0.2}", "cv.n_splits", "one holdout"},
        {"'grid': {'alpha': [1]}, 'cv': {'stratify': true}", "cv.stratify", "only for a classifier"},
        {"'grid': {'alpha': [1]}, 'cv': {'group': 'color'}", "cv.group", "colour"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(data, format("{" RIDGE_SEARCH ", %s}", cases[i][0]), cases[i][1], cases[i][2]);
    assert_refused(data, "{'kind': 'search', 'target': 'y', 'grid': {'alpha': [1]}}", "estimator", "needs");
    assert_refused(data, "{'kind': 'learning_curve', 'target': 'y', 'train_sizes': [49]}", "train_sizes",
                   "48");
    assert_refused(data, "{'kind': 'learning_curve', 'target': 'y', 'train_sizes': [0.5, 9]}", "train_sizes",
                   "0.5");
}

/* Each request, and a number in its result. */
static const char *const every_kind[][2] = {
    {"{'kind': 'cross_validation', 'target': 'y', 'estimator': 'LogisticRegression', 'cv': 2}",
     "mean.test.log_loss"},
    {"{" RIDGE_SEARCH ", 'grid': {'alpha': [1, 9, 99]}, 'n_iter': 2, 'cv': 2}", "candidates.1.score"},
    {"{'kind': 'learning_curve', " POLYNOMIAL ", 'train_sizes': [1], 'cv': 2, 'shuffle': true}",
     "points.0.mean.test.r2"},
    {"{'kind': 'regression', 'target': 'y', 'family': 'binomial'}", "aic"},
    {"{'kind': 'mediation', 'x': 'x0', 'mediator': 'x1', 'y': 'x2', 'n_resamples': 20}", "bootstrap.ci_low"},
    {"{'kind': 'moderation', 'x': 'x0', 'moderator': 'colour', 'y': 'x2'}", "r2_change"},
};

static bool is_for_classes(const char *request) {
    return strstr(request, "Logistic") || strstr(request, "binomial");
}

/* A fit that is refused memory once is run again, so a success must be the usual result. */
LOOP_TEST(an_analysis_survives_any_refused_allocation, COUNT_OF(every_kind)) {
    const char *request = every_kind[_i][0], *path = every_kind[_i][1];
    const table *data = small_table(is_for_classes(request) ? 2 : 0);
    double expected = number_at(analyse(data, request), path);
    ck_assert(!isnan(expected));
    ctx alone = *test_cx;
    alone.pool = NULL;
    for (long nth = 1, left = 0; left <= 0; nth++) {
        const cJSON *result = NULL;
        atomic_store(&alone.budget->refuse_in, nth);
        status ending = try_analyse(&alone, data, request, &result);
        left = atomic_exchange(&alone.budget->refuse_in, 0);
        ck_assert_msg(ending == OK ? number_at(result, path) == expected : ending == E_MEMORY,
                      "allocation %ld: %s", nth, alone.error.message);
    }
}

LOOP_TEST(an_analysis_reports_progress_and_can_be_cancelled, COUNT_OF(every_kind)) {
    const char *request = every_kind[_i][0];
    const table *data = small_table(is_for_classes(request) ? 2 : 0);
    control watched = {0};
    ctx cx = *test_cx;
    cx.control = &watched;
    cx.progress_span = 1;
    const cJSON *result;
    MUST(try_analyse(&cx, data, request, &result));
    ck_assert(atomic_load(&watched.progress) > 0.3);
    atomic_store(&watched.cancelled, true);
    ck_assert_int_eq(try_analyse(&cx, data, request, &result), E_CANCELLED);
}
