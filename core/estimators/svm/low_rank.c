/* With K = GG', the dual problem is that of a linear model on the columns of G, with a kinked loss. So the
 * linear models' interior point method solves it, in systems the size of the rank. */
#include "core/estimators/svm/low_rank.h"

#include "core/estimators/linear/solvers/interior.h"
#include "core/math/kernels.h"

/* A residual this far from a kink, as a share of the targets' spread, is clear of the margin. */
static const double CLEAR_OF_MARGIN = 1e-7;

/* The rows whose coefficients are free to move, with the columns of G as their features. */
static status pose_samples(ctx *cx, const kernel_factor *g, const dual_problem *p, arena *keep,
                           samples *out) {
    feature *features = TRY_RAW(cx, keep, feature, g->rank);
    for (uint32_t j = 0; j < g->rank; j++)
        features[j] = (feature){FEATURE_NUMBER, .offset = j, .width = 1, .values = g->values + j * p->count};
    uint32_t *movable = TRY_RAW(cx, keep, uint32_t, p->count), count = 0;
    for (uint32_t i = 0; i < p->count; i++)
        if (p->low[i] < p->high[i])
            movable[count++] = i;
    *out = (samples){.x = {features, g->rank, g->rank, .rows = {.index = movable, .count = count}}};
    return OK;
}

/* gradient += sign * G weights */
static void shift_gradient(const kernel_factor *g, double sign, const double *weights, dual_problem *p) {
    for (size_t j = 0; j < g->rank; j++)
        kernels()->add_scaled(p->gradient, sign * weights[j], g->values + j * p->count, p->count);
}

/* The targets are the negated gradient, less its mean, which `level` receives. */
static status pose_losses(ctx *cx, const dual_problem *p, row_set rows, arena *keep, double *level,
                          kinked_objective *o) {
    double *target = TRY_RAW(cx, keep, double, rows.count);
    double *low = TRY_RAW(cx, keep, double, rows.count), *high = TRY_RAW(cx, keep, double, rows.count);
    *level = kernels()->summarize(p->gradient, rows.index, rows.count).sum / (double)rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        target[i] = *level - p->gradient[rows.index[i]];
        low[i] = p->low[rows.index[i]];
        high[i] = p->high[rows.index[i]];
    }
    *o = (kinked_objective){o->data,
                            target,
                            low,
                            high,
                            .penalty = {.l2 = 1},
                            .epsilon = p->epsilon,
                            .dual_sum = kernels()->summarize(p->coef, NULL, p->count).sum};
    return OK;
}

/* Puts coefficients that are clear of the margin exactly on zero or a bound, then restores their sum. */
static void read_coefficients(const kinked_objective *o, row_set rows, const double *slopes, double intercept,
                              dual_problem *p) {
    double clear = 0, missing = o->dual_sum, free_size = 0;
    for (size_t k = 0; k < rows.count; k++)
        clear += CLEAR_OF_MARGIN * (fabs(o->target[k]) + p->epsilon) / (double)rows.count;
    for (size_t k = 0; k < rows.count; k++) {
        size_t i = rows.index[k];
        double residual = -(p->gradient[i] + intercept), beyond = fabs(residual) - p->epsilon;
        double bound = residual > 0 ? p->high[i] : p->low[i];
        p->coef[i] = beyond > clear    ? bound
                     : beyond < -clear ? 0
                                       : fmin(fmax(slopes[k], p->low[i]), p->high[i]);
        missing -= p->coef[i];
        free_size += is_free(p, i) ? fabs(p->coef[i]) : 0;
    }
    for (size_t i = 0; i < p->count; i++)
        if (is_free(p, i))
            p->coef[i] =
                fmin(fmax(p->coef[i] + missing * fabs(p->coef[i]) / free_size, p->low[i]), p->high[i]);
}

status low_rank_solve(ctx *cx, const kernel_factor *g, size_t max_iterations, dual_problem *p,
                      double *weights, dual_outcome *out) {
    SCRATCH(tmp, cx);
    samples s;
    linear_data data;
    TRY(pose_samples(cx, g, p, tmp, &s));
    TRY(linear_data_build(cx, &s, free_intercept(true), tmp, &data));
    TRY(linear_data_pack(cx, tmp, &data));
    double *point = TRY_RAW(cx, tmp, double, data.size), *slopes = TRY_RAW(cx, tmp, double, data.rows), level;
    for (size_t j = 0; j < g->rank; j++)
        point[j + 1] = kernels()->dot(g->values + j * p->count, p->coef, p->count);
    shift_gradient(g, -1, point + 1, p);
    kinked_objective o = {.data = &data};
    TRY(pose_losses(cx, p, s.x.rows, tmp, &level, &o));
    stopping_rule rule = {
        .max_iter = {max_iterations == SIZE_MAX ? FORM_NULL : FORM_WHOLE, (double)max_iterations}};
    solver_report report = {0};
    TRY(interior_minimise(cx, &o, &rule, point, slopes, &report));
    shift_gradient(g, 1, point + 1, p);
    read_coefficients(&o, s.x.rows, slopes, point[0] - level, p);
    if (weights)
        copy_bytes(weights, point + 1, g->rank * sizeof *weights);
    *out = (dual_outcome){report.iterations, report.converged};
    return OK;
}
