/* What models are compared by: the weights, and the loss that each is for. tests/parity checks the values. */
#include "core/metrics/metrics.h"
#include "tests/support/analysing.h"

/* A positive target with a signal. With `junk`, wild rows of weight 0 come between the others. */
static const table *weighted_table(bool junk) {
    BUFFER(text, test_cx);
    rng random = rng_stream(2, 0);
    buffer_text(&text, "w,x,gappy,y\n");
    for (int i = 0; i < 48; i++) {
        double x = normal_draw(&random), y = 9 + x + normal_draw(&random);
        buffer_format(&text, "%d,%g,%s,%g\n", 1 + i % 3, x, i % 5 ? format("%d", i % 7) : "", y);
        if (junk && i % 2)
            buffer_format(&text, "0,%d,1e4,%d\n", 500 + i, -1000 * i);
    }
    return table_from_csv(buffer_string(&text));
}

#define WEIGHTED "'target': 'y', 'weights': 'w'"
#define SCALED_RIDGE WEIGHTED ", 'estimator': 'Ridge', 'steps': [{'step': 'StandardScaler'}]"

TEST(rows_of_weight_0_count_nowhere) {
    static const char *const cases[][2] = {
        {"{'kind': 'cross_validation', " SCALED_RIDGE "}", "mean"},
        {"{'kind': 'cross_validation', " WEIGHTED "}", "leaderboard.0.mean"},
        {"{'kind': 'learning_curve', " SCALED_RIDGE "}", "points.1.mean"},
        {"{'kind': 'search', " SCALED_RIDGE ", 'grid': {'alpha': [1, 9]}, 'split': {'test_size': 0}}",
         "model.metrics"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_matches(at(analyse(weighted_table(true), cases[i][0]), cases[i][1]),
                       at(analyse(weighted_table(false), cases[i][0]), cases[i][1]), 1e-9, cases[i][0]);
    const model *m = fit(weighted_table(true), "{" SCALED_RIDGE "}");
    ASSERT_CLOSE(number_at(m->summary, "split.train_rows") + (double)m->held_out.count, 48, 0);
    ck_assert_double_lt(number_at(m->summary, "metrics.test.mae"), 2);
}

TEST(a_search_picks_what_suits_the_heavy_rows) {
    BUFFER(text, test_cx);
    buffer_text(&text, "x,w,y\n");
    for (int i = 0; i < 60; i++)
        buffer_format(&text, "%d,%d,%d\n", i % 10 - 5, i % 3 ? 1 : 100, (i % 3 ? -1 : 1) * (i % 10 - 5));
    const cJSON *result =
        analyse(table_from_csv(buffer_string(&text)),
                "{'kind': 'search', " WEIGHTED ", 'estimator': 'Ridge', 'grid': {'alpha': [1e9, 1]}}");
    ASSERT_JSON(at(result, "best.params"), "{'alpha':1}");
}

#define SEARCH "{'kind': 'search', 'target': 'y', 'cv': 2, "
#define BOOSTED "'estimator': 'HistGradientBoostingRegressor', 'grid': {'max_iter': [2]}, "

TEST(a_model_is_searched_by_what_it_is_for) {
    static const char *const cases[][2] = {
        {BOOSTED "'params': {'loss': 'quantile', 'quantile': 0.9}", "pinball"},
        {BOOSTED "'params': {'loss': 'poisson'}", "poisson_deviance"},
        {BOOSTED "'params': {'loss': 'gamma'}", "gamma_deviance"},
        {BOOSTED "'params': {'loss': 'gamma'}, 'scoring': 'r2'", "r2"},
        {"'estimator': 'BaggingRegressor', 'grid': {'n_estimators': [2]}, 'params': {'estimator': "
         "{'estimator': 'QuantileRegressor'}}",
         "pinball"},
        {"'estimator': 'HistGradientBoostingRegressor', 'grid': {'loss': ['poisson', 'gamma'], 'max_iter': "
         "[2]}",
         "r2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cJSON *result = analyse(weighted_table(false), format(SEARCH "%s}", cases[i][0]));
        ck_assert_str_eq(text_at(result, "scoring"), cases[i][1]);
        ASSERT_CLOSE(number_at(result, format("best.mean.test.%s", cases[i][1])),
                     number_at(result, "best.score"), 0);
        ck_assert(isfinite(number_at(result, format("model.metrics.test.%s", cases[i][1]))));
    }
}

TEST(a_good_quantile_model_is_not_held_against_the_mean) {
    const table *data = synthetic_table((synthetic){.rows = 200, .columns = 2});
    for (int alpha = 0; alpha <= 9; alpha += 9) {
        const model *m = fit(data, format("{'target': 'y', 'estimator': 'QuantileRegressor', 'params': "
                                          "{'quantile': 0.95, 'alpha': %d}}",
                                          alpha));
        ck_assert_int_eq(strstr(json_string(at(m->summary, "warnings")), "no_better_than") != NULL,
                         alpha > 0);
    }
}

TEST(a_scoring_that_cannot_compare_is_refused) {
    const table *data = weighted_table(false);
    assert_refused(
        data,
        SEARCH "'estimator': 'QuantileRegressor', 'grid': {'quantile': [0.5, 0.9]}, 'scoring': 'pinball'}",
        "scoring", "different quantiles");
    assert_refused(data, SEARCH BOOSTED "'scoring': 'adjusted_rand_score'}", "scoring",
                   "compares clusterings");
    assert_refused(
        synthetic_table((synthetic){.rows = 30, .columns = 2, .classes = 3}),
        SEARCH
        "'estimator': 'GaussianNB', 'grid': {'var_smoothing': [1]}, 'scoring': 'positive_likelihood_ratio'}",
        "scoring", "two classes");
}

/* The values are scikit-learn's mean_tweedie_deviance. */
TEST(tweedie_deviance_follows_its_power) {
    const double actual[] = {2, 0, 1, 4}, outputs[] = {0.5, 0.5, 2, 2};
    output_format quantity = {.probabilities = false};
    outcomes o = {&quantity, 4, actual, outputs};
    double value;
    MUST(scorer_compute(test_cx, &o, (scorer){METRIC_TWEEDIE_DEVIANCE, 1}, &value));
    ASSERT_CLOSE(value, 1.4260151, 1e-6);
    MUST(scorer_compute(test_cx, &o, (scorer){METRIC_TWEEDIE_DEVIANCE, 1.5}, &value));
    ASSERT_CLOSE(value, 1.7781746, 1e-6);
    MUST(scorer_compute(test_cx, &o, (scorer){METRIC_TWEEDIE_DEVIANCE, 2}, &value));
    ck_assert(isnan(value));
}
