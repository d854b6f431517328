/* Simulations of the comparison's interval. SIMULATIONS=4000 in the environment is the long run. */
#include "core/base/random.h"
#include "core/monitor/time_blocks.h"
#include "tests/support/faults.h"

static double normal(rng *r) {
    return sqrt(-2 * log(1 - rng_uniform(r))) * cos(2 * M_PI * rng_uniform(r));
}

typedef struct {
    metric metric;
    size_t groups, rows_each;
} scenario;

static const scenario scenarios[] = {
    {METRIC_LOG_LOSS, 200, 1}, {METRIC_LOG_LOSS, 8, 25}, {METRIC_MSE, 30, 1}, {METRIC_MSE, 20, 10},
    {METRIC_ACCURACY, 100, 1}, {METRIC_ROC_AUC, 60, 1},  {METRIC_F1, 12, 5},
};

static const output_format *format_for(metric m) {
    output_format *f = NEW(output_format, 1);
    for (const char *const *name = LIST("no", "yes"); metric_is_for_classes(m) && *name; name++)
        MUST(dictionary_add(test_cx, &f->classes.names, test_memory, span_of(*name), &(uint32_t){0}));
    f->probabilities = metric_is_for_classes(m);
    f->positive = f->probabilities;
    return f;
}

/* Each model sees the signal through noise of its own, most of which a group's rows share. The second's noise
 * is `handicap` times the first's. Gives the share of `runs` in which each side is called better. */
static void simulate(scenario s, double handicap, bool told_of_groups, size_t runs, double wins[static 2]) {
    const output_format *f = format_for(s.metric);
    size_t rows = s.groups * s.rows_each, width = output_width(f), failures = 0;
    double *actual = NEW(double, rows), *outputs[] = {NEW(double, rows * width), NEW(double, rows * width)};
    uint32_t *groups = NEW(uint32_t, rows);
    paired_outcomes p = {{{f, rows, actual, outputs[0]}, {f, rows, actual, outputs[1]}},
                         told_of_groups ? groups : NULL,
                         s.groups};
    ctx alone = {.budget = test_cx->budget};
    wins[0] = wins[1] = 0;
    for (size_t run = 0; run < runs; run++) {
        rng r = rng_stream(18, run);
        double shared[2] = {0};
        for (size_t i = 0; i < rows; i++) {
            double signal = 1.5 * normal(&r);
            groups[i] = (uint32_t)(i / s.rows_each);
            actual[i] = width == 1 ? signal + normal(&r) : rng_uniform(&r) < 1 / (1 + exp(-signal));
            for (size_t side = 0; side < 2; side++) {
                shared[side] = i % s.rows_each ? shared[side] : normal(&r);
                double seen = signal + (side ? handicap : 1) * (shared[side] + 0.3 * normal(&r));
                outputs[side][i * width] = width == 1 ? seen : 1 / (1 + exp(seen));
                if (width == 2)
                    outputs[side][i * width + 1] = 1 - outputs[side][i * width];
            }
        }
        paired_difference d;
        failures += paired_difference_compute(&alone, &p, scorer_of(s.metric), 0.95, run, &d) != OK;
        int winner = paired_difference_winner(&d, s.metric);
        if (winner >= 0)
            wins[winner] += 1 / (double)runs;
    }
    ck_assert_uint_eq(failures, 0);
}

LOOP_TEST(equal_models_are_called_different_no_more_often_than_the_level, COUNT_OF(scenarios)) {
    scenario s = scenarios[_i];
    size_t runs = test_size("SIMULATIONS", s.metric == METRIC_ROC_AUC || s.metric == METRIC_F1 ? 150 : 500);
    double wins[2], chance = 2 * sqrt(0.05 * 0.95 / (double)runs);
    simulate(s, 1, true, runs, wins);
    report("SIMULATIONS", "%s, %zu groups of %zu: %.4f", metric_specs[s.metric].name, s.groups, s.rows_each,
           wins[0] + wins[1]);
    ck_assert_double_le(wins[0] + wins[1], 0.05 + chance);
}

