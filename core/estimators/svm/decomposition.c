/* Decomposition with large working sets (Joachims, 1999; Wen et al., 2018).
 *
 * Each round solves a block of a few hundred coefficients, then updates every gradient from those that
 * moved. When many coefficients have settled on a bound, the rest are solved as a smaller problem of
 * the same kind; the settled ones' gradients then catch up, and any that settled wrongly rejoin. */
#include "core/estimators/svm/decomposition.h"

#include <float.h>

#include "core/estimators/svm/block.h"
#include "core/estimators/svm/kernel_matrix.h"

/* Points this narrow have kernel values that are as quick to compute as to fetch from main memory. */
enum { NARROW_COLUMNS = 40 };

/* Among points this wide, most become support vectors at some time. */
enum { WIDE_COLUMNS = 128 };
static const size_t PROCESSOR_CACHE = 32 * MIB;

/* How far the violation falls in a block, and in a smaller problem, before the rest are looked at. */
static const double BLOCK_REDUCTION = 0.1, SHRUNK_REDUCTION = 0.01;

/* A smaller problem is worth making when it has at most this share of the coefficients. */
static const double SHRINK_SHARE = 0.7;

typedef struct {
    const dual_settings *settings;
    double *block_matrix;
    size_t count, iterations, moves;
    size_t effort_left; /* in iterations; it bounds the time that any problem can take */
    bool stopped;
} solver;

/* What rounds on one problem share. It is dropped while a smaller problem is solved. */
typedef struct {
    kernel_matrix matrix;
    working_set set;
    bool *marks;
} workspace;

typedef struct {
    double least_rise, greatest_fall, gap;
    double noise; /* the gap that rounding alone can explain */
} violation;

static violation measure(const solver *s, const dual_problem *p) {
    violation v = {INFINITY, -INFINITY};
    double largest = 0;
    for (size_t i = 0; i < p->count; i++) {
        double rise = p->gradient[i] + rise_term(p, i), fall = p->gradient[i] + fall_term(p, i);
        v.least_rise = MIN(v.least_rise, rise);
        v.greatest_fall = MAX(v.greatest_fall, fall);
        largest = MAX(largest, fabs(p->coef[i]));
    }
    v.gap = v.greatest_fall - v.least_rise;
    v.noise = 4 * DBL_EPSILON * (largest * s->settings->largest_kernel + s->settings->scale);
    return v;
}

static bool is_narrow(const point_set *points) {
    return points->width <= NARROW_COLUMNS && !points->sparse.starts;
}

static size_t matrix_bytes(const dual_problem *p) {
    return size_product(p->count * sizeof(double), p->count);
}

static status open_workspace(ctx *cx, const solver *s, const dual_problem *p, arena *keep, workspace *w) {
    const dual_settings *settings = s->settings;
    *w = (workspace){.matrix.settings = settings, .marks = TRY_NEW(cx, keep, bool, p->count)};
    TRY(points_pack(cx, settings->points, p->ids, p->count, keep, &w->matrix.points));
    if (is_narrow(settings->points) && matrix_bytes(p) > PROCESSOR_CACHE)
        return OK;
    TRY(row_cache_open(cx, p->count, WORKING_SET, settings->cache_bytes / settings->sharers, keep,
                       &w->matrix.cache));
    bool needs_most_rows = settings->points->width >= WIDE_COLUMNS && w->matrix.cache.slots == p->count;
    return needs_most_rows ? kernel_matrix_complete(cx, &w->matrix, p->ids) : OK;
}

/* Copies a part's coefficients back into the whole, and lists those that moved. */
static status merge_coefficients(ctx *cx, const dual_problem *part, const uint32_t *positions, arena *keep,
                                 dual_problem *whole, coefficient_moves *out) {
    *out = (coefficient_moves){0, TRY_RAW(cx, keep, uint32_t, part->count),
                                          TRY_RAW(cx, keep, uint32_t, part->count),
                                                  TRY_RAW(cx, keep, double, part->count)};
    for (size_t i = 0; i < part->count; i++) {
        out->ids[out->count] = part->ids[i];
        out->positions[out->count] = positions[i];
        out->amounts[out->count] = part->coef[i] - whole->coef[positions[i]];
        out->count += out->amounts[out->count] != 0;
        whole->coef[positions[i]] = part->coef[i];
    }
    return OK;
}

static void account_for_round(solver *s, const block_work *work, size_t moves) {
    enum { ROUND_EFFORT = 2000 };
    s->iterations += work->iterations;
    s->moves += moves;
    s->effort_left -= MIN(s->effort_left, work->effort + ROUND_EFFORT);
    s->stopped = moves == 0 || s->effort_left == 0 || s->iterations >= s->settings->max_iterations;
}

