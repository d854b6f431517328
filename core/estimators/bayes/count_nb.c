/* Multinomial and Bernoulli naive Bayes (McCallum and Nigam, 1998). Both estimate probabilities from
 * counts with additive smoothing, and both have log-likelihoods that are linear in a row. */
#include "core/estimators/bayes/bayes.h"
#include "core/estimators/bayes/loops.h"
#include "core/learn/outputs.h"
#include "core/math/kernels.h"

typedef struct {
    param_value alpha, binarize;
    counting_params counting;
} count_params;

typedef struct {
    bool bernoulli;
    size_t width;
    double threshold; /* NaN takes values as they are */
    class_tally classes;
    double *alpha;         /* for each column */
    double *feature_count; /* classes x width */
    /* Derived from the above, and not stored. With two classes, only the first of each counts. */
    double *coef, *intercept;
} count_model;

static const param_spec multinomial_specs[] = {
    {MIXED(count_params, alpha, FORM_REAL | FORM_LIST), .fallback = {FORM_REAL, .number = 1},
     .item_forms = FORM_REAL, .range = AT_LEAST(0),
     .doc = "What is added to every count: one number, or one for each of `feature_names`."},
    {GROUP(count_params, counting, counting_specs)},
    {0},
};

static const param_spec bernoulli_specs[] = {
    {.name = "", .storage = STORE_GROUP, .members = multinomial_specs},
    {MIXED(count_params, binarize, FORM_REAL | FORM_NULL), .fallback = {FORM_REAL, .number = 0},
     .range = AT_LEAST(0),
     .doc = "Values above this count as 1, and the rest as 0. Null takes them as they are."},
    {0},
};

/* Class k's row of scikit-learn's feature_log_prob. */
static void log_probabilities(const count_model *m, size_t k, double *out) {
    double total = 0;
    for (size_t j = 0; j < m->width; j++)
        total += out[j] = m->feature_count[k * m->width + j] + m->alpha[j];
    kernels()->log(out, m->width);
    double log_total = log(total);
    for (size_t j = 0; j < m->width; j++) {
        if (m->bernoulli && (j == 0 || m->alpha[j] != m->alpha[j - 1]))
            log_total = log(m->classes.class_count[k] + 2 * m->alpha[j]);
        out[j] -= log_total;
    }
}

/* Turns the log-probabilities of presence into log-odds, and returns that of a row of zeros. */
static double account_for_absence(const count_model *m, size_t k, double *coef, double *scratch) {
    double rows = m->classes.class_count[k], all_absent = 0;
    for (size_t j = 0; j < m->width; j++)
        scratch[j] =
            (MAX(rows - m->feature_count[k * m->width + j], 0) + m->alpha[j]) / (rows + 2 * m->alpha[j]);
    kernels()->log(scratch, m->width);
    for (size_t j = 0; j < m->width; j++) {
        coef[j] -= scratch[j];
        all_absent += scratch[j];
    }
    return all_absent;
}

static status derive_coefficients(ctx *cx, arena *keep, count_model *m) {
    SCRATCH(tmp, cx);
    double *scratch = TRY_RAW(cx, tmp, double, m->width);
    m->coef = TRY_RAW(cx, keep, double, m->classes.count * m->width);
    m->intercept = TRY_COPY(cx, keep, double, m->classes.class_log_prior, m->classes.count);
    for (size_t k = 0; k < m->classes.count; k++) {
        TRY(ctx_poll(cx));
        log_probabilities(m, k, m->coef + k * m->width);
        if (m->bernoulli)
            m->intercept[k] += account_for_absence(m, k, m->coef + k * m->width, scratch);
    }
    if (m->classes.count == 2) { /* one run of log-odds */
        for (size_t j = 0; j < m->width; j++)
            m->coef[j] = m->coef[m->width + j] - m->coef[j];
        m->intercept[0] = m->intercept[1] - m->intercept[0];
    }
    return OK;
}

static status spread_alpha(ctx *cx, const count_params *p, arena *keep, count_model *m) {
    const cJSON *item = p->alpha.form == FORM_LIST ? p->alpha.json->child : NULL;
    if (p->alpha.form == FORM_LIST && (size_t)cJSON_GetArraySize(p->alpha.json) != m->width)
        return fail_at(cx, "params.alpha", "\"alpha\" lists %d numbers for %zu columns. Give one for each.",
                       cJSON_GetArraySize(p->alpha.json), m->width);
    m->alpha = TRY_RAW(cx, keep, double, m->width);
    for (size_t j = 0; j < m->width; j++, item = item ? item->next : NULL)
        m->alpha[j] = bayes_smoothing(&p->counting, item ? item->valuedouble : p->alpha.number);
    return OK;
}

static status check_counts(ctx *cx, const count_model *m) {
    for (size_t k = 0; k < m->classes.count; k++) {
        double most = m->bernoulli ? m->classes.class_count[k] * (1 + 1e-9) : INFINITY;
        for (size_t cell = k * m->width; cell < (k + 1) * m->width; cell++) {
            if (m->feature_count[cell] < 0 || m->feature_count[cell] > most)
                return fail_at(cx, "params.binarize",
                               "With \"binarize\" null, features must be 0 or 1. Give it a threshold.");
            if (!isfinite(m->coef[cell]))
                return fail(cx, E_NUMERIC, "The counts overflowed. Scale the features or the weights down.");
        }
    }
    return OK;
}

