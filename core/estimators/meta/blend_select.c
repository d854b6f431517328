/* Greedy selection with replacement (Caruana and others, 2004): each round adds to a mean the candidate that
 * most lowers its out-of-fold loss. A candidate's weight is its share of the rounds. */
#include <float.h>

#include "core/base/pool.h"
#include "core/estimators/meta/blend.h"
#include "core/math/kernels.h"

/* More rounds give finer weights, which fit the folds' noise. */
enum { ROUNDS = 20 };

status blend_restore_targets(ctx *cx, blend *b, arena *keep) {
    const samples *tested = &b->cv.tested;
    size_t rows = tested->x.rows.count;
    b->actual = tested->y;
    if (!tested->units.restore)
        return OK;
    double *actual = TRY_COPY(cx, keep, double, tested->y, rows);
    tested->units.restore(tested->units.transform, actual, rows);
    /* A zero can come back just below zero, where a deviance is undefined. */
    double rounding = 1e-12 * kernels()->summarize(actual, NULL, rows).max;
    for (size_t i = 0; i < rows; i++)
        actual[i] = actual[i] < 0 && actual[i] > -rounding ? 0 : actual[i];
    b->actual = actual;
    return OK;
}

status blend_outcomes(ctx *cx, const blend *b, const double *outputs, size_t first, size_t end, arena *keep,
                      outcomes *out) {
    const samples *tested = &b->cv.tested;
    size_t from = b->cv.starts[first];
    *out = (outcomes){&b->format, b->cv.starts[end] - from, b->actual + from,
                      outputs + from * output_width(&b->format),
                      .weights = tested->weights ? tested->weights + from : NULL};
    if (!tested->units.restore)
        return OK;
    double *restored = TRY_COPY(cx, keep, double, out->outputs, out->count);
    tested->units.restore(tested->units.transform, restored, out->count);
    out->outputs = restored;
    return OK;
}

typedef struct {
    blend *blend;
    size_t folds, size, rounds;
    double *sum; /* of the outputs chosen so far */
    size_t *picks, cost;
    double *losses; /* with each candidate added */
} selection;

/* The first pick is always allowed, so that there is a model. */
static bool may_add(const selection *s, size_t index) {
    const candidate *c = &s->blend->candidates[index];
    return c->fitted >= s->folds &&
           (s->rounds == 0 || s->picks[index] || s->cost + c->row_cost <= s->blend->most_row_cost);
}

static status try_adding(ctx *cx, void *argument, size_t index) {
    const selection *s = argument;
    const blend *b = s->blend;
    s->losses[index] = INFINITY;
    if (!may_add(s, index))
        return OK;
    SCRATCH(tmp, cx);
    double *mean = TRY_RAW(cx, tmp, double, s->size), share = 1 / (double)(s->rounds + 1), score;
    const double *outputs = b->candidates[index].outputs;
    for (size_t i = 0; i < s->size; i++)
        mean[i] = (s->sum[i] + outputs[i]) * share;
    outcomes o;
    TRY(blend_outcomes(cx, b, mean, 0, s->folds, tmp, &o));
    TRY(scorer_compute(cx, &o, b->scoring, &score));
    s->losses[index] = isnan(score)
                           ? DBL_MAX
                           : fmin(metric_specs[b->scoring.metric].lower_is_better ? score : -score, DBL_MAX);
    return OK;
}

/* The candidate with the least loss, among those within the cost if there are any. */
static size_t best_addition(const selection *s) {
    const blend *b = s->blend;
    size_t best = 0;
    for (size_t i = 1; i < b->count; i++) {
        bool fits = b->candidates[i].row_cost <= b->most_row_cost,
             best_fits = b->candidates[best].row_cost <= b->most_row_cost;
        bool better = s->losses[i] < s->losses[best];
        if (isfinite(s->losses[i]) && (fits == best_fits || isinf(s->losses[best]) ? better : fits))
            best = i;
    }
    return best;
}

static void keep_mean(const selection *s) {
    blend *b = s->blend;
    for (size_t i = 0; i < b->count; i++)
        b->candidates[i].weight = (double)s->picks[i] / (double)s->rounds;
    for (size_t i = 0; i < s->size; i++)
        b->blended[i] = s->sum[i] / (double)s->rounds;
}

status blend_select(ctx *cx, blend *b, size_t folds) {
    SCRATCH(tmp, cx);
    selection s = {b, folds, b->cv.starts[folds] * output_width(&b->format)};
    s.sum = TRY_NEW(cx, tmp, double, s.size);
    s.picks = TRY_NEW(cx, tmp, size_t, b->count);
    s.losses = TRY_RAW(cx, tmp, double, b->count);
    for (double least = INFINITY; s.rounds < ROUNDS;) {
        TRY(parallel_for(cx, b->count, try_adding, &s));
        for (size_t i = 0; s.rounds == 0 && i < b->count; i++)
            b->candidates[i].loss = s.losses[i];
        size_t best = best_addition(&s);
        if (isinf(s.losses[best])) { /* every candidate failed */
            cx->error = *candidate_error(b, b->candidates);
            return cx->error.code;
        }
        s.cost += s.picks[best]++ ? 0 : b->candidates[best].row_cost;
        s.rounds++;
        kernels()->add_scaled(s.sum, 1, b->candidates[best].outputs, s.size);
        if (s.losses[best] < least)
            keep_mean(&s);
        least = fmin(least, s.losses[best]);
    }
    return OK;
}
