/* Gaussian naive Bayes: within a class, each column is an independent normal variable, fitted by
 * maximum likelihood (Hastie, Tibshirani and Friedman, 2009, section 6.6.3). */
#include <float.h>

#include "core/estimators/bayes/counting.h"

typedef struct {
    param_value priors;
    double var_smoothing;
} gaussian_params;

/* Stands in for a variance of exactly zero, as a share of the column's variance over all classes. */
static const double LEAST_VARIANCE = 1e-12;

static const param_spec specs[] = {
    {MIXED(gaussian_params, priors, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL, .range = AT_LEAST(0),
     .doc = "Each class's prior probability, in label order. By default, its share of the weight."},
    {REAL(gaussian_params, var_smoothing, 1e-9), .range = AT_LEAST(0),
     .doc = "The share of the largest column variance that is added to every variance."},
    {0},
};

static status check(ctx *cx, const void *params) {
    const gaussian_params *p = params;
    if (param_is_set(p->priors) && fabs(bayes_list_total(p->priors.json) - 1) > 1e-5)
        return fail_at(cx, "priors", "\"priors\" must add up to 1, but they add up to %g.",
                       bayes_list_total(p->priors.json));
    return OK;
}

/* Sums are taken about each class's heaviest row. That keeps their digits under any offset, and gives a
 * constant column a variance of exactly zero. */
static void choose_origins(const design *x, const class_groups *g, double *origins) {
    for (size_t k = 0; k < g->count; k++) {
        size_t heaviest = g->starts[k];
        for (size_t i = heaviest; i < g->starts[k + 1]; i++)
            heaviest = g->weights[i] > g->weights[heaviest] ? i : heaviest;
        for (const feature *f = x->features; f < x->features + x->count; f++)
            if (f->kind == FEATURE_NUMBER)
                feature_read(f, rows_slice(g->rows, heaviest, 1), &origins[k * x->width + f->offset]);
    }
}

static status fit_moments(ctx *cx, const samples *s, const class_groups *g, arena *keep, gaussian_model *m) {
    SCRATCH(tmp, cx);
    size_t cells = size_product(s->classes, s->x.width);
    *m = (gaussian_model){.classes = s->classes, .width = s->x.width};
    m->class_count = TRY_COPY(cx, keep, double, g->totals, s->classes);
    m->theta = TRY_NEW(cx, keep, double, cells);
    m->var = TRY_NEW(cx, keep, double, cells);
    double *sums = TRY_NEW(cx, tmp, double, cells);
    choose_origins(&s->x, g, m->theta);
    TRY(bayes_sum_by_class(cx, &s->x, g, &(class_sums){NAN, m->theta, sums, m->var}));
    for (size_t k = 0; k < m->classes; k++) {
        for (size_t cell = k * m->width; cell < (k + 1) * m->width; cell++) {
            double shift = sums[cell] / g->totals[k];
            m->theta[cell] += shift;
            m->var[cell] = fabs(m->var[cell] / g->totals[k] - shift * shift);
        }
    }
    return OK;
}

/* Over all classes. */
static double column_variance(const gaussian_model *m, size_t j) {
    double total = 0, mean = 0, squares = 0;
    for (size_t k = 0; k < m->classes; k++) {
        double weight = m->class_count[k], gap = m->theta[k * m->width + j] - mean;
        total += weight;
        mean += gap * (weight / total);
        squares += weight * (m->var[k * m->width + j] + gap * (m->theta[k * m->width + j] - mean));
    }
    return squares / total;
}

/* As in scikit-learn, this ignores the weights. */
static status find_largest_variance(ctx *cx, const samples *s, const gaussian_model *m, double *largest) {
    SCRATCH(tmp, cx);
    gaussian_model plain = *m;
    if (s->weights) {
        samples unweighted = *s;
        unweighted.weights = NULL;
        class_groups groups;
        TRY(class_groups_build(cx, &unweighted, tmp, &groups));
        TRY(fit_moments(cx, &unweighted, &groups, tmp, &plain));
    }
    *largest = 0;
    for (size_t j = 0; j < m->width; j++) {
        double variance = column_variance(&plain, j);
        if (!isfinite(variance))
            return fail(cx, E_NUMERIC, "A variance overflowed. Scale the features or the weights down.");
        *largest = MAX(*largest, variance);
    }
    return OK;
}

static bool tells_classes_apart(const gaussian_model *m, size_t j) {
    for (size_t cell = m->width + j; cell < m->classes * m->width; cell += m->width)
        if (m->theta[cell] != m->theta[j] || m->var[cell] != m->var[j])
            return true;
    return false;
}

static void finish_column(gaussian_model *m, size_t j, bool is_number) {
    double least = fmax(LEAST_VARIANCE * column_variance(m, j), DBL_MIN);
    bool informative = tells_classes_apart(m, j);
    for (size_t k = 0, cell = j; k < m->classes; k++, cell += m->width) {
        m->var[cell] += m->epsilon;
        if (!informative)
            continue;
        m->scale[cell] = sqrt(0.5 / (m->var[cell] >= DBL_MIN ? m->var[cell] : least));
        double zero = is_number ? 0 : m->scale[cell] * m->theta[cell];
        m->intercept[k] += log(m->scale[cell]) - zero * zero;
    }
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const gaussian_params *p = params;
    gaussian_model *m = &bayes_start(out, BAYES_GAUSSIAN)->gaussian;
    SCRATCH(tmp, cx);
    class_groups groups;
    TRY(class_groups_build(cx, s, tmp, &groups));
    TRY(fit_moments(cx, s, &groups, keep, m));
    TRY(find_largest_variance(cx, s, m, &m->epsilon));
    m->epsilon = fmin(m->epsilon * p->var_smoothing, DBL_MAX / 4);
    m->class_prior = TRY_RAW(cx, keep, double, m->classes);
    m->intercept = TRY_RAW(cx, keep, double, m->classes);
    m->scale = TRY_NEW(cx, keep, double, m->classes * m->width);
    TRY(bayes_priors(cx, s, &groups, p->priors.json, "params.priors", m->class_prior));
    for (size_t k = 0; k < m->classes; k++)
        m->intercept[k] = log(m->class_prior[k]);
    for (const feature *f = s->x.features; f < s->x.features + s->x.count; f++) {
        for (size_t j = f->offset; j < f->offset + f->width; j++) {
            TRY(ctx_poll(cx));
            finish_column(m, j, f->kind == FEATURE_NUMBER);
        }
    }
    return OK;
}

const estimator gaussian_nb_estimator = {
    .name = "GaussianNB",
    .summary = "Naive Bayes for quantities, each normal within a class.",
    .differences = "Zero variance never gives NaN: a column that is the same in every class is ignored, so "
                   "constant features give the priors. Sparse columns are accepted.",
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_SPARSE,
    .form = &bayes_form,
    .params = specs,
    .params_size = sizeof(gaussian_params),
    .check = check,
    .fit = fit,
    .describe = bayes_describe,
};
