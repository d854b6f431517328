#include "core/estimators/svm/trainer.h"

#include "core/base/pool.h"
#include "core/learn/learner.h"
#include "core/math/kernels.h"

enum { GAMMA_SCALE, GAMMA_AUTO };

/* The default `tol`, for targets of spread 1. */
static const double OWN_TOLERANCE = 1e-5;

/* Past this value of gamma |x|^2, distances taken from norms would have under ten good digits. */
static const double MOST_CANCELLATION = 1e5;

/* Keeps the solvers' products of kernel values and coefficients finite. */
static const double LARGEST_PRODUCT = 1e140;

const param_spec svm_specs[] = {
    {REAL(svm_params, C, 1), .range = ABOVE(0), .doc = "Inverse strength of the penalty."},
    {CHOICE(svm_params, kernel, KERNEL_RBF), .words = WORDS("linear", "poly", "rbf", "sigmoid"),
     .doc = "The kernel: a.b, (gamma a.b + coef0)^degree, exp(-gamma |a - b|^2) or tanh(gamma a.b + coef0)."},
    {WHOLE(svm_params, degree, 3), .range = BETWEEN(0, INT32_MAX), .doc = "The polynomial kernel's degree."},
    {MIXED(svm_params, gamma, FORM_REAL | FORM_WORD), .words = WORDS("scale", "auto"),
     .fallback = {FORM_WORD, .word = GAMMA_SCALE}, .range = AT_LEAST(0),
     .doc =
         "The kernel's coefficient. \"auto\" is 1 / columns, and \"scale\" divides that by the variance of "
         "all values."},
    {REAL(svm_params, coef0, 0), .doc = "The constant in the polynomial and sigmoid kernels."},
    {MIXED(svm_params, tol, FORM_REAL | FORM_NULL), .range = ABOVE(0),
     .doc = "Stop when no optimality condition is violated by more than this. Null goes on to the optimum."},
    {MIXED(svm_params, max_iter, FORM_WHOLE | FORM_NULL), .fallback = {FORM_WHOLE, .number = -1},
     .range = AT_LEAST(-1),
     .doc = "The most iterations for each decision function. With -1, the limit grows with the rows."},
    {FLAG(svm_params, shrinking, true), .doc = "Set aside rows that have settled, which is usually faster."},
    {REAL(svm_params, cache_size, 200), .range = ABOVE(0),
     .doc = "The most MiB for kernel values. Less is used when the memory budget is tight."},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {0},
};

static status fail_overflow(ctx *cx) {
    return fail(
        cx, E_NUMERIC,
        "The kernel's values overflow. Scale the features, for example with a StandardScaler step, or "
        "lower \"C\", \"gamma\" or \"degree\".");
}

/* Of every value in the matrix, without weights, as scikit-learn has it. */
static double overall_variance(const point_set *p, size_t width) {
    double origin = p->sparse.starts ? 0 : p->dense[0], cells = (double)p->count * (double)width;
    deviation_sums dense = kernels()->deviations(p->dense, p->count * p->width, origin, 1), sparse = {0};
    if (p->sparse.starts)
        sparse = kernels()->deviations(p->sparse.values, p->sparse.starts[p->count], origin, 1);
    return (dense.squares + sparse.squares) / cells - pow((dense.sum + sparse.sum) / cells, 2);
}

static double choose_gamma(param_value gamma, const point_set *points, size_t width) {
    if (gamma.form != FORM_WORD || width == 0)
        return param_number_or(gamma, 1);
    double variance = gamma.word == GAMMA_SCALE ? overall_variance(points, width) : 1;
    return !isfinite(variance) ? NAN : variance > 0 ? 1 / (variance * (double)width) : 1;
}

/* Readies the points, and bounds the kernel's values. */
static status prepare_kernel(ctx *cx, const svm_params *p, arena *tmp, trainer *t) {
    machine *m = t->machine;
    kernel_function *k = &m->kernel;
    *k = (kernel_function){p->kernel, .degree = p->degree, .coef0 = p->coef0};
    k->gamma = k->kind == KERNEL_LINEAR ? 1 : choose_gamma(p->gamma, &t->points, m->layout.width);
    TRY(points_prepare(cx, &m->layout, k, tmp, &t->points));
    double norm = kernels()->summarize(t->points.norms, NULL, t->points.count).max;
    double largest = k->kind == KERNEL_LINEAR ? norm
                     : k->kind == KERNEL_POLY ? pow(k->gamma * norm + fabs(k->coef0), (double)k->degree)
                                              : 1;
    double heaviest = p->C * kernels()->summarize(t->groups.weights, NULL, t->points.count).max;
    if (!isfinite(k->gamma * norm) || !(fmax(largest, 1) * fmax(heaviest, 1) < LARGEST_PRODUCT))
        return fail_overflow(cx);
    t->settings.largest_kernel = largest;
    k->by_differences = k->kind == KERNEL_RBF && k->gamma * norm > MOST_CANCELLATION;
    if (!k->by_differences)
        return OK;
    point_layout already_centered = m->layout;
    already_centered.center = TRY_NEW(cx, tmp, double, m->layout.dense_width);
    return points_prepare(cx, &already_centered, k, tmp, &t->points);
}

