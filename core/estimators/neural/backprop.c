#include "core/estimators/neural/backprop.h"

#include <cblas.h>

#include "core/estimators/neural/loops.h"
#include "core/math/kernels.h"

/* Keeps an exponential finite in single precision. */
static const float LARGEST_EXPONENT = 80;

status dense_rows_make(ctx *cx, const samples *s, target_scale scale, arena *keep, dense_rows *out) {
    enum { BLOCK_ROWS = 64 };
    SCRATCH(tmp, cx);
    size_t rows = s->x.rows.count, width = s->x.width;
    *out = (dense_rows){rows, width};
    out->x = TRY_RAW(cx, keep, float, size_product(rows, width));
    out->y = TRY_RAW(cx, keep, float, rows);
    out->weights = TRY_RAW(cx, keep, float, rows);
    double *block = TRY_RAW(cx, tmp, double, BLOCK_ROWS * width);
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        TRY(ctx_poll(cx));
        design part = design_slice(&s->x, first, BLOCK_ROWS);
        design_fill(&part, block, width, 1);
        if (kernels()->any_outside(block, part.rows.count * width, -1e30, 1e30))
            return fail(cx, E_NUMERIC,
                        "The features are too large for a network. Add a StandardScaler step.");
        for (size_t i = 0; i < part.rows.count * width; i++)
            out->x[first * width + i] = (float)block[i];
    }
    double mean_weight = s->weights ? kernels()->summarize(s->weights, NULL, rows).sum / (double)rows : 1;
    for (size_t i = 0; i < rows; i++) {
        out->y[i] = (float)fmax(fmin((s->y[i] - scale.centre) / scale.unit, 1e30), -1e30);
        out->weights[i] = (float)(sample_weight(s, i) / mean_weight);
    }
    return OK;
}

static void draw_uniform(float *values, size_t count, double bound, rng *random) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(bound * (2 * rng_uniform(random) - 1));
}

status training_network_start(ctx *cx, training_network *n, size_t inputs, rng *random, arena *keep) {
    size_t biases = 0;
    for (training_layer *l = n->layers; l < n->layers + n->count; inputs = l++->units) {
        *l = (training_layer){inputs, l->units, n->weight_count, biases};
        l->outputs = TRY_RAW(cx, keep, float, n->batch_rows * l->units);
        l->deltas = TRY_RAW(cx, keep, float, n->batch_rows * l->units);
        n->weight_count += inputs * l->units;
        biases += l->units;
    }
    n->parameter_count = n->weight_count + biases;
    if (n->parameter_count > INT32_MAX)
        return fail(cx, E_TOO_LARGE, "The network would have %zu weights. Use smaller layers.",
                    n->weight_count);
    n->parameters = TRY_RAW(cx, keep, float, n->parameter_count);
    n->gradient = TRY_NEW(cx, keep, float, n->parameter_count);
    for (training_layer *l = n->layers; l < n->layers + n->count; l++) {
        double bound =
            sqrt((n->activation == ACTIVATION_LOGISTIC ? 2.0 : 6.0) / (double)(l->inputs + l->units));
        l->biases_at += n->weight_count;
        draw_uniform(n->parameters + l->weights_at, l->inputs * l->units, bound, random);
        draw_uniform(n->parameters + l->biases_at, l->units, bound, random);
    }
    return OK;
}

static float logistic(float score) {
    return 1 / (1 + expf(fminf(-score, LARGEST_EXPONENT)));
}

static void forward(training_network *n, const dense_rows *batch, float dropout, rng *random) {
    const float *in = batch->x;
    for (training_layer *l = n->layers; l < n->layers + n->count; in = l++->outputs) {
        activation a = l + 1 < n->layers + n->count ? n->activation : ACTIVATION_IDENTITY;
        size_t values = batch->count * l->units;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)batch->count, (int)l->units,
                    (int)l->inputs, 1, in, (int)l->inputs, n->parameters + l->weights_at, (int)l->units, 0,
                    l->outputs, (int)l->units);
        neural_loops()->add_biases(l->outputs, n->parameters + l->biases_at, batch->count, l->units,
                                   a == ACTIVATION_RELU);
        for (size_t i = 0; (a == ACTIVATION_TANH || a == ACTIVATION_LOGISTIC) && i < values; i++)
            l->outputs[i] =
                a == ACTIVATION_TANH ? 2 * logistic(2 * l->outputs[i]) - 1 : logistic(l->outputs[i]);
        if (a == ACTIVATION_RELU && random && dropout > 0)
            neural_loops()->drop(l->outputs, values, dropout, (uint32_t)rng_next(random));
    }
}

/* Each gives one row's loss, and writes its slope in each score. */

static float softmax_loss(const float *scores, size_t classes, size_t label, float *slopes) {
    float largest = scores[0], total = 0;
    for (size_t k = 1; k < classes; k++)
        largest = MAX(largest, scores[k]);
    for (size_t k = 0; k < classes; k++)
        total += slopes[k] = scores[k] - largest < -LARGEST_EXPONENT / 4 ? 0 : expf(scores[k] - largest);
    for (size_t k = 0; k < classes; k++)
        slopes[k] = slopes[k] / total - (float)(k == label);
    return logf(total) + largest - scores[label];
}

