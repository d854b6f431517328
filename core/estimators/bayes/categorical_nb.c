/* Categorical naive Bayes: within a class, each feature is an independent draw among its categories,
 * whose probabilities are smoothed counts (Murphy, 2012, section 3.5). */
#include "core/base/pool.h"
#include "core/estimators/bayes/bayes.h"
#include "core/math/kernels.h"

/* A number column has a category for every whole number up to its largest. */
enum { MAX_CATEGORY_NUMBER = 1000000 };

typedef struct {
    double alpha;
    param_value min_categories;
    counting_params counting;
} categorical_params;

/* Both arrays are classes x categories. */
typedef struct {
    size_t categories;
    double *counts;
    double *log_prob; /* derived, and not stored */
} category_table;

typedef struct {
    size_t width;
    double alpha;
    class_tally classes;
    category_table *tables;
} categorical_model;

static const param_spec specs[] = {
    {REAL(categorical_params, alpha, 1), .range = AT_LEAST(0), .doc = "What is added to every count."},
    {GROUP(categorical_params, counting, counting_specs)},
    {MIXED(categorical_params, min_categories, FORM_WHOLE | FORM_LIST | FORM_NULL), .item_forms = FORM_WHOLE,
     .range = BETWEEN(1, MAX_CATEGORY_NUMBER),
     .doc = "The fewest categories that a feature has: one number, or one for each feature."},
    {0},
};

static status derive_log_prob(ctx *cx, const categorical_model *m, arena *keep, category_table *t) {
    t->log_prob = TRY_RAW(cx, keep, double, m->classes.count * t->categories);
    for (size_t k = 0; k < m->classes.count; k++) {
        TRY(ctx_poll(cx));
        double *row = t->log_prob + k * t->categories, total = 0;
        for (size_t c = 0; c < t->categories; c++)
            total += row[c] = t->counts[k * t->categories + c] + m->alpha;
        for (size_t c = 0; c < t->categories; c++)
            row[c] /= total;
        kernels()->log(row, t->categories);
    }
    return OK;
}

/* False for a gap or an unseen level, which say nothing about the class. */
static inline bool is_category(double value, double categories) {
    return value >= 0 && value < categories;
}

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
    return derive_log_prob(cx, work->model, work->keep, t);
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

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    const categorical_params *p = params;
    categorical_model *m = model;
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

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const categorical_model *m = model;
    SCRATCH(tmp, cx);
    size_t rows = x->rows.count, classes = m->classes.count;
    double *scores;
    TRY(bayes_start_scores(cx, m->classes.class_log_prior, classes, rows, tmp, &scores));
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        TRY(ctx_poll(cx));
        if (f->kind != FEATURE_NUMBER && f->kind != FEATURE_CATEGORY)
            return fail(cx, E_DAMAGED, "The stored data is damaged: the model does not match its columns.");
        const category_table *t = &m->tables[f->offset];
        double categories = (double)t->categories;
        for (size_t i = 0; i < rows; i++) {
            double value = f->values[row_at(x->rows, i)];
            if (is_category(value, categories))
                for (size_t k = 0; k < classes; k++)
                    scores[k * rows + i] += t->log_prob[k * t->categories + (uint32_t)value];
        }
    }
    bayes_posterior(scores, rows, classes, out);
    return OK;
}

static status persist(archive *ar, void *model) {
    categorical_model *m = model;
    if (ar->loading)
        m->width = ar->width;
    TRY(archive_real(ar, &m->alpha));
    TRY(class_tally_persist(ar, &m->classes));
    TRY(archive_list(ar, &m->tables, m->width));
    for (category_table *t = m->tables; t < m->tables + m->width; t++) {
        TRY(archive_size(ar, &t->categories, INT32_MAX));
        TRY(archive_array(ar, &t->counts, m->classes.count * t->categories));
        if (ar->loading)
            TRY(derive_log_prob(ar->cx, m, ar->keep, t));
    }
    return OK;
}

static status describe_tables(ctx *cx, const categorical_model *m, bool logs, cJSON *fitted) {
    BUFFER(text, cx);
    buffer_char(&text, '[');
    for (const category_table *t = m->tables; t < m->tables + m->width; t++) {
        buffer_text(&text, t == m->tables ? "[" : ",[");
        for (size_t k = 0; k < m->classes.count; k++) {
            buffer_text(&text, k ? "," : "");
            json_write_reals(&text, (logs ? t->log_prob : t->counts) + k * t->categories, t->categories);
        }
        buffer_char(&text, ']');
    }
    buffer_char(&text, ']');
    return json_set_raw(cx, fitted, logs ? "feature_log_prob" : "category_count", &text);
}

static status describe(ctx *cx, const void *model, cJSON *fitted) {
    const categorical_model *m = model;
    SCRATCH(tmp, cx);
    double *sizes = TRY_RAW(cx, tmp, double, m->width);
    for (size_t j = 0; j < m->width; j++)
        sizes[j] = (double)m->tables[j].categories;
    TRY(class_tally_describe(cx, &m->classes, fitted));
    TRY(json_set_reals(cx, fitted, "n_categories", sizes, m->width));
    TRY(describe_tables(cx, m, false, fitted));
    return describe_tables(cx, m, true, fitted);
}

const estimator categorical_nb_estimator = {
    .name = "CategoricalNB",
    .summary = "Naive Bayes for categories, given as text or as whole numbers from 0.",
    .differences = "Category columns need no encoding; their levels are numbered in sorted order. A gap or a "
                   "category beyond those of training is left out of that row's evidence, where scikit-learn "
                   "fails. An `alpha` of 0 is taken as 1e-300, so nothing gives NaN.",
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_MISSING | TAKES_CATEGORIES | NEEDS_NON_NEGATIVE,
    .version = 1,
    .params = specs,
    .params_size = sizeof(categorical_params),
    .model_size = sizeof(categorical_model),
    .fit = fit,
    .predict = predict,
    .persist = persist,
    .describe = describe,
};
