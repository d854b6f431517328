#include "core/estimators/boosting/loss.h"

#include <float.h>

#include "core/estimators/boosting/row_passes.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"

status loss_residual_quantile(ctx *cx, const boosting_loss *l, row_set positions, double *out) {
    const samples *s = l->samples;
    SCRATCH(tmp, cx);
    size_t count = positions.count, at = 0;
    double *residuals = TRY_RAW(cx, tmp, double, count), total = 0;
    uint32_t *rows = TRY_RAW(cx, tmp, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)row_at(positions, i);
        residuals[i] = s->y[rows[i]] - l->raw[rows[i]];
        total += sample_weight(s, rows[i]);
    }
    if (!s->weights) {
        *out = quantile_of(residuals, count, l->quantile);
        return OK;
    }
    TRY(sort_reals(cx, residuals, rows, count));
    for (double reached = s->weights[rows[0]]; at + 1 < count && reached < l->quantile * total;)
        reached += s->weights[rows[++at]];
    *out = residuals[at];
    return OK;
}

static void class_baseline(const boosting_loss *l, size_t rows, double *out) {
    const samples *s = l->samples;
    double logs[MAX_CLASSES] = {0}, total = 0, mean = 0;
    for (size_t i = 0; i < rows; i++) {
        logs[(size_t)s->y[i]] += sample_weight(s, i);
        total += sample_weight(s, i);
    }
    for (size_t k = 0; k < s->classes; k++) {
        logs[k] = log(MAX(logs[k] / total, DBL_EPSILON));
        mean += logs[k] / (double)s->classes;
    }
    for (size_t k = 0; k < l->scores; k++)
        out[k] = s->classes == 2 ? logs[1] - logs[0] : logs[k] - mean;
}

status loss_baseline(ctx *cx, boosting_loss *l, size_t rows, double *out) {
    const samples *s = l->samples;
    if (l->kind == LOSS_LOG) {
        class_baseline(l, rows, out);
        return OK;
    }
    if (loss_is_pinball(l->kind)) {
        TRY(loss_residual_quantile(cx, l, rows_all(rows), out));
        /* Otherwise a target that is mostly zeros would give every row one gradient, and no tree a split. */
        l->exact_is_over = *out <= kernels()->summarize(s->y, NULL, rows).min;
        return OK;
    }
    double total = 0, sum = 0, least = kernels()->summarize(s->y, NULL, s->x.rows.count).min;
    for (size_t i = 0; i < rows; i++) {
        total += sample_weight(s, i);
        sum += sample_weight(s, i) * (s->y[i] - least);
    }
    double mean = least + sum / total;
    if (l->kind == LOSS_POISSON && (least < 0 || mean <= 0))
        return fail_at(cx, "params.loss",
                       "The \"poisson\" loss needs targets of 0 or more, not all 0, and the least is %s.",
                       NUMBER_TEXT(least));
    if (l->kind == LOSS_GAMMA && least <= 0)
        return fail_at(cx, "params.loss", "The \"gamma\" loss needs targets above 0, and the least is %s.",
                       NUMBER_TEXT(least));
    *out = loss_has_log_link(l->kind) ? log(mean) : mean;
    return OK;
}

status loss_refresh(ctx *cx, const boosting_loss *l, size_t first, size_t count) {
    SCRATCH(tmp, cx);
    size_t rows = l->samples->x.rows.count;
    double *block = TRY_RAW(cx, tmp, double, l->scores * count);
    for (size_t k = 0; k < l->scores; k++)
        memcpy(block + k * count, l->raw + k * rows + first, count * sizeof *block);
    softmax_in_place(block, count, l->scores);
    for (size_t k = 0; k < l->scores; k++)
        memcpy(l->probabilities + k * rows + first, block + k * count, count * sizeof *block);
    return OK;
}

/* Keeps an exponential finite. */
static const double LARGEST_EXPONENT = 700;

static void exp_of(const double *raw, double sign, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = MIN(sign * raw[i], LARGEST_EXPONENT);
    kernels()->exp(out, count);
}

