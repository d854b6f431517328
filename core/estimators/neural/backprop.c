#include "core/estimators/neural/backprop.h"

#include <cblas.h>

#include "core/base/pool.h"
#include "core/estimators/neural/loops.h"
#include "core/math/kernels.h"

/* Keeps an exponential finite in single precision. */
static const float LARGEST_EXPONENT = 80;

/* A batch is shared between threads in parts of at least this many rows and products. Smaller ones would
 * spend more on fetching the weights from another core than they save. */
enum { PART_ROWS = 96, PART_PRODUCTS = 1 << 20, MOST_PARTS = 8 };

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

/* One batch on its way through the network. */
typedef struct {
    const training_network *network;
    const dense_rows *batch;
    batch_options options;
    size_t parts;
    uint32_t dropout_seeds[MAX_LAYERS];
    double losses[MOST_PARTS];
} batch_pass;

static void forward(const batch_pass *p, size_t first, size_t rows) {
    const training_network *n = p->network;
    const float *in = p->batch->x + first * p->batch->width;
    for (size_t i = 0; i < n->count; i++) {
        const training_layer *l = &n->layers[i];
        activation a = i + 1 < n->count ? n->activation : ACTIVATION_IDENTITY;
        float *out = l->outputs + first * l->units;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)rows, (int)l->units, (int)l->inputs, 1,
                    in, (int)l->inputs, n->parameters + l->weights_at, (int)l->units, 0, out, (int)l->units);
        neural_loops()->add_biases(out, n->parameters + l->biases_at, rows, l->units, a == ACTIVATION_RELU);
        if (a == ACTIVATION_TANH || a == ACTIVATION_LOGISTIC)
            neural_loops()->squash(out, rows * l->units, a == ACTIVATION_TANH);
        if (a == ACTIVATION_RELU && p->options.dropout > 0)
            neural_loops()->drop(out, rows * l->units, p->options.dropout,
                                 p->dropout_seeds[i] + (uint32_t)(first * l->units));
        in = out;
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

static double output_loss(const batch_pass *p, size_t first, size_t rows) {
    const training_network *n = p->network;
    const training_layer *last = &n->layers[n->count - 1];
    const float *y = p->batch->y;
    double total = 0;
    for (size_t i = first, units = last->units; i < first + rows; i++) {
        float weight = p->batch->weights[i] * p->options.scale, *slopes = last->deltas + i * units;
        total += weight * (units > 1 ? softmax_loss(last->outputs + i * units, units, (size_t)y[i], slopes)
                                     : single_loss(n->link, last->outputs[i], y[i], slopes));
        for (size_t k = 0; k < units; k++)
            slopes[k] *= weight;
    }
    return total;
}

static void backward(const batch_pass *p, size_t first, size_t rows) {
    const training_network *n = p->network;
    for (const training_layer *l = n->layers + n->count - 1; l > n->layers; l--) {
        int inputs = (int)l->inputs, units = (int)l->units;
        float *deltas = l[-1].deltas + first * l->inputs, *outputs = l[-1].outputs + first * l->inputs;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, inputs, units, 1,
                    l->deltas + first * l->units, units, n->parameters + l->weights_at, units, 0, deltas,
                    inputs);
        if (n->activation == ACTIVATION_RELU)
            neural_loops()->through_relu(deltas, outputs, rows * l->inputs, 1 / (1 - p->options.dropout));
        else if (n->activation != ACTIVATION_IDENTITY)
            neural_loops()->through_squash(deltas, outputs, rows * l->inputs,
                                           n->activation == ACTIVATION_TANH);
    }
}

/* Takes one part of the rows up through the layers, and their deltas back down. */
static status pass_rows(ctx *cx, void *argument, size_t part) {
    batch_pass *p = argument;
    size_t first = part * p->batch->count / p->parts, rows = (part + 1) * p->batch->count / p->parts - first;
    forward(p, first, rows);
    p->losses[part] = output_loss(p, first, rows);
    if (p->options.differentiate)
        backward(p, first, rows);
    return OK;
}

static void finish_gradient(const batch_pass *p, size_t first, size_t count) {
    if (!p->options.update)
        return;
    p->options.update(p->options.argument, first, count);
    memset(p->network->gradient + first, 0, count * sizeof *p->network->gradient);
}

/* Sums the gradient over all the rows, for one part of each layer's inputs. */
static status sum_gradient(ctx *cx, void *argument, size_t part) {
    const batch_pass *p = argument;
    const training_network *n = p->network;
    const float *in = p->batch->x;
    for (const training_layer *l = n->layers; l < n->layers + n->count; in = l++->outputs) {
        size_t first = part * l->inputs / p->parts, inputs = (part + 1) * l->inputs / p->parts - first;
        size_t at = l->weights_at + first * l->units;
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)inputs, (int)l->units, (int)p->batch->count,
                    1, in + first, (int)l->inputs, l->deltas, (int)l->units, 1, n->gradient + at,
                    (int)l->units);
        finish_gradient(p, at, inputs * l->units);
        if (part > 0)
            continue;
        neural_loops()->add_rows(n->gradient + l->biases_at, l->deltas, p->batch->count, l->units);
        finish_gradient(p, l->biases_at, l->units);
    }
    return OK;
}

status pass_batch(ctx *cx, training_network *n, const dense_rows *batch, batch_options options,
                  double *loss) {
    size_t parts = MIN(batch->count / PART_ROWS, batch->count * n->weight_count / PART_PRODUCTS);
    batch_pass p = {n, batch, options, parts < 2 ? 1 : MIN(parts - parts % 2, MOST_PARTS)};
    for (size_t i = 0; options.random && options.dropout > 0 && i + 1 < n->count; i++)
        p.dropout_seeds[i] = (uint32_t)rng_next(options.random);
    TRY(parallel_for(cx, p.parts, pass_rows, &p));
    for (size_t part = 0; part < p.parts; part++)
        *loss += p.losses[part];
    return options.differentiate ? parallel_for(cx, p.parts, sum_gradient, &p) : OK;
}

status mean_loss(ctx *cx, training_network *n, const dense_rows *rows, bool differentiate, double *loss) {
    *loss = 0;
    if (differentiate)
        memset(n->gradient, 0, n->parameter_count * sizeof *n->gradient);
    for (size_t first = 0; first < rows->count; first += n->batch_rows) {
        dense_rows batch = {MIN(n->batch_rows, rows->count - first), rows->width,
                            rows->x + first * rows->width, rows->y + first, rows->weights + first};
        TRY(pass_batch(cx, n, &batch, (batch_options){1 / (float)rows->count, differentiate}, loss));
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
