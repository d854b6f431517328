/* Stochastic average gradient: SAG (Schmidt, Le Roux and Bach, 2017) and SAGA (Defazio, Bach and
 * Lacoste-Julien, 2014). Each step renews one row's remembered gradient and moves along the mean of
 * them all. A sparse column takes the steps it has missed, in closed form, when a row next uses it. */
#include "core/estimators/linear/solvers/sag.h"

#include "core/base/random.h"
#include "core/estimators/linear/solvers/row_major.h"
#include "core/estimators/linear/solvers/row_updates.h"
#include "core/math/linalg.h"

enum { DEFAULT_EPOCHS = 1000, EPOCHS_BEFORE_NEWTON = 10, POLL_EVERY = 256 };
static const double DEFAULT_TOL = 1e-4;

typedef struct {
    const objective *o;
    row_major x;
    size_t size;
    averaged_step step;
    double *coef, *memory; /* output by output */
    double *slopes;        /* remembered, row by row */
    double *fresh;         /* for each output */
    uint32_t *order;
    /* For sparse columns: the step that each is up to, and the sums of the first powers of the decay. */
    uint32_t *seen;
    double *decay_sums;
} averager;

/* After `steps` of coef = decay * coef - drift. */
static double drifted(const averager *s, double coef, double drift, size_t steps) {
    return coef - s->decay_sums[steps] * ((1 - s->step.decay) * coef + drift);
}

static double catch_up(const averager *s, double coef, double memory, size_t steps) {
    double drift = s->step.memory_step * memory, threshold = s->step.threshold;
    if (threshold == 0)
        return drifted(s, coef, drift, steps);
    if (coef == 0)
        return drifted(s, 0, soft_threshold(drift, threshold), steps);
    double pull = drift + copysign(threshold, coef), end = drifted(s, coef, pull, steps);
    if (end * coef > 0)
        return end;
    if (fabs(drift) <= threshold)
        return 0;
    /* It goes through zero and out the other side; find the last step before it does. */
    size_t low = 0, high = steps;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(drifted(s, coef, pull, middle) * coef > 0 ? &low : &high) = middle;
    }
    double crossed = averaged_update(s->step, drifted(s, coef, pull, low), memory, 0);
    return drifted(s, crossed, soft_threshold(drift, threshold), steps - high);
}

static void catch_up_column(averager *s, size_t j, uint32_t now) {
    for (size_t at = j; at < s->o->outputs * s->size; at += s->size)
        s->coef[at] = catch_up(s, s->coef[at], s->memory[at], now - s->seen[j]);
    s->seen[j] = now;
}

/* Replaces the row's scores by its loss's slopes. */
static void find_slopes(const objective *o, size_t row, double *scores) {
    double weight = sample_weight(o->data->samples, row), y = o->y[row], best = scores[0], total = 0;
    if (o->outputs == 1) {
        scores[0] = weight * ((o->loss == SMOOTH_SQUARED ? scores[0] : 1 / (1 + exp(-scores[0]))) - y);
        return;
    }
    for (size_t k = 1; k < o->outputs; k++)
        best = MAX(best, scores[k]);
    for (size_t k = 0; k < o->outputs; k++)
        scores[k] -= best;
    kernels()->exp(scores, o->outputs);
    for (size_t k = 0; k < o->outputs; k++)
        total += scores[k];
    for (size_t k = 0; k < o->outputs; k++)
        scores[k] = weight * (scores[k] / total - (y == (double)k));
}

static void update_output(averager *s, size_t row, size_t k, double change) {
    double *coef = s->coef + k * s->size, *memory = s->memory + k * s->size;
    const double *values = dense_row(&s->x, row);
    /* The intercept goes along with the rest, and is then put right: it has no penalty. */
    double intercept = coef[0] - s->step.memory_step * memory[0] - s->step.fresh_step * change * values[0];
    row_updates()->average(s->step, coef, memory, change, values, s->x.dense);
    coef[0] = intercept;
    column_range entries = sparse_row(&s->x, row);
    for (size_t at = entries.first; at < entries.first + entries.count; at++) {
        size_t j = s->x.sparse.indices[at];
        coef[j] = averaged_update(s->step, coef[j], memory[j], change * s->x.sparse.values[at]);
        memory[j] += change * s->x.sparse.values[at];
    }
}

static void visit_row(averager *s, size_t row, uint32_t now) {
    size_t outputs = s->o->outputs;
    column_range entries = sparse_row(&s->x, row);
    for (size_t at = entries.first; at < entries.first + entries.count; at++) {
        catch_up_column(s, s->x.sparse.indices[at], now);
        s->seen[s->x.sparse.indices[at]]++;
    }
    for (size_t k = 0; k < outputs; k++)
        s->fresh[k] = row_score(&s->x, row, s->coef + k * s->size);
    find_slopes(s->o, row, s->fresh);
    for (size_t k = 0; k < outputs; k++) {
        update_output(s, row, k, s->fresh[k] - s->slopes[row * outputs + k]);
        s->slopes[row * outputs + k] = s->fresh[k];
    }
}

