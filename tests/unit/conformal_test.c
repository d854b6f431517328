/* The coverage of prediction intervals, by simulation. */
#include "core/metrics/conformal.h"
#include "tests/support/fitting.h"

enum { STEADY, GROWING, SHRINKING_AND_SKEWED, MOSTLY_EXACT, TWO_VALUES, NOISES, THIRDS = 3 };

/* `place` is from 0 to 1, and the prediction rises with it. */
static void draw(int noise, double place, rng *random, double *predicted, double *actual) {
    double z = normal_draw(random);
    *predicted = noise == TWO_VALUES ? 0.05 : exp(4 * place);
    *actual = noise == STEADY                 ? *predicted + z
              : noise == GROWING              ? *predicted * (1 + z / 4)
              : noise == SHRINKING_AND_SKEWED ? *predicted + exp(z) / *predicted
              : noise == MOSTLY_EXACT         ? *predicted + (place > 0.5) * z
                                              : z > 1.9;
}

/* Adds, for each third of the predictions, the share of new rows that are covered. */
static void add_coverage(int noise, size_t count, double level, rng *random, double *covered) {
    enum { NEW_ROWS = 1500 };
    double *predicted = NEW(double, count), *actual = NEW(double, count);
    conformal c = {.scores = NEW(double, count), .band_scores = NEW(double, count)};
    for (size_t i = 0; i < count; i++)
        draw(noise, rng_uniform(random), random, &predicted[i], &actual[i]);
    MUST(conformal_fit(test_cx, predicted, actual, count, &c));
    for (size_t i = 0; i < NEW_ROWS; i++) {
        double lower, upper, truth;
        draw(noise, ((double)i + 0.5) / NEW_ROWS, random, &lower, &truth);
        upper = lower;
        conformal_widen(&c, level, &lower, &upper, 1);
        covered[i * THIRDS / NEW_ROWS] += (lower <= truth && truth <= upper) * (double)THIRDS / NEW_ROWS;
    }
}

LOOP_TEST(intervals_hold_their_level_in_every_third, NOISES) {
    enum { TRIALS = 12 };
    rng random = rng_stream(_i, 0);
    for (const double *level = (double[]){0.5, 0.9, 0.99, 0}; *level; level++) {
        double covered[THIRDS] = {0};
        for (int trial = 0; trial < TRIALS; trial++)
            add_coverage(_i, 2000, *level, &random, covered);
        for (size_t k = 0; k < THIRDS; k++) {
            double excess = covered[k] / TRIALS - *level, margin = 0.07 * sqrt(*level * (1 - *level));
            /* Where many residuals are equal, an interval holds all of them. */
            ck_assert_msg(excess > -margin && (excess < margin || _i >= MOSTLY_EXACT),
                          "%g at %g in third %zu", excess, *level, k);
        }
    }
}

LOOP_TEST(intervals_hold_their_level_with_few_rows, NOISES) {
    enum { TRIALS = 150 };
    rng random = rng_stream(_i, 1);
    for (const size_t *count = (size_t[]){9, 40, 150, 0}; *count; count++) {
        double covered[THIRDS] = {0};
        for (int trial = 0; trial < TRIALS; trial++)
            add_coverage(_i, *count, 0.9, &random, covered);
        double share = (covered[0] + covered[1] + covered[2]) / THIRDS / TRIALS;
        ck_assert_msg(share > 0.88, "%g with %zu rows", share, *count);
    }
}
