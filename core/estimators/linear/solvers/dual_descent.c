/* Dual coordinate descent for linear support vector machines, with shrinking (Hsieh, Chang, Lin,
 * Keerthi and Sundararajan, 2008). */
#include "core/estimators/linear/solvers/dual_descent.h"

#include "core/base/random.h"

/* Descent gives up, and leaves the fit to another solver, if it looks like needing more sweeps than these.
 * The hinge's other solver is the slower, so it is allowed more. The pace is reviewed at FIRST_REVIEW sweeps,
 * and again whenever their number has doubled. */
enum { MOST_HINGE_SWEEPS = 1000, MOST_SQUARED_SWEEPS = 200, FIRST_REVIEW = 24, POLL_EVERY = 1024 };

/* Each sweep counts as this many more visits to rows, so that sweeps over no rows still come to an end. */
enum { SWEEP_OVERHEAD = 16 };

/* How far the margins may be from what optimality calls for. A hinge multiplies that error by C. */
static const double MARGIN_ERROR = 1e-5;

/* Steps go this far past a row's own optimum, which saves about a third of the sweeps. Anything below 2
 * converges. */
static const double OVERSHOOT = 1.4;

typedef struct {
    const row_major *x;
    const samples *samples;
    double C;
    bool squared;
    double *point, *duals;
    uint32_t *order;
    size_t active;         /* the rows at the front of `order` that are still visited */
    double least, most;    /* this sweep's projected slopes */
    double floor, ceiling; /* a row at a bound whose slope is beyond these is set aside */
} dual_solver;

/* Returns false if the row can be set aside. */
static bool visit_row(dual_solver *s, size_t row) {
    double cost = s->C * sample_weight(s->samples, row), sign = 2 * s->samples->y[row] - 1;
    double ridge = s->squared ? 0.5 / cost : 0, bound = s->squared ? INFINITY : cost, dual = s->duals[row];
    double slope = sign * row_score(s->x, row, s->point) - 1 + ridge * dual;
    if ((dual == 0 && slope > s->ceiling) || (dual == bound && slope < s->floor))
        return false;
    double projected = dual == 0 ? MIN(slope, 0) : dual == bound ? MAX(slope, 0) : slope;
    s->least = MIN(s->least, projected);
    s->most = MAX(s->most, projected);
    if (projected != 0) {
        double aim = dual - OVERSHOOT * slope / (s->x->squared_norms[row] + ridge);
        s->duals[row] = MIN(MAX(aim, 0), bound);
        row_add(s->x, row, sign * (s->duals[row] - dual), s->point);
    }
    return true;
}

static status sweep(ctx *cx, dual_solver *s, rng *random) {
    size_t kept = 0;
    s->least = s->most = 0;
    rng_shuffle(random, s->order, s->active);
    for (size_t i = 0; i < s->active; i++) {
        if (i % POLL_EVERY == 0)
            TRY(ctx_poll(cx));
        size_t soon = row_prefetch(s->x, s->order, i, s->active);
        __builtin_prefetch(s->samples->y + soon);
        __builtin_prefetch(s->duals + soon);
        __builtin_prefetch(s->x->squared_norms + soon);
        if (visit_row(s, s->order[i])) {
            SWAP(s->order[kept], s->order[i]);
            kept++;
        }
    }
    s->active = kept;
    s->ceiling = s->most > 0 ? s->most : INFINITY;
    s->floor = s->least < 0 ? s->least : -INFINITY;
    return OK;
}

typedef struct {
    size_t due;           /* the sweep of the next review */
    double least, before; /* the least error so far, and at the last review */
} reviews;

/* False once the error, falling at its recent pace, would take more than `most_sweeps` sweeps to reach `tol`.
 */
static bool keeps_pace(reviews *r, size_t sweeps, double error, double tol, size_t most_sweeps) {
    r->least = fmin(r->least, error);
    if (sweeps < r->due)
        return true;
    double pace = log(r->before / r->least) / ((double)r->due / 2);
    *r = (reviews){2 * r->due, r->least, r->least};
    return sweeps < FIRST_REVIEW || pace * (double)most_sweeps >= log(r->least / tol);
}

status dual_descent_minimise(ctx *cx, const row_major *x, const samples *rows, double C, bool squared,
                             const stopping_rule *rule, double *point, solver_report *report) {
    SCRATCH(tmp, cx);
    dual_solver s = {x, rows, C, squared, point, .active = x->rows, .floor = -INFINITY, .ceiling = INFINITY};
    s.duals = TRY_NEW(cx, tmp, double, x->rows);
    s.order = TRY_RAW(cx, tmp, uint32_t, x->rows);
    for (uint32_t i = 0; i < x->rows; i++)
        s.order[i] = i;
    rng random = rng_stream(0, 0);
    double tol = fmax(1e-12, param_number_or(rule->tol, MARGIN_ERROR / (squared ? 1 : fmax(1, C)))),
           checked_at = 1;
    size_t most_sweeps = squared ? MOST_SQUARED_SWEEPS : MOST_HINGE_SWEEPS;
    size_t limit = MIN(most_sweeps, divide_up(iteration_limit(rule, UINT32_MAX), 2));
    reviews progress = {FIRST_REVIEW / 2, INFINITY, INFINITY};
    report->converged = false;
    for (size_t visits = 0; !report->converged && report->iterations < limit;) {
        bool all = s.active == x->rows;
        report->iterations = (visits += s.active + SWEEP_OVERHEAD) / MAX(x->rows, 1);
        TRY(sweep(cx, &s, &random));
        double error = s.most - s.least;
        report->converged = all && error <= tol && isfinite(point[0]);
        ctx_progress(cx, log(error) / log(tol) / 2);
        if (!keeps_pace(&progress, report->iterations, error, tol, most_sweeps))
            break;
        /* Rows set aside too early come back each time the error has fallen well. */
        if (error <= fmax(tol, checked_at / 30)) {
            checked_at = error;
            s.active = x->rows;
        }
    }
    return OK;
}
