#include "core/metrics/errors.h"

#include <float.h>

#include "core/math/kernels.h"
#include "core/math/sort.h"

void usual_errors(const outcomes *o, const double *outputs, size_t step, double *values) {
    value_summary actual = kernels()->summarize(o->actual, NULL, o->count);
    double total = outcomes_total_weight(o), squared = 0, absolute = 0, spread = 0;
    double mean = (o->weights ? kernels()->dot(o->weights, o->actual, o->count) : actual.sum) / total;
    for (size_t i = 0; i < o->count; i++) {
        double error = outputs[i * step] - o->actual[i], deviation = o->actual[i] - mean;
        double weight = outcome_weight(o, i);
        squared += weight * error * error;
        absolute += weight * fabs(error);
        spread += weight * deviation * deviation;
    }
    values[METRIC_R2] = actual.min < actual.max && isfinite(spread) ? 1 - squared / spread : NAN;
    values[METRIC_MSE] = squared / total;
    values[METRIC_RMSE] = sqrt(squared / total);
    values[METRIC_MAE] = absolute / total;
}

/* NaN where the distribution of that power has no such target or mean. */
static double tweedie_deviance(double y, double mean, double power) {
    if (power == 0)
        return (y - mean) * (y - mean);
    if (mean <= 0 || (power >= 1 && y < 0) || (power >= 2 && y == 0))
        return NAN;
    if (power == 1)
        return 2 * ((y > 0 ? y * log(y / mean) : 0) - y + mean);
    if (power == 2)
        return 2 * (log(mean / y) + y / mean - 1);
    return 2 * (pow(fmax(y, 0), 2 - power) / ((1 - power) * (2 - power)) -
                y * pow(mean, 1 - power) / (1 - power) + pow(mean, 2 - power) / (2 - power));
}

static double row_loss(scorer s, double y, double predicted) {
    switch (s.metric) {
    case METRIC_MAPE:
        return fabs(y - predicted) / fmax(fabs(y), DBL_EPSILON);
    case METRIC_MSLE:
    case METRIC_RMSLE:
        return y > -1 && predicted > -1 ? pow(log1p(y) - log1p(predicted), 2) : NAN;
    case METRIC_PINBALL:
        return (y - predicted) * (y > predicted ? s.setting : s.setting - 1);
    case METRIC_POISSON_DEVIANCE:
        return tweedie_deviance(y, predicted, 1);
    case METRIC_GAMMA_DEVIANCE:
        return tweedie_deviance(y, predicted, 2);
    default:
        return tweedie_deviance(y, predicted, s.setting);
    }
}

static double mean_loss(const outcomes *o, const double *outputs, size_t step, scorer s) {
    double sum = 0;
    for (size_t i = 0; i < o->count; i++)
        sum += outcome_weight(o, i) * row_loss(s, o->actual[i], outputs[i * step]);
    return sum / outcomes_total_weight(o);
}

/* The value with that share of the weight below it; the mean of two, where the share falls between them.
 * `values` has one for each row, and is reordered. */
static status weighted_quantile(ctx *cx, const outcomes *o, double *values, double share, double *out) {
    SCRATCH(tmp, cx);
    uint32_t *rows = TRY_RAW(cx, tmp, uint32_t, o->count);
    for (uint32_t i = 0; i < o->count; i++)
        rows[i] = i;
    TRY(sort_reals(cx, values, rows, o->count));
    double wanted = share * outcomes_total_weight(o), below = outcome_weight(o, rows[0]);
    size_t at = 0;
    while (below < wanted && at + 1 < o->count)
        below += outcome_weight(o, rows[++at]);
    *out = below == wanted && at + 1 < o->count ? (values[at] + values[at + 1]) / 2 : values[at];
    return OK;
}

status constant_pinball(ctx *cx, const outcomes *o, double quantile, double *out) {
    SCRATCH(tmp, cx);
    double best;
    TRY(weighted_quantile(cx, o, TRY_COPY(cx, tmp, double, o->actual, o->count), quantile, &best));
    *out = mean_loss(o, &best, 0, (scorer){METRIC_PINBALL, quantile});
    return OK;
}

/* R-squared, once the mean error is taken off every prediction. */
static status explained_variance(ctx *cx, const outcomes *o, double *out) {
    SCRATCH(tmp, cx);
    double *unbiased = TRY_RAW(cx, tmp, double, o->count), bias = 0, values[METRIC_COUNT];
    for (size_t i = 0; i < o->count; i++)
        bias += outcome_weight(o, i) * (o->outputs[i] - o->actual[i]);
    bias /= outcomes_total_weight(o);
    for (size_t i = 0; i < o->count; i++)
        unbiased[i] = o->outputs[i] - bias;
    usual_errors(o, unbiased, 1, values);
    *out = values[METRIC_R2];
    return OK;
}

static status rank_errors(ctx *cx, const outcomes *o, metric m, double *out) {
    SCRATCH(tmp, cx);
    double *errors = TRY_RAW(cx, tmp, double, o->count);
    for (size_t i = 0; i < o->count; i++)
        errors[i] = fabs(o->outputs[i] - o->actual[i]);
    if (m == METRIC_MEDIAN_AE)
        return weighted_quantile(cx, o, errors, 0.5, out);
    *out = kernels()->summarize(errors, NULL, o->count).max;
    return OK;
}

status requested_error(ctx *cx, const outcomes *o, scorer s, double *out) {
    if (s.metric == METRIC_EXPLAINED_VARIANCE)
        return explained_variance(cx, o, out);
    if (s.metric == METRIC_MAX_ERROR || s.metric == METRIC_MEDIAN_AE)
        return rank_errors(cx, o, s.metric, out);
    if (s.metric == METRIC_D2_ABSOLUTE_ERROR) {
        double constant;
        TRY(constant_pinball(cx, o, 0.5, &constant));
        *out = constant > 0 ? 1 - mean_loss(o, o->outputs, 1, scorer_of(METRIC_PINBALL)) / constant : NAN;
        return OK;
    }
    double mean = mean_loss(o, o->outputs, 1, s);
    *out = s.metric == METRIC_RMSLE ? sqrt(mean) : mean;
    return OK;
}
