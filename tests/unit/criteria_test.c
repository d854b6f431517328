/* Absolute error and Poisson deviance as tree criteria, against their definitions. */
#include "tests/support/fitting.h"

enum { ROWS = 150 };

typedef struct {
    double x[ROWS], y[ROWS], weights[ROWS];
    const table *table;
} counts;

/* `x` has ties and gaps, and with `as_levels` is written as words. */
static counts draw_counts(uint64_t seed, bool as_levels) {
    counts c;
    rng r = {seed};
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x,w,y\n");
    for (size_t i = 0; i < ROWS; i++) {
        c.x[i] = rng_below(&r, 8) ? (double)rng_below(&r, as_levels ? 2 : 40) : NAN;
        c.y[i] = (double)rng_below(&r, c.x[i] > (as_levels ? 0 : 25) ? 30 : 9);
        c.weights[i] = (double)(1 + rng_below(&r, i % 10 ? 3 : 40));
        const char *x = isnan(c.x[i]) ? "" : format(as_levels ? "L%g" : "%g", c.x[i]);
        buffer_format(&csv, "%s,%g,%g\n", x, c.weights[i], c.y[i]);
    }
    c.table = table_from_csv(buffer_string(&csv));
    return c;
}

static double row_loss(bool poisson, double y, double predicted) {
    return poisson ? (y > 0 ? y * log(y / predicted) : 0) - y + predicted : fabs(y - predicted);
}

/* The least loss of one prediction for the rows whose `side` is `wanted`. */
static double best_loss(const counts *c, bool poisson, const bool *side, bool wanted) {
    double weight = 0, sum = 0, best = INFINITY;
    for (size_t i = 0; i < ROWS; i++) {
        weight += (side[i] == wanted) * c->weights[i];
        sum += (side[i] == wanted) * c->weights[i] * c->y[i];
    }
    for (int median = 0; median < (poisson ? 1 : 30); median++) {
        double loss = 0;
        for (size_t i = 0; i < ROWS; i++)
            loss += side[i] == wanted
                        ? c->weights[i] * row_loss(poisson, c->y[i], poisson ? sum / weight : median)
                        : 0;
        best = fmin(best, loss);
    }
    return poisson && sum == 0 ? INFINITY : best;
}

static double best_stump(const counts *c, bool poisson) {
    double best = INFINITY;
    for (int cut = 0; cut < 80; cut++) {
        bool side[ROWS];
        for (size_t i = 0; i < ROWS; i++)
            side[i] = isnan(c->x[i]) ? cut % 2 : c->x[i] >= (cut >> 1);
        best = fmin(best, best_loss(c, poisson, side, false) + best_loss(c, poisson, side, true));
    }
    return best;
}

static const double *fitted_values(const counts *c, bool poisson, const char *estimator, const char *params) {
    return outputs_for(
        fit(c->table, format("{'target':'y','weights':'w','split':{'test_size':0},'estimator':'%s',"
                             "'params':{'criterion':'%s',%s}}",
                             estimator, poisson ? "poisson" : "absolute_error", params)),
        c->table);
}

static double total_loss(const counts *c, bool poisson, const double *predicted) {
    double loss = 0;
    for (size_t i = 0; i < ROWS; i++)
        loss += c->weights[i] * row_loss(poisson, c->y[i], predicted[i]);
    return loss;
}

LOOP_TEST(a_stump_has_the_least_loss_of_any, 2) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        counts c = draw_counts(seed, seed % 4 == 0);
        ASSERT_CLOSE(total_loss(&c, _i, fitted_values(&c, _i, "DecisionTreeRegressor", "'max_depth':1")),
                     best_stump(&c, _i), 1e-9);
    }
}

/* Given enough copies of the column, some random threshold is the best one. */
LOOP_TEST(random_thresholds_are_judged_by_the_criterion, 2) {
    counts c = draw_counts(1, false);
    BUFFER(csv, test_cx);
    for (size_t i = 0; i <= ROWS; i++) {
        for (size_t j = 0; j < 400; j++)
            buffer_text(&csv, !i ? format("x%zu,", j) : isnan(c.x[i - 1]) ? "," : format("%g,", c.x[i - 1]));
        buffer_text(&csv, i ? format("%g,%g\n", c.weights[i - 1], c.y[i - 1]) : "w,y\n");
    }
    c.table = table_from_csv(buffer_string(&csv));
    ASSERT_CLOSE(
        total_loss(&c, _i, fitted_values(&c, _i, "ExtraTreesRegressor", "'max_depth':1,'n_estimators':1")),
        best_stump(&c, _i), 1e-9);
}

TEST(a_target_outside_the_distribution_is_refused) {
    static const char *const cases[][3] = {
        {"'DecisionTreeRegressor','params':{'criterion':'poisson'}", "-1", "never negative"},
        {"'PoissonRegressor'", "-1", "goes down to -1"},
        {"'GammaRegressor'", "0", "use TweedieRegressor"},
        {"'TweedieRegressor','params':{'power':1,'link':'identity'}", "1", "power 0"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        MUST_FAIL(try_fit(test_cx, table_from_csv(format("a,y\n1,%s\n2,3\n3,4\n", cases[i][1])),
                          format("{'target':'y','split':{'test_size':0},'estimator':%s}", cases[i][0]),
                          test_memory, &(model *){NULL}),
                  E_INVALID, cases[i][2]);
}