static status run_round(ctx *cx, solver *s, dual_problem *p, workspace *w, double tolerance, double gap) {
    SCRATCH(tmp, cx);
    working_set_renew(&w->set, p, w->marks);
    dual_problem block;
    TRY(dual_subset(cx, p, w->set.positions, w->set.count, tmp, &block));
    TRY(kernel_matrix_block(cx, &w->matrix, &w->set, &block, s->block_matrix));
    bool is_everything = block.count == p->count;
    block_work work = {.matrix = s->block_matrix,
                       .convex = s->settings->kernel->kind != KERNEL_SIGMOID,
                       .tolerance = fmax(tolerance / 2, is_everything ? 0 : BLOCK_REDUCTION * gap),
                       .max_iterations = s->settings->max_iterations - s->iterations};
    TRY(block_solve(cx, &block, &work));
    coefficient_moves moves;
    TRY(merge_coefficients(cx, &block, w->set.positions, tmp, p, &moves));
    account_for_round(s, &work, moves.count);
    if (!is_everything)
        return kernel_matrix_apply(cx, &w->matrix, &moves, p->gradient);
    copy_bytes(p->gradient, block.gradient, p->count * sizeof(double));
    return OK;
}

/* Lists the unsettled coefficients from the front and the settled ones from the back, and counts the
 * first. A settled coefficient is in no violating pair. */
static size_t partition_settled(const dual_problem *p, const violation *v, uint32_t *positions) {
    size_t front = 0, back = p->count;
    for (uint32_t i = 0; i < p->count; i++) {
        bool settled = (p->gradient[i] + rise_term(p, i) > v->greatest_fall) &
                       (p->gradient[i] + fall_term(p, i) < v->least_rise);
        positions[settled ? --back : front++] = i;
    }
    return front;
}

/* Shrinking empties the cache, which for wide points is a loss if that held every row. */
static bool may_shrink(const dual_settings *s, const dual_problem *p) {
    return s->shrinking && p->count > WORKING_SET &&
           (is_narrow(s->points) || matrix_bytes(p) > s->cache_bytes);
}

static status solve_to(ctx *, solver *, dual_problem *, double tolerance);

// NOLINTNEXTLINE(misc-no-recursion): each level is smaller by a fixed share
static status solve_unsettled(ctx *cx, solver *s, dual_problem *p, const uint32_t *positions, size_t count,
                              double tolerance) {
    SCRATCH(tmp, cx);
    dual_problem part, rest;
    TRY(dual_subset(cx, p, positions, count, tmp, &part));
    TRY(solve_to(cx, s, &part, tolerance));
    coefficient_moves moves;
    TRY(merge_coefficients(cx, &part, positions, tmp, p, &moves));
    TRY(dual_subset(cx, p, positions + count, p->count - count, tmp, &rest));
    kernel_matrix matrix = {.settings = s->settings};
    TRY(points_pack(cx, s->settings->points, rest.ids, rest.count, tmp, &matrix.points));
    TRY(kernel_matrix_apply(cx, &matrix, &moves, rest.gradient));
    for (size_t i = 0; i < p->count; i++)
        p->gradient[positions[i]] = i < count ? part.gradient[i] : rest.gradient[i - count];
    return OK;
}

/* The violation stays high while support vectors are first being found, so moves count too. */
static void report_progress(ctx *cx, const solver *s, double gap) {
    double first_gap = 2 * s->settings->scale;
    double closed = log(first_gap / gap) / log(first_gap / s->settings->tolerance);
    ctx_progress(cx, 0.6 * (double)s->moves / ((double)s->moves + 0.5 * (double)s->count) +
                         0.4 * fmin(fmax(closed, 0), 1));
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static status solve_to(ctx *cx, solver *s, dual_problem *p, double tolerance) {
    SCRATCH(tmp, cx);
    SCRATCH(rounds, cx);
    uint32_t *positions = TRY_RAW(cx, tmp, uint32_t, p->count);
    workspace w = {0};
    for (;;) {
        violation v = measure(s, p);
        double enough = fmax(tolerance, v.noise);
        if (s->stopped || !(v.gap > enough))
            return OK;
        report_progress(cx, s, v.gap);
        size_t unsettled = may_shrink(s->settings, p) ? partition_settled(p, &v, positions) : p->count;
        if ((double)unsettled <= SHRINK_SHARE * (double)p->count) {
            arena_free(rounds);
            w.marks = NULL;
            TRY(solve_unsettled(cx, s, p, positions, unsettled, fmax(enough, SHRUNK_REDUCTION * v.gap)));
            continue;
        }
        if (!w.marks)
            TRY(open_workspace(cx, s, p, rounds, &w));
        TRY(run_round(cx, s, p, &w, enough, v.gap));
    }
}

status decomposition_solve(ctx *cx, const dual_settings *settings, dual_problem *p, dual_outcome *out) {
    enum { LEAST_EFFORT = 5000000, EFFORT_PER_ROW = 5000 };
    SCRATCH(tmp, cx);
    size_t side = round_up(MIN(p->count, WORKING_SET), PANEL);
    solver s = {.settings = settings,
                .block_matrix = TRY_RAW(cx, tmp, double, side * side), .count = p->count,
                                        .effort_left = LEAST_EFFORT + EFFORT_PER_ROW * p->count};
    if (settings->max_iterations != SIZE_MAX)
        s.effort_left = MAX(s.effort_left, settings->max_iterations);
    s.stopped = settings->max_iterations == 0;
    TRY(solve_to(cx, &s, p, settings->tolerance));
    /* Where rounding ended the work, the result still counts if it is as good as scikit-learn's default. */
    double allowed = fmax(settings->tolerance, s.stopped ? 0 : 1e-3 * settings->scale);
    violation last = measure(&s, p);
    *out = (dual_outcome){s.iterations, last.gap <= allowed && last.noise <= 0.1 * settings->scale};
    return OK;
}
