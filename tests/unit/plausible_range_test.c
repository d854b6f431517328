#include "core/pipeline/plausible_range.h"

#include "core/base/random.h"
#include "tests/support/test.h"

static double normal(rng *r) {
    return sqrt(-2 * log(1 - rng_uniform(r))) * cos(2 * M_PI * rng_uniform(r));
}

static double monthly_charge(rng *r) {
    return 18 + 100 * rng_uniform(r);
}

static double claim(rng *r) {
    return 100 * exp(normal(r));
}

static double wealth(rng *r) {
    return exp(2 * normal(r));
}

static double pareto(rng *r) {
    return pow(1 - rng_uniform(r), -1 / 1.5);
}

static double mostly_zero(rng *r) {
    return rng_below(r, 10) ? 0 : claim(r);
}

static double loss(rng *r) {
    return -claim(r);
}

/* Student's t with 3 degrees of freedom. */
static double daily_return(rng *r) {
    double a = normal(r), b = normal(r), c = normal(r);
    return normal(r) / sqrt((a * a + b * b + c * c) / 3);
}

LOOP_TEST(new_rows_are_plausible_and_cents_are_not, 7) {
    enum { MODELS = 50, TRAINING_ROWS = 1000, NEW_ROWS = 500 };
    double (*draw)(rng *) =
        (double (*[])(rng *)){monthly_charge, claim, wealth, pareto, mostly_zero, loss, daily_return}[_i];
    rng r = rng_stream(16, (uint64_t)_i);
    size_t false_alarms = 0, batches_caught = 0;
    for (size_t m = 0; m < MODELS; m++) {
        input_range trained = {INFINITY, -INFINITY};
        for (size_t i = 0; i < TRAINING_ROWS; i++) {
            double value = draw(&r);
            trained = (input_range){fmin(trained.min, value), fmax(trained.max, value),
                                    trained.typical + value / TRAINING_ROWS};
        }
        value_bounds bounds = plausible_range(COLUMN_NUMBER, trained);
        bool caught = false;
        for (size_t i = 0; i < NEW_ROWS; i++) {
            double value = draw(&r);
            false_alarms += !range_holds(bounds, value);
            caught |= !range_holds(bounds, 100 * value);
        }
        batches_caught += caught;
    }
    ck_assert_uint_le(false_alarms, MODELS * NEW_ROWS / 5000);
    ck_assert_uint_ge(batches_caught, MODELS * 3 / 4);
}
