/* The interval comes from random halves (Hartigan, "Using subsample values as typical values", 1969). Each
 * draw keeps every group with probability one half, and scores both models on what it kept. The differences
 * of such halves vary as those of whole new samples would, so their quantiles bound the true difference.
 *
 * For a metric that is a mean over rows, asking whether the interval holds 0 is the sign-flip permutation
 * test, which keeps its level exactly however few the groups are; the bootstrap does not. The interval is
 * then widened to cover Student's too, which steadies it where the draws are few. */
#include "core/monitor/paired_difference.h"

#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/math/distributions.h"
#include "core/math/sort.h"
#include "core/metrics/outcomes_pick.h"

/* More groups than this are pooled at random, which costs little precision and bounds the work of a draw. */
enum { MOST_UNITS = 4096 };

/* A metric that is not a mean scores every draw's rows, so large tables get fewer draws. */
enum { MOST_DRAWS = 1999, ROWS_OVER_ALL_DRAWS = 20000000 };

/* The rows, in order of the unit that they are resampled with. */
typedef struct {
    size_t count;
    size_t *starts; /* of each unit, and then the end */
    outcomes sides[2];
    scorer scoring;
    double *weights, *totals; /* for a mean: each unit's weight, and that times its difference */
    uint64_t seed;
    double *draws;
} resampling;

static bool is_mean_over_rows(metric m) {
    static const metric means[] = {METRIC_MSE,
                                   METRIC_MAE,
                                   METRIC_MAPE,
                                   METRIC_MSLE,
                                   METRIC_ACCURACY,
                                   METRIC_LOG_LOSS,
                                   METRIC_BRIER,
                                   METRIC_TOP_K_ACCURACY,
                                   METRIC_PINBALL,
                                   METRIC_POISSON_DEVIANCE,
                                   METRIC_GAMMA_DEVIANCE,
                                   METRIC_TWEEDIE_DEVIANCE};
    for (size_t i = 0; i < COUNT_OF(means); i++)
        if (m == means[i])
            return true;
    return false;
}

static status order_by_unit(ctx *cx, const paired_outcomes *p, arena *keep, resampling *r) {
    SCRATCH(tmp, cx);
    size_t rows = p->sides[0].count, groups = p->groups ? p->group_count : rows;
    r->count = MIN(groups, MOST_UNITS);
    uint32_t *unit_of = TRY_RAW(cx, tmp, uint32_t, groups), *order = TRY_RAW(cx, tmp, uint32_t, rows);
    for (size_t g = 0; g < groups; g++)
        unit_of[g] = (uint32_t)(g % MOST_UNITS);
    rng mixer = rng_stream(r->seed, UINT64_MAX);
    rng_shuffle(&mixer, unit_of, groups);
    r->starts = TRY_NEW(cx, keep, size_t, r->count + 2);
    for (size_t i = 0; i < rows; i++)
        r->starts[unit_of[p->groups ? p->groups[i] : i] + 2]++;
    for (size_t u = 2; u < r->count + 2; u++)
        r->starts[u] += r->starts[u - 1];
    for (uint32_t i = 0; i < rows; i++)
        order[r->starts[unit_of[p->groups ? p->groups[i] : i] + 1]++] = i;
    for (size_t side = 0; side < 2; side++)
        TRY(outcomes_pick(cx, &p->sides[side], (row_set){.index = order, .count = rows}, keep,
                          &r->sides[side]));
    return OK;
}

static status difference_on(ctx *cx, const resampling *r, row_set rows, double *difference, double *weight) {
    double scores[2];
    for (size_t side = 0; side < 2; side++) {
        SCRATCH(tmp, cx);
        outcomes picked;
        TRY(outcomes_pick(cx, &r->sides[side], rows, tmp, &picked));
        TRY(scorer_compute(cx, &picked, r->scoring, &scores[side]));
        *weight = outcomes_total_weight(&picked);
    }
    *difference = scores[0] - scores[1];
    return OK;
}

static status score_unit(ctx *cx, void *argument, size_t u) {
    const resampling *r = argument;
    row_set rows = {.first = r->starts[u], .count = r->starts[u + 1] - r->starts[u]};
    TRY(difference_on(cx, r, rows, &r->totals[u], &r->weights[u]));
    r->totals[u] *= r->weights[u];
    return OK;
}