static status run_epoch(ctx *cx, averager *s, rng *random) {
    size_t rows = s->x.rows;
    for (size_t i = 0; i < rows; i++)
        s->order[i] = (uint32_t)rng_below(random, rows);
    for (uint32_t i = 0; i < rows; i++) {
        if (i % POLL_EVERY == 0)
            TRY(ctx_poll(cx));
        size_t soon = row_prefetch(&s->x, s->order, i, rows);
        __builtin_prefetch(s->o->y + soon);
        __builtin_prefetch(s->slopes + soon * s->o->outputs);
        visit_row(s, s->order[i], i);
    }
    for (size_t j = s->x.dense; j < s->size; j++)
        catch_up_column(s, j, (uint32_t)rows);
    memset(s->seen, 0, s->size * sizeof *s->seen);
    return OK;
}

/* The step comes from the largest curvature that any one row's loss can have. */
static averaged_step choose_step(const averager *s, bool unbiased) {
    const objective *o = s->o;
    double rows = (double)s->x.rows, l2 = o->penalty.l2 / rows, curvature = 0;
    for (size_t i = 0; i < s->x.rows; i++)
        curvature = fmax(curvature, sample_weight(o->data->samples, i) * s->x.squared_norms[i]);
    curvature = l2 + curvature * (o->loss == SMOOTH_SQUARED ? 1 : o->outputs == 1 ? 0.25 : 0.5);
    double step =
        curvature == 0 ? 0 : 1 / (unbiased ? 2 * curvature + fmin(2 * rows * l2, curvature) : curvature);
    return (averaged_step){.decay = 1 - step * l2,
                           .memory_step = step / rows,
                           .fresh_step = unbiased ? step : step / rows,
                           .threshold = step * o->penalty.l1 / rows};
}

static status start_averager(ctx *cx, const objective *o, bool unbiased, arena *keep, averager *s) {
    size_t rows = o->data->rows;
    *s = (averager){.o = o, .size = o->data->size};
    TRY(row_major_build(cx, o->data, keep, &s->x));
    s->step = choose_step(s, unbiased);
    s->coef = TRY_NEW(cx, keep, double, objective_size(o));
    s->memory = TRY_NEW(cx, keep, double, objective_size(o));
    s->slopes = TRY_NEW(cx, keep, double, rows * o->outputs);
    s->fresh = TRY_RAW(cx, keep, double, o->outputs);
    s->order = TRY_RAW(cx, keep, uint32_t, rows);
    s->seen = TRY_NEW(cx, keep, uint32_t, s->size);
    s->decay_sums = TRY_NEW(cx, keep, double, s->x.sparse.rows + 1);
    for (size_t i = 0; i < s->x.sparse.rows; i++)
        s->decay_sums[i + 1] = 1 + s->step.decay * s->decay_sums[i];
    return OK;
}

/* Copies the coefficients to `point`. Returns the largest change as a share of the largest of them. */
static double publish(const averager *s, double *point) {
    double change = 0, largest = 0, sum = 0;
    for (size_t k = 0; k < s->o->outputs; k++) {
        for (size_t j = 0; j < s->size; j++) {
            double value = s->coef[k * s->size + j], *old = &point[j * s->o->outputs + k];
            change = MAX(change, fabs(value - *old));
            largest = MAX(largest, fabs(value));
            sum += *old = value;
        }
    }
    return !isfinite(sum) ? NAN : change == 0 ? 0 : change / largest;
}

static status run_epochs(ctx *cx, const objective *o, bool unbiased, double tol, size_t limit, double *point,
                         solver_report *report) {
    SCRATCH(tmp, cx);
    averager s;
    TRY(start_averager(cx, o, unbiased, tmp, &s));
    rng random = rng_stream(o->data->samples->seed, 0);
    for (report->converged = false; !report->converged && report->iterations < limit;) {
        TRY(run_epoch(cx, &s, &random));
        double change = publish(&s, point);
        if (isnan(change))
            return fail_overflowed(cx);
        report->converged = change <= tol;
        ctx_progress(cx, (double)++report->iterations / (double)limit);
    }
    return OK;
}

status sag_minimise(ctx *cx, const objective *o, bool unbiased, const stopping_rule *rule, double *point,
                    solver_report *report) {
    size_t limit = iteration_limit(rule, DEFAULT_EPOCHS);
    if (!param_is_set(rule->tol))
        limit = MIN(limit, EPOCHS_BEFORE_NEWTON);
    ctx stage = ctx_stage(cx, 0, 0.7);
    double tol = param_number_or(rule->tol, DEFAULT_TOL);
    TRY(ctx_adopt(cx, &stage, run_epochs(&stage, o, unbiased, tol, limit, point, report)));
    /* On unscaled columns the passes stop changing far from the optimum, so Newton's method has the last
     * word. */
    if (is_smooth(o->penalty))
        objective_centre_step(o, point);
    return newton_minimise(cx, o, rule, point, report);
}
