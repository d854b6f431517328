/* Categorical naive Bayes: within a class, each feature is an independent draw among its categories,
 * whose probabilities are smoothed counts (Murphy, 2012, section 3.5). */
#include "core/base/pool.h"
#include "core/estimators/bayes/counting.h"
#include "core/math/kernels.h"

/* A number column has a category for every whole number up to its largest. */
enum { MAX_CATEGORY_NUMBER = 1000000 };

typedef struct {
    double alpha;
    param_value min_categories;
    counting_params counting;
} categorical_params;

static const param_spec specs[] = {
    {REAL(categorical_params, alpha, 1), .range = AT_LEAST(0), .doc = "What is added to every count."},
    {GROUP(categorical_params, counting, counting_specs)},
    {MIXED(categorical_params, min_categories, FORM_WHOLE | FORM_LIST | FORM_NULL), .item_forms = FORM_WHOLE,
     .range = BETWEEN(1, MAX_CATEGORY_NUMBER),
     .doc = "The fewest categories that a feature has: one number, or one for each feature."},
    {0},
};

typedef struct {
    const samples *samples;
    categorical_model *model;
    arena *keep;
} counting;

static status count_feature(ctx *cx, const counting *work, const feature *f) {
    const samples *s = work->samples;
    row_set rows = s->x.rows;
    category_table *t = &work->model->tables[f->offset];
    double largest = fmax(kernels()->summarize(f->values + rows.first, rows.index, rows.count).max, 0);
    if (f->kind == FEATURE_NUMBER && largest > MAX_CATEGORY_NUMBER)
        return fail_at(
            cx, "features",
            "CategoricalNB reads a number as a category's index, at most %d, but \"%.80s\" goes up "
            "to %s. Upload it with the type category, or add a Cut step.",
            MAX_CATEGORY_NUMBER, f->name, NUMBER_TEXT(largest));
    size_t categories = t->categories = MAX(t->categories, (size_t)largest + 1);
    t->counts = TRY_NEW(cx, work->keep, double, s->classes * categories);
    for (size_t i = 0; i < rows.count; i++) {
        double value = f->values[row_at(rows, i)];
        if (value >= 0)
            t->counts[(uint32_t)s->y[i] * categories + (uint32_t)value] += sample_weight(s, i);
    }
    return category_table_derive(cx, work->model, work->keep, t);
}

static status count_features(ctx *cx, void *argument, size_t first, size_t end) {
    const counting *work = argument;
    for (size_t j = first; j < end; j++)
        TRY(count_feature(cx, work, &work->samples->x.features[j]));
    return OK;
}

static status apply_min_categories(ctx *cx, param_value least, categorical_model *m) {
    const cJSON *item = least.form == FORM_LIST ? least.json->child : NULL;
    if (least.form == FORM_LIST && (size_t)cJSON_GetArraySize(least.json) != m->width)
        return fail_at(cx, "params.min_categories",
                       "\"min_categories\" lists %d numbers for %zu features. Give one for each.",
                       cJSON_GetArraySize(least.json), m->width);
    for (size_t j = 0; j < m->width; j++, item = item ? item->next : NULL)
        m->tables[j].categories = (size_t)(item ? item->valuedouble : param_number_or(least, 1));
    return OK;
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const categorical_params *p = params;
    categorical_model *m = &bayes_start(out, BAYES_CATEGORICAL)->categorical;
    SCRATCH(tmp, cx);
    m->width = s->x.width;
    m->alpha = bayes_smoothing(&p->counting, p->alpha);
    m->tables = TRY_NEW(cx, keep, category_table, m->width);
    TRY(apply_min_categories(cx, p->min_categories, m));
    class_groups groups;
    TRY(class_groups_build(cx, s, tmp, &groups));
    TRY(class_tally_fit(cx, &p->counting, s, &groups, keep, &m->classes));
    return parallel_ranges(cx, s->x.count, bayes_features_per_task(&s->x), count_features,
                           &(counting){s, m, keep});
}

const estimator categorical_nb_estimator = {
    .name = "CategoricalNB",
    .summary = "Naive Bayes for categories, given as text or as whole numbers from 0.",
    .differences = "Category columns need no encoding; their levels are numbered in sorted order. A gap or a "
                   "category beyond those of training is left out of that row's evidence, where scikit-learn "
                   "fails. An `alpha` of 0 is taken as 1e-300, so nothing gives NaN.",
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_MISSING | TAKES_CATEGORIES | NEEDS_NON_NEGATIVE,
    .form = &bayes_form,
    .params = specs,
    .params_size = sizeof(categorical_params),
    .fit = fit,
    .describe = bayes_describe,
};