TEST(the_simulation_would_notice_groups_being_ignored) {
    double wins[2];
    simulate((scenario){METRIC_MSE, 20, 10}, 1, false, 100, wins);
    ck_assert_double_gt(wins[0] + wins[1], 0.15);
}

/* Each model's error is an AR(1) series, and the rows are not in order of time. Gives the share of runs that
 * name a winner. */
static double simulate_series(double persistence, double handicap, bool in_blocks, size_t runs) {
    enum { ROWS = 500 };
    const output_format *f = format_for(METRIC_MSE);
    double *zeros = NEW(double, ROWS), *times = NEW(double, ROWS);
    double *errors[] = {NEW(double, ROWS), NEW(double, ROWS)};
    ctx alone = {.budget = test_cx->budget};
    size_t winners = 0, failures = 0, blocks;
    for (size_t run = 0; run < runs; run++) {
        SCRATCH(tmp, test_cx);
        rng r = rng_stream(19, run);
        for (size_t side = 0; side < 2; side++) {
            double error = normal(&r);
            for (size_t time = 0; time < ROWS; time++) {
                size_t row = time * 137 % ROWS;
                error = persistence * error + sqrt(1 - persistence * persistence) * normal(&r);
                errors[side][row] = (side ? handicap : 1) * error;
                times[row] = (double)time;
            }
        }
        paired_outcomes p = {{{f, ROWS, zeros, errors[0]}, {f, ROWS, zeros, errors[1]}}};
        paired_difference d;
        failures += in_blocks && time_blocks_assign(&alone, times, 0.95, tmp, &p, &blocks) != OK;
        failures += paired_difference_compute(&alone, &p, scorer_of(METRIC_MSE), 0.95, run, &d) != OK;
        winners += paired_difference_winner(&d, METRIC_MSE) >= 0;
    }
    ck_assert_uint_eq(failures, 0);
    report("SIMULATIONS", "AR(%g), handicap %g, %s: %.4f", persistence, handicap,
           in_blocks ? "blocks" : "rows", (double)winners / (double)runs);
    return (double)winners / (double)runs;
}

TEST(blocks_of_time_keep_the_level_on_autocorrelated_errors) {
    size_t runs = test_size("SIMULATIONS", 400);
    ck_assert_double_le(simulate_series(0.9, 1, true, runs), 0.05 + 2 * sqrt(0.05 * 0.95 / (double)runs));
    ck_assert_double_gt(simulate_series(0.9, 1, false, runs / 8), 0.3);
    ck_assert_double_gt(simulate_series(0.9, 2, true, runs / 8), 0.8);
}

TEST(a_better_model_is_found) {
    double wins[2];
    for (metric m = METRIC_MSE; m; m = m == METRIC_MSE ? METRIC_ROC_AUC : 0) {
        simulate((scenario){m, 600, 1}, 3, false, 10, wins);
        ck_assert(wins[0] > 0.85 && wins[1] == 0);
    }
}

/* Past the number of units, rows are pooled. The interval of a mean must still be the textbook one. */
TEST(a_large_sample_has_the_normal_interval) {
    enum { ROWS = 20000 };
    const output_format *f = format_for(METRIC_MAE);
    double *zeros = NEW(double, ROWS), *errors = NEW(double, ROWS);
    rng r = {1};
    for (size_t i = 0; i < ROWS; i++)
        errors[i] = rng_uniform(&r);
    paired_difference d;
    MUST(paired_difference_compute(test_cx,
                                   &(paired_outcomes){{{f, ROWS, zeros, errors}, {f, ROWS, zeros, zeros}}},
                                   scorer_of(METRIC_MAE), 0.95, 0, &d));
    ASSERT_CLOSE(d.mean, 0.5, 0.01);
    ASSERT_CLOSE((d.high - d.low) / (2 * 1.96 * sqrt(1.0 / 12 / ROWS)), 1, 0.1);
    ck_assert_int_eq(paired_difference_winner(&d, METRIC_MAE), 1);
}
