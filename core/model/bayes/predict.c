#include "core/math/kernels.h"
#include "core/model/bayes/bayes.h"
#include "core/model/bayes/loops.h"

/* What a class's log-likelihood gains from `value`, in place of zero, in one of its cells. An unknown level
 * gives each indicator its training mean, which comes as a `share`. */
typedef double (*entry_gain)(const void *model, size_t cell, double value, bool share);

/* Adds the gains of a ONE_HOT or SPARSE feature whose cells start at `first_cell`. Inline, so `gain` is too.
 */
static inline void score_entries(const feature *f, row_set rows, entry_gain gain, const void *model,
                                 size_t first_cell, double *scores) {
    double unknown = NAN;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        if (f->kind == FEATURE_SPARSE) {
            for (size_t at = f->sparse->starts[row]; at < f->sparse->starts[row + 1]; at++)
                scores[i] += gain(model, first_cell + f->sparse->indices[at], f->sparse->values[at], false);
            continue;
        }
        uint32_t indicator = feature_indicator(f, f->values[row]);
        if (indicator == f->width && isnan(unknown)) {
            unknown = 0;
            for (size_t j = 0; j < f->width; j++)
                unknown += gain(model, first_cell + j, f->shares[j], true);
        }
        if (indicator <= f->width)
            scores[i] += indicator < f->width ? gain(model, first_cell + indicator, 1, false) : unknown;
    }
}

static void score_normal(const gaussian_model *m, const feature *f, row_set rows, double *scores) {
    double copy[BAYES_CHUNK];
    bool in_place = !rows.index && !f->gaps;
    for (size_t first = 0; first < rows.count; first += BAYES_CHUNK) {
        row_set chunk = rows_slice(rows, first, BAYES_CHUNK);
        if (!in_place)
            feature_read(f, chunk, copy);
        for (size_t k = 0, cell = f->offset; k < m->classes; k++, cell += m->width)
            bayes_loops()->subtract_squares(scores + k * rows.count + first,
                                            in_place ? f->values + chunk.first : copy, chunk.count,
                                            m->theta[cell], m->scale[cell]);
    }
}

static inline double gain_over_zero(const void *model, size_t cell, double value, bool share) {
    const gaussian_model *m = model;
    return m->scale[cell] * m->scale[cell] * value * (2 * m->theta[cell] - value);
}

static status predict_gaussian(ctx *cx, const gaussian_model *m, const design *x, double *out) {
    SCRATCH(tmp, cx);
    double *scores;
    TRY(scores_start(cx, m->intercept, m->classes, x->rows.count, tmp, &scores));
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        TRY(ctx_poll(cx));
        if (f->kind == FEATURE_NUMBER)
            score_normal(m, f, x->rows, scores);
        else if (f->kind != FEATURE_CATEGORY)
            for (size_t k = 0; k < m->classes; k++)
                score_entries(f, x->rows, gain_over_zero, m, k * m->width + f->offset,
                              scores + k * x->rows.count);
    }
    outputs_from_log_likelihoods(scores, x->rows.count, m->classes, out);
    return OK;
}

static void score_presence(const count_model *m, const feature *f, row_set rows, double *scores) {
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
            score_presence(m, f, x->rows, scores);
        else if (f->kind != FEATURE_CATEGORY)
            for (size_t k = 0; k < runs; k++)
                score_entries(f, x->rows, gain_if_present, m, k * m->width + f->offset,
                              scores + k * x->rows.count);
    }
    return OK;
}

static status predict_counts(ctx *cx, const count_model *m, const design *x, double *out) {
    SCRATCH(tmp, cx);
    double *scores;
    TRY(scores_start(cx, m->intercept, score_count(m->classes.count), x->rows.count, tmp, &scores));
    if (isnan(m->threshold))
        design_multiply(x, m->coef, m->intercept, score_count(m->classes.count), scores);
    else
        TRY(score_binarized(cx, m, x, scores));
    link_apply(LINK_LOGIT, scores, x->rows.count, m->classes.count, out);
    return OK;
}

/* False for a gap or an unseen level, which say nothing about the class. */
static inline bool is_category(double value, double categories) {
    return value >= 0 && value < categories;
}

static status predict_categorical(ctx *cx, const categorical_model *m, const design *x, double *out) {
    SCRATCH(tmp, cx);
    size_t rows = x->rows.count, classes = m->classes.count;
    double *scores;
    TRY(scores_start(cx, m->classes.class_log_prior, classes, rows, tmp, &scores));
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
    outputs_from_log_likelihoods(scores, rows, classes, out);
    return OK;
}

status bayes_predict(ctx *cx, const void *model, const design *x, double *out) {
    const bayes_model *m = model;
    return m->kind == BAYES_GAUSSIAN      ? predict_gaussian(cx, &m->gaussian, x, out)
           : m->kind == BAYES_CATEGORICAL ? predict_categorical(cx, &m->categorical, x, out)
                                          : predict_counts(cx, &m->counts, x, out);
}
