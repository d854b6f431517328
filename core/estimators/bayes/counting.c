#include "core/estimators/bayes/counting.h"

#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/model/bayes/loops.h"

size_t bayes_features_per_task(const design *x) {
    enum { VALUES_PER_TASK = 65536 };
    return divide_up(VALUES_PER_TASK, x->rows.count);
}

typedef struct {
    const design *x;
    const class_groups *groups;
    const class_sums *out;
} summing;

typedef struct {
    const summing *all;
    const feature *feature;
} feature_sums;

static void sum_numbers(const class_sums *out, size_t cell, const feature *f, row_set rows,
                        const double *weights) {
    double values[BAYES_CHUNK];
    rows_gather(rows, f->values, f->fill, out->origins ? out->origins[cell] : 0, values);
    if (!isnan(out->threshold))
        bayes_loops()->binarize(values, rows.count, out->threshold);
    out->sums[cell] += kernels()->dot(values, weights, rows.count);
    if (out->squares)
        out->squares[cell] += kernels()->weighted_squares(values, weights, rows.count);
}

static inline void sum_entry(const class_sums *out, size_t cell, double value, double weight) {
    value = isnan(out->threshold) ? value : value > out->threshold;
    out->sums[cell] += weight * value;
    if (out->squares)
        out->squares[cell] += weight * value * value;
}

static void sum_entries(const class_sums *out, size_t first_cell, const feature *f, row_set rows,
                        const double *weights) {
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        if (f->kind == FEATURE_SPARSE && isnan(out->threshold) && !out->squares)
            sparse_add_scaled(out->sums + first_cell, weights[i], f->sparse, row);
        else if (f->kind == FEATURE_SPARSE)
            for (size_t at = f->sparse->starts[row]; at < f->sparse->starts[row + 1]; at++)
                sum_entry(out, first_cell + f->sparse->indices[at], f->sparse->values[at], weights[i]);
        else if (feature_indicator(f, f->values[row]) < f->width)
            sum_entry(out, first_cell + feature_indicator(f, f->values[row]), 1, weights[i]);
    }
}

static status sum_class(ctx *cx, void *argument, size_t k) {
    const feature_sums *w = argument;
    const class_groups *g = w->all->groups;
    const feature *f = w->feature;
    for (size_t first = g->starts[k]; first < g->starts[k + 1]; first += BAYES_CHUNK) {
        TRY(ctx_poll(cx));
        row_set rows = rows_slice(g->rows, first, MIN(BAYES_CHUNK, g->starts[k + 1] - first));
        (f->kind == FEATURE_NUMBER ? sum_numbers : sum_entries)(w->all->out, k * w->all->x->width + f->offset,
                                                                f, rows, g->weights + first);
    }
    return OK;
}

/* A sparse block may be the only feature, so its classes are shared out too. */
static status sum_features(ctx *cx, void *argument, size_t first, size_t end) {
    const summing *s = argument;
    for (const feature *f = s->x->features + first; f < s->x->features + end; f++) {
        if (f->kind == FEATURE_SPARSE)
            TRY(parallel_for(cx, s->groups->count, sum_class, &(feature_sums){s, f}));
        for (size_t k = 0; f->kind != FEATURE_SPARSE && k < s->groups->count; k++)
            TRY(sum_class(cx, &(feature_sums){s, f}, k));
    }
    return OK;
}

status bayes_sum_by_class(ctx *cx, const design *x, const class_groups *groups, const class_sums *out) {
    return parallel_ranges(cx, x->count, bayes_features_per_task(x), sum_features,
                           &(summing){x, groups, out});
}

double bayes_list_total(const cJSON *list) {
    double total = 0;
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        total += item->valuedouble;
    }
    return total;
}

status bayes_priors(ctx *cx, const samples *s, const class_groups *groups, const cJSON *given,
                    const char *field, double *priors) {
    size_t listed = (size_t)cJSON_GetArraySize(given), all = s->classes + s->classes_left_out;
    bool is_given = cJSON_IsArray(given);
    if (is_given && listed != all)
        return fail_at(cx, field, "There are %zu priors for %zu classes. Give one for each, in label order.",
                       listed, all);
    double total = 0;
    for (size_t k = 0; k < s->classes; k++) {
        size_t place = s->classes_left_out ? s->original_classes[k] : k;
        total += priors[k] =
            is_given ? cJSON_GetArrayItem(given, (int)place)->valuedouble : groups->totals[k];
    }
    if (!(total > 0))
        return fail_at(cx, field, "Every class with training rows has a prior of zero. Raise at least one.");
    for (size_t k = 0; k < s->classes && !is_given; k++)
        priors[k] /= total;
    return OK;
}

const param_spec counting_specs[] = {
    {FLAG(counting_params, force_alpha, true), .doc = "If false, an `alpha` below 1e-10 is raised to that."},
    {FLAG(counting_params, fit_prior, true),
     .doc = "Learn the classes' priors from their weights. If false, they are equal."},
    {MIXED(counting_params, class_prior, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL,
     .range = AT_LEAST(0), .doc = "Each class's prior probability, in label order."},
    {0},
};

double bayes_smoothing(const counting_params *p, double alpha) {
    return fmax(alpha, p->force_alpha ? 1e-300 : 1e-10);
}

status class_tally_fit(ctx *cx, const counting_params *p, const samples *s, const class_groups *groups,
                       arena *keep, class_tally *out) {
    *out = (class_tally){s->classes, TRY_COPY(cx, keep, double, groups->totals, s->classes),
                                              TRY_RAW(cx, keep, double, s->classes)};
    TRY(bayes_priors(cx, s, groups, p->class_prior.json, "params.class_prior", out->class_log_prior));
    bool equal = !p->fit_prior && !param_is_set(p->class_prior);
    for (size_t k = 0; k < s->classes; k++)
        out->class_log_prior[k] = equal ? -log((double)s->classes) : log(out->class_log_prior[k]);
    return OK;
}
