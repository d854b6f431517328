#include "core/metrics/conformal.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/math/sort.h"

/* Larger values make a band's quantile steadier, and the bands fewer. */
enum { ROWS_IN_A_BAND = 400, LEAST_ROWS_OUTSIDE = 15 };

/* No usual size is below this share of the mean, so a region without errors divides by no zero. */
static const double LEAST_SIZE_SHARE = 1e-3;

/* Keeps rounding from moving a rank up by one, or a bound inside a value that equals it. */
static const double ROUNDING = 1e-9;

double conformal_rows_needed(double level) {
    return fmax(ceil(level / (1 - level) * (1 - ROUNDING)), 1);
}

/* Cuts ascending values into at most `wanted` runs of about equal length, never between equal values. */
static size_t cut_into_runs(const double *values, size_t count, size_t wanted, size_t *ends) {
    size_t runs = 0, length = divide_up(count, wanted);
    for (size_t end = 0; end < count; ends[runs++] = end) {
        end = MIN(end + length, count);
        while (end < count && values[end] == values[end - 1])
            end++;
        if (count - end < length / 2)
            end = count;
    }
    return runs;
}

static double mean_between(const double *values, size_t first, size_t end) {
    double mean = 0;
    for (size_t i = first; i < end; i++)
        mean += values[i] / (double)(end - first);
    return mean;
}

/* Past the outer knots the size never shrinks. It grows as it did from the middle knot, which is steadier
 * than from the neighbouring one. */
static double usual_size(const conformal *c, double prediction) {
    const double *at = c->knot_predictions, *sizes = c->knot_sizes;
    size_t last = c->knot_count - 1, above = count_below(at, c->knot_count, prediction);
    bool outside = above == 0 || above > last;
    size_t from = above ? above - 1 : 0, to = !outside ? above : above ? last / 2 : (last + 1) / 2;
    double change =
        at[to] == at[from] ? 0 : (sizes[to] - sizes[from]) * ((prediction - at[from]) / (at[to] - at[from]));
    return fmax(sizes[from] + (outside ? fmax(change, 0) : change), c->least_size);
}

/* A new row has no say in the usual size, so a large residual is not allowed to raise its own. */
static void score_run(conformal *c, size_t knot, const double *predicted, const double *sizes, size_t first,
                      size_t end) {
    double mean = c->knot_sizes[knot], others = fmax((double)(end - first - 1), 1);
    for (size_t i = first; i < end; i++) {
        c->knot_sizes[knot] = mean - fmax(sizes[i] - mean, 0) / others;
        c->scores[i] = fmin(sizes[i] / usual_size(c, predicted[i]), DBL_MAX);
    }
    c->knot_sizes[knot] = mean;
}

static void score_rows(conformal *c, const double *predicted, const double *sizes) {
    /* Both the knots and the rows at each grow with the root of the rows. */
    size_t ends[MAX_SIZE_KNOTS], wanted = clamp_size((size_t)sqrt((double)c->count) / 3, 1, MAX_SIZE_KNOTS);
    c->knot_count = cut_into_runs(predicted, c->count, wanted, ends);
    c->least_size = fmax(LEAST_SIZE_SHARE * mean_between(sizes, 0, c->count), DBL_MIN);
    for (size_t k = 0, first = 0; k < c->knot_count; first = ends[k++]) {
        c->knot_predictions[k] = predicted[(first + ends[k]) / 2];
        c->knot_sizes[k] = mean_between(sizes, first, ends[k]);
    }
    for (size_t k = 0, first = 0; k < c->knot_count; first = ends[k++])
        score_run(c, k, predicted, sizes, first, ends[k]);
}

status conformal_fit(ctx *cx, double *predicted, const double *actual, size_t count, conformal *c) {
    SCRATCH(tmp, cx);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, count);
    double *sizes = TRY_RAW(cx, tmp, double, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    TRY(sort_reals(cx, predicted, order, count));
    for (size_t i = 0; i < count; i++)
        sizes[i] = fmin(fabs(actual[order[i]] - predicted[i]), DBL_MAX);
    c->count = count;
    score_rows(c, predicted, sizes);
    memcpy(c->band_scores, c->scores, count * sizeof(double));
    c->band_count =
        cut_into_runs(predicted, count, clamp_size(count / ROWS_IN_A_BAND, 1, MAX_BANDS), c->band_ends);
    for (size_t b = 0, first = 0; b < c->band_count; first = c->band_ends[b++]) {
        c->band_tops[b] = predicted[c->band_ends[b] - 1];
        TRY(sort_reals(cx, c->band_scores + first, NULL, c->band_ends[b] - first));
    }
    return sort_reals(cx, c->scores, NULL, count);
}

/* A new row's score is at most the one of this rank, from 1, with a chance of at least `level`. */
static size_t rank_for(double level, size_t count) {
    return clamp_size((size_t)ceil((double)(count + 1) * level * (1 - ROUNDING)), 1, count);
}

/* Where too few of the band's own scores would lie outside, all the scores decide. The band's still set a
 * floor, so that a higher level never gives a narrower interval. */
static double band_quantile(const conformal *c, size_t band, double level) {
    size_t first = band ? c->band_ends[band - 1] : 0, count = c->band_ends[band] - first;
    size_t rank = rank_for(level, count), highest = count - MIN(count, LEAST_ROWS_OUTSIDE);
    double own = highest ? c->band_scores[first + MIN(rank, highest) - 1] : 0;
    return rank <= highest ? own : fmax(own, c->scores[rank_for(level, c->count) - 1]);
}

void conformal_widen(const conformal *c, double level, double *lower, double *upper, size_t count) {
    double quantiles[MAX_BANDS] = {0};
    for (size_t b = 0; b < c->band_count; b++)
        quantiles[b] = band_quantile(c, b, level) * (1 + ROUNDING);
    for (size_t i = 0; i < count; i++) {
        double reach =
            quantiles[count_below(c->band_tops, c->band_count - 1, lower[i])] * usual_size(c, lower[i]);
        lower[i] -= reach;
        upper[i] += reach;
    }
}
