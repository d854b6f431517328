#include "core/pipeline/intervals.h"

#include <float.h>

#include "core/base/random.h"
#include "core/metrics/conformal.h"

/* Out-of-fold residuals come from other fits than the model's, so they are used only to make up numbers. */
enum { ENOUGH_HELD_OUT = 1000 };

/* More rows would hardly steady the level, and would lengthen the first request. */
enum { MOST_ROWS = 20000 };

struct interval_cache {
    pthread_mutex_t lock; /* held while `fitted` is made */
    atomic_bool ready;
    conformal fitted;
};

static size_t rows_available(const model *m) {
    return m->held_out.count + (m->held_out.count < ENOUGH_HELD_OUT ? m->out_of_fold.count : 0);
}

static size_t rows_used(const model *m) {
    return MIN(rows_available(m), MOST_ROWS);
}

status intervals_reserve(ctx *cx, arena *keep, model *m) {
    if (output_is_class(&m->pipeline.format) || rows_used(m) == 0)
        return OK;
    m->intervals = TRY_NEW(cx, keep, struct interval_cache, 1);
    pthread_mutex_init(&m->intervals->lock, NULL);
    m->intervals->fitted.scores = TRY_RAW(cx, keep, double, rows_used(m));
    m->intervals->fitted.band_scores = TRY_RAW(cx, keep, double, rows_used(m));
    return OK;
}

status intervals_check(ctx *cx, const model *m, double level) {
    if (output_is_class(&m->pipeline.format))
        return fail_at(cx, "interval", "An interval needs a regressor, and this model predicts a class.");
    double needed = conformal_rows_needed(level);
    if (needed > MOST_ROWS)
        return fail(cx, E_CONFLICT,
                    "Intervals rest on at most %d rows, too few for %s. Ask for a lower level.", MOST_ROWS,
                    NUMBER_TEXT(level));
    if (m->intervals && (double)rows_used(m) >= needed)
        return OK;
    return fail(
        cx, E_CONFLICT,
        "An interval at %s needs %.0f rows that the model did not learn from, and it has %zu. Ask for a "
        "lower level, or train it again with a larger split.test_size.",
        NUMBER_TEXT(level), needed, rows_used(m));
}

/* A value at the edge of a logarithm's domain, or past it, becomes an extreme number. */
static void to_learnt_scale(const model *m, double *values, size_t count) {
    if (m->pipeline.target.kind == TARGET_PLAIN)
        return;
    target_transform_apply(&m->pipeline.target, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = isfinite(values[i]) ? values[i] : values[i] > 0 ? DBL_MAX : log(DBL_TRUE_MIN);
}

static status fit_intervals(ctx *cx, const model *m, conformal *out) {
    SCRATCH(tmp, cx);
    size_t count = rows_used(m);
    uint32_t *chosen = TRY_RAW(cx, tmp, uint32_t, count);
    double *predicted = TRY_RAW(cx, tmp, double, count), *actual = TRY_RAW(cx, tmp, double, count);
    rng draws = rng_stream(0, 0);
    rng_choose(&draws, rows_available(m), count, chosen);
    for (size_t i = 0; i < count; i++) {
        bool held_out = chosen[i] < m->held_out.count;
        const outcomes *from = held_out ? &m->held_out : &m->out_of_fold;
        size_t row = held_out ? chosen[i] : chosen[i] - m->held_out.count;
        predicted[i] = from->outputs[row];
        actual[i] = from->actual[row];
    }
    to_learnt_scale(m, predicted, count);
    to_learnt_scale(m, actual, count);
    return conformal_fit(cx, predicted, actual, count, out);
}

static status fit_once(ctx *cx, const model *m) {
    struct interval_cache *cache = m->intervals;
    if (atomic_load(&cache->ready))
        return OK;
    ctx locked = *cx; /* other requests may be waiting, so it neither pauses nor waits for the pool */
    locked.pool = NULL;
    locked.may_pause = false;
    pthread_mutex_lock(&cache->lock);
    status fitted = atomic_load(&cache->ready) ? OK : fit_intervals(&locked, m, &cache->fitted);
    atomic_store(&cache->ready, fitted == OK);
    pthread_mutex_unlock(&cache->lock);
    return ctx_adopt(cx, &locked, fitted);
}

status intervals_compute(ctx *cx, const model *m, double level, const double *predictions, size_t count,
                         double *lower, double *upper) {
    TRY(fit_once(cx, m));
    for (size_t i = 0; i < count; i++)
        lower[i] = predictions[i];
    to_learnt_scale(m, lower, count);
    for (size_t i = 0; i < count; i++)
        upper[i] = lower[i];
    conformal_widen(&m->intervals->fitted, level, lower, upper, count);
    target_transform_invert(&m->pipeline.target, lower, count);
    target_transform_invert(&m->pipeline.target, upper, count);
    for (size_t i = 0; i < count; i++) {
        lower[i] = fmax(fmin(lower[i], predictions[i]), -DBL_MAX);
        upper[i] = fmin(fmax(upper[i], predictions[i]), DBL_MAX);
    }
    return OK;
}