static status draw_from_means(ctx *cx, void *argument, size_t draw) {
    const resampling *r = argument;
    rng coin = rng_stream(r->seed, draw);
    double total = 0, weight = 0;
    for (size_t u = 0; u < r->count; u++) {
        double kept = (double)(int64_t)(rng_next(&coin) >> 63);
        total += kept * r->totals[u];
        weight += kept * r->weights[u];
    }
    r->draws[draw] = weight > 0 ? total / weight : NAN;
    return OK;
}

static status draw_from_rows(ctx *cx, void *argument, size_t draw) {
    const resampling *r = argument;
    SCRATCH(tmp, cx);
    rng coin = rng_stream(r->seed, draw);
    uint32_t *kept = TRY_RAW(cx, tmp, uint32_t, r->starts[r->count]);
    size_t count = 0;
    for (size_t u = 0; u < r->count; u++)
        if (rng_next(&coin) >> 63)
            for (size_t i = r->starts[u]; i < r->starts[u + 1]; i++)
                kept[count++] = (uint32_t)i;
    return difference_on(cx, r, (row_set){.index = kept, .count = count}, &r->draws[draw], &(double){0});
}

/* A draw whose score is undefined, such as one with no rows, counts as beyond both ends. */
static status bound(ctx *cx, const resampling *r, size_t draws, double tail, paired_difference *out) {
    size_t defined = drop_missing(r->draws, draws), beyond = (size_t)(tail * (double)(draws + 1) + 1e-9);
    if (draws - defined >= beyond)
        return OK;
    size_t rank = beyond - (draws - defined);
    TRY(sort_reals(cx, r->draws, NULL, defined));
    double variance = 0;
    for (size_t i = 0; i < defined; i++)
        variance += pow(r->draws[i] - out->mean, 2) / (double)defined;
    double margin = t_critical(2 * tail, (double)MIN(r->count - 1, defined)) * sqrt(variance);
    out->low = fmin(r->draws[rank - 1], out->mean - margin);
    out->high = fmax(r->draws[defined - rank], out->mean + margin);
    return OK;
}

status paired_difference_compute(ctx *cx, const paired_outcomes *p, scorer scoring, double confidence,
                                 uint64_t seed, paired_difference *out) {
    SCRATCH(tmp, cx);
    for (size_t side = 0; side < 2; side++)
        TRY(scorer_compute(cx, &p->sides[side], scoring, &out->scores[side]));
    out->mean = out->scores[0] - out->scores[1];
    out->low = out->high = NAN;
    if (!isfinite(out->mean))
        return OK;
    resampling r = {.scoring = scoring, .seed = seed};
    TRY(order_by_unit(cx, p, tmp, &r));
    bool is_mean = is_mean_over_rows(scoring.metric);
    double tail = (1 - confidence) / 2;
    size_t draws = is_mean ? MOST_DRAWS : MIN(MOST_DRAWS / 2, ROWS_OVER_ALL_DRAWS / p->sides[0].count);
    draws = MAX(draws, (size_t)ceil(2 / tail)); /* enough for two in each tail */
    r.draws = TRY_RAW(cx, tmp, double, draws);
    if (is_mean) {
        r.weights = TRY_RAW(cx, tmp, double, r.count);
        r.totals = TRY_RAW(cx, tmp, double, r.count);
        TRY(parallel_for(cx, r.count, score_unit, &r));
    }
    TRY(parallel_steps(cx, draws, is_mean ? draw_from_means : draw_from_rows, &r));
    return r.count > 1 ? bound(cx, &r, draws, tail, out) : OK;
}

int paired_difference_winner(const paired_difference *d, metric m) {
    /* Scores that differ only by rounding, as two fits of one convex problem may, are equal. */
    double noise = 1e-9 * fmax(fabs(d->scores[0]), fabs(d->scores[1]));
    if (!(d->low > noise || d->high < -noise))
        return -1;
    return (d->low > 0) == metric_specs[m].lower_is_better;
}
