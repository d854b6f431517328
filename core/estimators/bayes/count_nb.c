/* Multinomial and Bernoulli naive Bayes (McCallum and Nigam, 1998). Both estimate probabilities from
 * counts with additive smoothing, and both have log-likelihoods that are linear in a row. */
#include "core/estimators/bayes/counting.h"

typedef struct {
    param_value alpha, binarize;
    counting_params counting;
} count_params;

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
    TRY(counts_derive(cx, keep, m));
    return check_counts(cx, m);
}

static status fit_multinomial(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    return fit_counts(cx, params, s, keep, &bayes_start(out, BAYES_MULTINOMIAL)->counts);
}

static status fit_bernoulli(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    count_model *m = &bayes_start(out, BAYES_BERNOULLI)->counts;
    m->bernoulli = true;
    return fit_counts(cx, params, s, keep, m);
}

#define ZERO_ALPHA "An `alpha` of 0 is taken as 1e-300, so a row that no class explains never gives NaN."

const estimator multinomial_nb_estimator = {
    .name = "MultinomialNB",
    .summary = "Naive Bayes for counts, such as those of words.",
    .differences = ZERO_ALPHA,
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_SPARSE | NEEDS_NON_NEGATIVE,
    .form = &bayes_form,
    .params = multinomial_specs,
    .params_size = sizeof(count_params),
    .fit = fit_multinomial,
    .describe = bayes_describe,
};

const estimator bernoulli_nb_estimator = {
    .name = "BernoulliNB",
    .summary = "Naive Bayes for features that are present or absent.",
    .differences =
        ZERO_ALPHA " With `binarize` null, a column whose mean in a class is outside 0 to 1 is refused.",
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_SPARSE,
    .form = &bayes_form,
    .params = bernoulli_specs,
    .params_size = sizeof(count_params),
    .fit = fit_bernoulli,
    .describe = bayes_describe,
};