static void log_loss_derivatives(const boosting_loss *l, size_t score, size_t first, size_t count,
                                 double *gradients, double *hessians) {
    bool binary = l->scores == 1;
    const double *given = binary ? l->raw : l->probabilities + score * l->samples->x.rows.count;
    row_passes()->log_loss_derivatives(given + first, binary, l->samples->y + first,
                                       binary ? 1 : (double)score, count, gradients, hessians);
}

static void number_derivatives(const boosting_loss *l, size_t first, size_t count, double *gradients,
                               double *hessians) {
    const double *y = l->samples->y + first, *raw = l->raw + first;
    double slope = l->kind == LOSS_ABSOLUTE ? 2 : 1;
    if (loss_has_log_link(l->kind))
        exp_of(raw, l->kind == LOSS_POISSON ? 1 : -1, count, hessians);
    for (size_t i = 0; i < count; i++) {
        if (l->kind == LOSS_POISSON) {
            gradients[i] = hessians[i] - y[i];
        } else if (l->kind == LOSS_GAMMA) {
            hessians[i] *= y[i];
            gradients[i] = 1 - hessians[i];
        } else {
            hessians[i] = 1;
            bool over = l->exact_is_over ? raw[i] >= y[i] : raw[i] > y[i];
            gradients[i] = slope * (over - l->quantile);
        }
    }
}

void loss_derivatives(const boosting_loss *l, size_t score, size_t first, size_t count, double *gradients,
                      double *hessians) {
    if (l->kind == LOSS_LOG)
        log_loss_derivatives(l, score, first, count, gradients, hessians);
    else if (l->kind == LOSS_SQUARED)
        row_passes()->squared_loss_derivatives(l->raw + first, l->samples->y + first, count, gradients,
                                               hessians);
    else
        number_derivatives(l, first, count, gradients, hessians);
    if (l->samples->weights) {
        kernels()->multiply(gradients, gradients, l->samples->weights + first, count);
        kernels()->multiply(hessians, hessians, l->samples->weights + first, count);
    }
}

static void log_losses(const boosting_loss *l, size_t first, size_t count, double *out) {
    const double *y = l->samples->y + first, *raw = l->raw + first;
    if (l->scores == 1) {
        for (size_t i = 0; i < count; i++)
            out[i] = MIN((1 - 2 * y[i]) * raw[i], LARGEST_EXPONENT);
        kernels()->exp(out, count);
    }
    for (size_t i = 0; i < count; i++)
        out[i] =
            l->scores == 1
                ? 1 + out[i]
                : 1 / MAX(l->probabilities[(size_t)y[i] * l->samples->x.rows.count + first + i], DBL_MIN);
    kernels()->log(out, count);
}

static void number_losses(const boosting_loss *l, size_t first, size_t count, double *out) {
    const double *y = l->samples->y + first, *raw = l->raw + first;
    if (loss_has_log_link(l->kind))
        exp_of(raw, l->kind == LOSS_POISSON ? 1 : -1, count, out);
    for (size_t i = 0; i < count; i++) {
        double residual = y[i] - raw[i];
        out[i] = l->kind == LOSS_SQUARED    ? residual * residual / 2
                 : l->kind == LOSS_ABSOLUTE ? fabs(residual)
                 : l->kind == LOSS_POISSON  ? out[i] - y[i] * raw[i]
                 : l->kind == LOSS_GAMMA    ? raw[i] + y[i] * out[i]
                                            : residual * (l->quantile - (residual < 0));
    }
}

double loss_total(const boosting_loss *l, size_t first, size_t count) {
    double losses[LOSS_BLOCK];
    if (l->kind == LOSS_LOG)
        log_losses(l, first, count, losses);
    else
        number_losses(l, first, count, losses);
    const double *weights = l->samples->weights;
    return weights ? kernels()->dot(losses, weights + first, count)
                   : kernels()->summarize(losses, NULL, count).sum;
}
