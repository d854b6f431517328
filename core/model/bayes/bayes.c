#include "core/model/bayes/bayes.h"

#include "core/math/kernels.h"

void counts_log_probabilities(const count_model *m, size_t k, double *out) {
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

status counts_derive(ctx *cx, arena *keep, count_model *m) {
    SCRATCH(tmp, cx);
    double *scratch = TRY_RAW(cx, tmp, double, m->width);
    m->coef = TRY_RAW(cx, keep, double, m->classes.count * m->width);
    m->intercept = TRY_COPY(cx, keep, double, m->classes.class_log_prior, m->classes.count);
    for (size_t k = 0; k < m->classes.count; k++) {
        TRY(ctx_poll(cx));
        counts_log_probabilities(m, k, m->coef + k * m->width);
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

status category_table_derive(ctx *cx, const categorical_model *m, arena *keep, category_table *t) {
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

static status class_tally_persist(archive *ar, class_tally *t) {
    if (ar->loading)
        t->count = ar->classes;
    TRY(archive_array(ar, &t->class_count, t->count));
    return archive_array(ar, &t->class_log_prior, t->count);
}

static status persist_gaussian(archive *ar, gaussian_model *m) {
    if (ar->loading)
        *m = (gaussian_model){.classes = ar->classes, .width = ar->width};
    size_t cells = size_product(m->classes, m->width);
    TRY(archive_real(ar, &m->epsilon));
    TRY(archive_array(ar, &m->class_count, m->classes));
    TRY(archive_array(ar, &m->class_prior, m->classes));
    TRY(archive_array(ar, &m->intercept, m->classes));
    TRY(archive_array(ar, &m->theta, cells));
    TRY(archive_array(ar, &m->var, cells));
    return archive_array(ar, &m->scale, cells);
}

static status persist_counts(archive *ar, count_model *m) {
    if (ar->loading)
        m->width = ar->width;
    TRY(archive_real(ar, &m->threshold));
    TRY(class_tally_persist(ar, &m->classes));
    TRY(archive_array(ar, &m->alpha, m->width));
    TRY(archive_array(ar, &m->feature_count, size_product(m->classes.count, m->width)));
    return ar->loading ? counts_derive(ar->cx, ar->keep, m) : OK;
}

static status persist_categorical(archive *ar, categorical_model *m) {
    if (ar->loading)
        m->width = ar->width;
    TRY(archive_real(ar, &m->alpha));
    TRY(class_tally_persist(ar, &m->classes));
    TRY(archive_list(ar, &m->tables, m->width));
    for (category_table *t = m->tables; t < m->tables + m->width; t++) {
        TRY(archive_size(ar, &t->categories, INT32_MAX));
        TRY(archive_array(ar, &t->counts, m->classes.count * t->categories));
        if (ar->loading)
            TRY(category_table_derive(ar->cx, m, ar->keep, t));
    }
    return OK;
}

status bayes_persist_statistics(archive *ar, bayes_model *m) {
    TRY(archive_require(ar, ar->classes > 1, "the number of classes"));
    if (ar->loading && m->kind == BAYES_BERNOULLI)
        m->counts.bernoulli = true;
    return m->kind == BAYES_GAUSSIAN      ? persist_gaussian(ar, &m->gaussian)
           : m->kind == BAYES_CATEGORICAL ? persist_categorical(ar, &m->categorical)
                                          : persist_counts(ar, &m->counts);
}

static status persist(archive *ar, void *model) {
    bayes_model *m = model;
    TRY(archive_whole(ar, &m->kind, BAYES_CATEGORICAL));
    return bayes_persist_statistics(ar, m);
}

const model_form bayes_form = {
    .name = "bayes", .version = 1, .size = sizeof(bayes_model), .predict = bayes_predict, .persist = persist};