static dual_settings settings_for(ctx *cx, const svm_params *p, const trainer *t, double scale) {
    double limit = param_number_or(p->max_iter, -1);
    return (dual_settings){.kernel = &t->machine->kernel,
                           .points = &t->points,
                           .scale = scale,
                           .tolerance = param_number_or(p->tol, OWN_TOLERANCE * fmin(scale, 100)),
                           .max_iterations = limit < 0 ? SIZE_MAX : (size_t)fmin(limit, 1e18),
                           .cache_bytes = (size_t)(fmin(p->cache_size, 1e9) * MIB),
                           .sharers = MIN(parallel_width(cx), machine_functions(t->machine)),
                           .shrinking = p->shrinking};
}

status trainer_start(ctx *cx, const svm_params *p, const samples *s, double scale, arena *keep, arena *tmp,
                     predictor *out, trainer *t) {
    machine *m = out->model;
    *t = (trainer){.samples = s, .machine = m, .record = &out->record};
    m->classes = s->classes;
    t->settings = settings_for(cx, p, t, scale);
    TRY(class_groups_build(cx, s, tmp, &t->groups));
    design grouped = s->x;
    grouped.rows = t->groups.rows;
    TRY(point_layout_choose(cx, &s->x, p->kernel == KERNEL_LINEAR || p->kernel == KERNEL_RBF, keep,
                            &m->layout));
    TRY(points_read(cx, &m->layout, &grouped, tmp, &t->points));
    TRY(prepare_kernel(cx, p, tmp, t));
    t->dual_coef = TRY_NEW(cx, tmp, double, t->points.count * machine_rivals(m));
    m->intercept = TRY_NEW(cx, keep, double, machine_functions(m));
    t->iterations = TRY_NEW(cx, keep, double, machine_functions(m));
    if (p->kernel == KERNEL_LINEAR)
        m->coef = TRY_NEW(cx, keep, double, size_product(machine_functions(m), m->layout.width));
    return OK;
}

status trainer_solve(ctx *cx, trainer *t, size_t function, dual_problem *p) {
    SCRATCH(tmp, cx);
    machine *m = t->machine;
    double *weights = m->coef ? TRY_NEW(cx, tmp, double, m->layout.dense_width) : NULL;
    dual_outcome outcome;
    TRY(dual_solve(cx, &t->settings, p, weights, &outcome));
    t->iterations[function] = (double)outcome.iterations;
    m->intercept[function] = dual_intercept(p);
    if (!outcome.converged)
        atomic_store(&t->unconverged, true);
    if (weights) {
        double *coef = m->coef + function * m->layout.width;
        for (size_t j = 0; j < m->layout.dense_width; j++)
            coef[m->layout.dense_columns[j]] = weights[j];
        for (size_t i = 0; t->points.sparse.starts && i < p->count; i++)
            sparse_add_scaled(coef, p->coef[i], &t->points.sparse, p->ids[i]);
        m->intercept[function] -= kernels()->dot(weights, m->layout.center, m->layout.dense_width);
    }
    return isfinite(m->intercept[function]) ? OK : fail_overflow(cx);
}

static bool is_support(const trainer *t, size_t point) {
    size_t rivals = machine_rivals(t->machine);
    for (size_t r = 0; r < rivals; r++)
        if (t->dual_coef[point * rivals + r] != 0)
            return true;
    return false;
}

static status keep_record(ctx *cx, const trainer *t, row_set support, arena *keep) {
    size_t functions = machine_functions(t->machine);
    double *rows = TRY_RAW(cx, keep, double, support.count);
    for (size_t i = 0; i < support.count; i++)
        rows[i] = support.index[i];
    TRY(record_list(cx, t->record, "support", rows, support.count, keep));
    t->record->solver.converged = !atomic_load(&t->unconverged);
    if (!t->record->solver.converged)
        warn_not_converged(cx, (size_t)kernels()->summarize(t->iterations, NULL, functions).max);
    return t->machine->classes ? record_list(cx, t->record, "n_iter", t->iterations, functions, keep)
                               : record_number(cx, t->record, "n_iter", t->iterations[0], keep);
}

status trainer_finish(ctx *cx, const trainer *t, arena *keep) {
    machine *m = t->machine;
    size_t count = 0, rivals = machine_rivals(m);
    for (size_t i = 0; i < t->points.count; i++)
        count += is_support(t, i);
    SCRATCH(tmp, cx);
    uint32_t *ids = TRY_RAW(cx, tmp, uint32_t, count);
    uint32_t *support = TRY_RAW(cx, tmp, uint32_t, count);
    m->dual_coef = TRY_RAW(cx, keep, double, count * rivals);
    m->starts = TRY_NEW(cx, keep, size_t, t->groups.count + 1);
    for (size_t k = 0, at = 0; k < t->groups.count; m->starts[++k] = at) {
        for (size_t i = t->groups.starts[k]; i < t->groups.starts[k + 1]; i++) {
            if (is_support(t, i)) {
                copy_bytes(m->dual_coef + at * rivals, t->dual_coef + i * rivals, rivals * sizeof(double));
                ids[at] = (uint32_t)i;
                support[at++] = t->groups.rows.index[i];
            }
        }
    }
    design chosen = t->samples->x;
    chosen.rows = (row_set){.index = support, .count = count};
    TRY(points_read(cx, &m->layout, &chosen, keep, &m->vectors));
    TRY(keep_record(cx, t, chosen.rows, keep));
    return machine_pack(cx, &t->points, ids, keep, m);
}
