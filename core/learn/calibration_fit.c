/* Platt's sigmoid; isotonic regression by pooling adjacent violators (Zadrozny and Elkan, 2002); and
 * temperature scaling, which minimises the log loss over one power (Guo and others, 2017). */
#include "core/learn/calibration_fit.h"

#include "core/learn/platt.h"
#include "core/math/minimise.h"
#include "core/math/sort.h"

typedef struct {
    const samples *samples;
    const double *outputs;
    calibration trial;
    double *calibrated;
} problem;

static status fit_sigmoid(ctx *cx, const problem *p, size_t label, sigmoid *out) {
    const samples *s = p->samples;
    SCRATCH(tmp, cx);
    size_t rows = s->x.rows.count, inside = 0;
    double *scores = TRY_RAW(cx, tmp, double, rows), *weights = TRY_RAW(cx, tmp, double, rows);
    for (size_t i = 0, outside = rows; i < rows; i++) {
        size_t at = s->y[i] == (double)label ? inside++ : --outside;
        scores[at] = p->outputs[i * s->classes + label];
        weights[at] = sample_weight(s, i);
    }
    *out = sigmoid_fit(scores, weights, inside, rows);
    return OK;
}

/* Neighbouring scores that share one chance. */
typedef struct {
    double lowest, highest, weight, hits;
} pool_of_rows;

static size_t pool_violators(const samples *s, size_t label, const double *scores, const uint32_t *order,
                             pool_of_rows *pools) {
    size_t count = 0;
    for (size_t i = 0, rows = s->x.rows.count; i < rows;) {
        pool_of_rows next = {scores[i], scores[i]};
        for (; i < rows && scores[i] == next.highest; i++) {
            next.weight += sample_weight(s, order[i]);
            next.hits += sample_weight(s, order[i]) * (s->y[order[i]] == (double)label);
        }
        for (; count && pools[count - 1].hits * next.weight >= next.hits * pools[count - 1].weight; count--) {
            const pool_of_rows *last = &pools[count - 1];
            next = (pool_of_rows){last->lowest, next.highest, last->weight + next.weight,
                                  last->hits + next.hits};
        }
        pools[count++] = next;
    }
    return count;
}

static status fit_curve(ctx *cx, const problem *p, size_t label, arena *keep, monotone_curve *out) {
    SCRATCH(tmp, cx);
    size_t rows = p->samples->x.rows.count;
    double *scores = TRY_RAW(cx, tmp, double, rows);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, rows);
    pool_of_rows *pools = TRY_RAW(cx, tmp, pool_of_rows, rows);
    for (uint32_t i = 0; i < rows; i++) {
        scores[i] = p->outputs[i * p->samples->classes + label];
        order[i] = i;
    }
    TRY(sort_reals(cx, scores, order, rows));
    size_t count = pool_violators(p->samples, label, scores, order, pools);
    double *x = TRY_RAW(cx, keep, double, 2 * count), *y = TRY_RAW(cx, keep, double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        x[2 * i] = pools[i].lowest;
        x[2 * i + 1] = pools[i].highest;
        y[2 * i] = y[2 * i + 1] = pools[i].hits / pools[i].weight;
    }
    *out = (monotone_curve){2 * count, x, y};
    return OK;
}

static status loss_at_power(ctx *cx, void *argument, double log_power, double *loss) {
    problem *p = argument;
    const samples *s = p->samples;
    size_t rows = s->x.rows.count;
    p->trial.power = exp(log_power);
    calibration_apply(&p->trial, memcpy(p->calibrated, p->outputs, rows * s->classes * sizeof(double)), rows,
                      s->classes);
    *loss = 0;
    for (size_t i = 0; i < rows; i++)
        *loss -= sample_weight(s, i) * log(p->calibrated[i * s->classes + (size_t)s->y[i]] + 1e-300);
    return ctx_poll(cx);
}

/* Where the rows can be told apart perfectly the best power is infinite, so it is bounded. Probabilities are
 * already on a known scale, and scores may be on any. */
static status fit_temperature(ctx *cx, problem *p, double *power) {
    SCRATCH(tmp, cx);
    double reach = p->trial.of_probabilities ? log(4) : 10;
    p->calibrated = TRY_RAW(cx, tmp, double, p->samples->x.rows.count * p->samples->classes);
    TRY(minimise_scalar(cx, loss_at_power, p, (search_range){-10, reach, .step = 0.2, .tolerance = 1e-3},
                        power));
    *power = exp(*power);
    return OK;
}

status calibration_fit(ctx *cx, const samples *s, const double *outputs, arena *keep, calibration *out) {
    problem p = {s, outputs, *out};
    if (out->method == CALIBRATE_TEMPERATURE)
        return fit_temperature(cx, &p, &out->power);
    size_t count = score_count(s->classes);
    out->sigmoids = TRY_NEW(cx, keep, sigmoid, count);
    out->curves = TRY_NEW(cx, keep, monotone_curve, count);
    for (size_t k = 0; k < count; k++) {
        size_t label = s->classes == 2 ? 1 : k;
        TRY(ctx_poll(cx));
        TRY(out->method == CALIBRATE_SIGMOID ? fit_sigmoid(cx, &p, label, &out->sigmoids[k])
                                             : fit_curve(cx, &p, label, keep, &out->curves[k]));
    }
    return OK;
}