static status fit_counts(ctx *cx, const count_params *p, const samples *s, arena *keep, count_model *m) {
    SCRATCH(tmp, cx);
    m->width = s->x.width;
    m->threshold = param_number_or(p->binarize, NAN);
    TRY(spread_alpha(cx, p, keep, m));
    class_groups groups;
    TRY(class_groups_build(cx, s, tmp, &groups));
    TRY(class_tally_fit(cx, &p->counting, s, &groups, keep, &m->classes));
    m->feature_count = TRY_NEW(cx, keep, double, size_product(s->classes, m->width));
    TRY(bayes_sum_by_class(cx, &s->x, &groups, &(class_sums){m->threshold, .sums = m->feature_count}));
    TRY(derive_coefficients(cx, keep, m));
    return check_counts(cx, m);
}

static status fit_multinomial(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    return fit_counts(cx, params, s, keep, model);
}

static status fit_bernoulli(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    ((count_model *)model)->bernoulli = true;
    return fit_counts(cx, params, s, keep, model);
}

static void score_numbers(const count_model *m, const feature *f, row_set rows, double *scores) {
    double values[BAYES_CHUNK];
    for (size_t first = 0; first < rows.count; first += BAYES_CHUNK) {
        row_set chunk = rows_slice(rows, first, BAYES_CHUNK);
        feature_read(f, chunk, values);
        bayes_loops()->binarize(values, chunk.count, m->threshold);
        for (size_t k = 0; k < score_count(m->classes.count); k++)
            kernels()->add_scaled(scores + k * rows.count + first, m->coef[k * m->width + f->offset], values,
                                  chunk.count);
    }
}

/* An unknown level scores as the average of the known ones. */
static inline double gain_if_present(const void *model, size_t cell, double value, bool share) {
    const count_model *m = model;
    if (share)
        return 1 > m->threshold ? value * m->coef[cell] : 0;
    return value > m->threshold ? m->coef[cell] : 0;
}

static status score_binarized(ctx *cx, const count_model *m, const design *x, double *scores) {
    size_t runs = score_count(m->classes.count);
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        TRY(ctx_poll(cx));
        if (f->kind == FEATURE_NUMBER)
            score_numbers(m, f, x->rows, scores);
        else if (f->kind != FEATURE_CATEGORY)
            for (size_t k = 0; k < runs; k++)
                bayes_score_entries(f, x->rows, gain_if_present, m, k * m->width + f->offset,
                                    scores + k * x->rows.count);
    }
    return OK;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const count_model *m = model;
    SCRATCH(tmp, cx);
    double *scores;
    TRY(bayes_start_scores(cx, m->intercept, score_count(m->classes.count), x->rows.count, tmp, &scores));
    if (isnan(m->threshold))
        design_multiply(x, m->coef, m->intercept, score_count(m->classes.count), scores);
    else
        TRY(score_binarized(cx, m, x, scores));
    outputs_from_log_odds(scores, x->rows.count, m->classes.count, out);
    return OK;
}

static status persist(archive *ar, void *model) {
    count_model *m = model;
    if (ar->loading)
        m->width = ar->width;
    TRY(archive_flag(ar, &m->bernoulli));
    TRY(archive_real(ar, &m->threshold));
    TRY(class_tally_persist(ar, &m->classes));
    TRY(archive_array(ar, &m->alpha, m->width));
    TRY(archive_array(ar, &m->feature_count, size_product(m->classes.count, m->width)));
    return ar->loading ? derive_coefficients(ar->cx, ar->keep, m) : OK;
}

static status describe(ctx *cx, const void *model, cJSON *fitted) {
    const count_model *m = model;
    SCRATCH(tmp, cx);
    size_t classes = m->classes.count;
    double *logs = TRY_RAW(cx, tmp, double, classes * m->width);
    for (size_t k = 0; k < classes; k++)
        log_probabilities(m, k, logs + k * m->width);
    TRY(class_tally_describe(cx, &m->classes, fitted));
    TRY(json_set_matrix(cx, fitted, "feature_count", m->feature_count, classes, m->width));
    return json_set_matrix(cx, fitted, "feature_log_prob", logs, classes, m->width);
}

#define ZERO_ALPHA "An `alpha` of 0 is taken as 1e-300, so a row that no class explains never gives NaN."

const estimator multinomial_nb_estimator = {
    .name = "MultinomialNB",
    .summary = "Naive Bayes for counts, such as those of words.",
    .differences = ZERO_ALPHA,
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_SPARSE | NEEDS_NON_NEGATIVE,
    .version = 1,
    .params = multinomial_specs,
    .params_size = sizeof(count_params),
    .model_size = sizeof(count_model),
    .fit = fit_multinomial,
    .predict = predict,
    .persist = persist,
    .describe = describe,
};

const estimator bernoulli_nb_estimator = {
    .name = "BernoulliNB",
    .summary = "Naive Bayes for features that are present or absent.",
    .differences =
        ZERO_ALPHA " With `binarize` null, a column whose mean in a class is outside 0 to 1 is refused.",
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_SPARSE,
    .version = 1,
    .params = bernoulli_specs,
    .params_size = sizeof(count_params),
    .model_size = sizeof(count_model),
    .fit = fit_bernoulli,
    .predict = predict,
    .persist = persist,
    .describe = describe,
};