static float single_loss(link_function link, float score, float y, float *slope) {
    if (link == LINK_IDENTITY) {
        *slope = score - y;
        return *slope * *slope / 2;
    }
    if (link == LINK_LOG) { /* half the Poisson deviance */
        *slope = expf(fminf(score, LARGEST_EXPONENT)) - y;
        return *slope + (y > 0 ? y * (logf(y) - score) : 0);
    }
    float odds = expf(-fminf(fabsf(score), LARGEST_EXPONENT / 4));
    *slope = (score > 0 ? 1 : odds) / (1 + odds) - y;
    return logf(1 + odds) + MAX(score, 0) - y * score;
}

static double output_loss(const training_network *n, const dense_rows *batch, float scale) {
    const training_layer *last = &n->layers[n->count - 1];
    double total = 0;
    for (size_t i = 0, units = last->units; i < batch->count; i++) {
        float weight = batch->weights[i] * scale, *slopes = last->deltas + i * units;
        total +=
            weight * (units > 1 ? softmax_loss(last->outputs + i * units, units, (size_t)batch->y[i], slopes)
                                : single_loss(n->link, last->outputs[i], batch->y[i], slopes));
        for (size_t k = 0; k < units; k++)
            slopes[k] *= weight;
    }
    return total;
}

static void through_activation(activation a, const training_layer *l, size_t rows, float dropout) {
    if (a == ACTIVATION_RELU)
        neural_loops()->through_relu(l->deltas, l->outputs, rows * l->units, 1 / (1 - dropout));
    for (size_t i = 0; (a == ACTIVATION_TANH || a == ACTIVATION_LOGISTIC) && i < rows * l->units; i++)
        l->deltas[i] *= (1 - l->outputs[i]) * (l->outputs[i] + (float)(a == ACTIVATION_TANH));
}

double backpropagate(training_network *n, const dense_rows *batch, float scale, float dropout, rng *random) {
    forward(n, batch, dropout, random);
    double loss = output_loss(n, batch, scale);
    int rows = (int)batch->count;
    for (size_t i = n->count; i-- > 0;) {
        const training_layer *l = &n->layers[i];
        int inputs = (int)l->inputs, units = (int)l->units;
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, inputs, units, rows, 1,
                    i ? l[-1].outputs : batch->x, inputs, l->deltas, units, 1, n->gradient + l->weights_at,
                    units);
        neural_loops()->add_rows(n->gradient + l->biases_at, l->deltas, batch->count, l->units);
        if (i == 0)
            break;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, inputs, units, 1, l->deltas, units,
                    n->parameters + l->weights_at, units, 0, l[-1].deltas, inputs);
        through_activation(n->activation, l - 1, batch->count, dropout);
    }
    return loss;
}

status mean_loss(ctx *cx, training_network *n, const dense_rows *rows, bool differentiate, double *loss) {
    float scale = 1 / (float)rows->count;
    *loss = 0;
    if (differentiate)
        memset(n->gradient, 0, n->parameter_count * sizeof *n->gradient);
    for (size_t first = 0; first < rows->count; first += n->batch_rows) {
        TRY(ctx_poll(cx));
        dense_rows batch = {MIN(n->batch_rows, rows->count - first), rows->width,
                            rows->x + first * rows->width, rows->y + first, rows->weights + first};
        if (!differentiate)
            forward(n, &batch, 0, NULL);
        *loss += differentiate ? backpropagate(n, &batch, scale, 0, NULL) : output_loss(n, &batch, scale);
    }
    return OK;
}

static status widen(ctx *cx, const float *values, size_t count, double scale, arena *keep, double **out) {
    *out = TRY_RAW(cx, keep, double, count);
    for (size_t i = 0; i < count; i++)
        (*out)[i] = scale * values[i];
    return OK;
}

status training_network_export(ctx *cx, const training_network *n, target_scale scale, arena *keep,
                               network *out) {
    out->count = n->count;
    out->activation = n->activation;
    out->link = n->link;
    out->layers = TRY_RAW(cx, keep, layer, n->count);
    for (size_t i = 0; i < n->count; i++) {
        const training_layer *l = &n->layers[i];
        double unit = i + 1 == n->count && n->link == LINK_IDENTITY ? scale.unit : 1;
        out->layers[i] = (layer){l->inputs, l->units};
        TRY(widen(cx, n->parameters + l->weights_at, l->inputs * l->units, unit, keep,
                  &out->layers[i].weights));
        TRY(widen(cx, n->parameters + l->biases_at, l->units, unit, keep, &out->layers[i].biases));
    }
    out->layers[n->count - 1].biases[0] += n->link == LINK_LOG ? log(scale.unit) : scale.centre;
    return OK;
}
