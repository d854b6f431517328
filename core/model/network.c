#include "core/model/network.h"

#include <cblas.h>

#include "core/math/kernels.h"

enum {
    FEW_ROWS = 4,           /* with fewer, setting up a matrix product costs more than it saves */
    BLOCK_VALUES = 1 << 15, /* of the widest layer's outputs at a time, so that they stay in cache */
};

static void multiply(const layer *l, const double *in, size_t rows, double *out) {
    for (size_t i = 0; i < rows; i++)
        memcpy(out + i * l->units, l->biases, l->units * sizeof *out);
    if (rows >= FEW_ROWS) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)rows, (int)l->units, (int)l->inputs, 1,
                    in, (int)l->inputs, l->weights, (int)l->units, 1, out, (int)l->units);
        return;
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < l->inputs; j++)
            if (in[i * l->inputs + j] != 0)
                kernels()->add_scaled(out + i * l->units, in[i * l->inputs + j], l->weights + j * l->units,
                                      l->units);
}

static void activate(activation a, double *values, size_t count) {
    for (size_t i = 0; a == ACTIVATION_RELU && i < count; i++)
        values[i] = (values[i] + fabs(values[i])) / 2; /* no branch to mispredict */
    if (a != ACTIVATION_TANH && a != ACTIVATION_LOGISTIC)
        return;
    double slope = a == ACTIVATION_TANH ? 2 : 1; /* tanh(x) = 2 logistic(2x) - 1 */
    for (size_t i = 0; i < count; i++)
        values[i] *= -slope;
    kernels()->exp(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = slope / (1 + values[i]) - (slope - 1);
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const network *n = model;
    SCRATCH(tmp, cx);
    size_t widest = x->width, scores = score_count(n->classes);
    for (size_t l = 0; l < n->count; l++)
        widest = MAX(widest, n->layers[l].units);
    size_t block = MIN(MAX(BLOCK_VALUES / widest, 16), x->rows.count);
    double *from = TRY_RAW(cx, tmp, double, block * widest), *to = TRY_RAW(cx, tmp, double, block * widest);
    for (size_t first = 0; first < x->rows.count; first += block) {
        TRY(ctx_poll(cx));
        design part = design_slice(x, first, block);
        size_t rows = part.rows.count;
        design_fill(&part, from, x->width, 1);
        for (size_t l = 0; l < n->count; l++) {
            multiply(&n->layers[l], from, rows, to);
            SWAP(from, to);
            if (l + 1 < n->count)
                activate(n->activation, from, rows * n->layers[l].units);
        }
        for (size_t i = 0; i < rows; i++)
            for (size_t k = 0; k < scores; k++)
                to[k * rows + i] = from[i * scores + k];
        link_apply(n->link, to, rows, n->classes, out + first * MAX(n->classes, 1));
    }
    return OK;
}

static status persist(archive *ar, void *model) {
    network *n = model;
    if (ar->loading)
        n->classes = ar->classes;
    TRY(archive_whole(ar, &n->activation, ACTIVATION_IDENTITY));
    TRY(link_persist(ar, &n->link));
    TRY(archive_size(ar, &n->count, MAX_LAYERS + 1));
    TRY(archive_list(ar, &n->layers, n->count));
    size_t inputs = ar->width;
    for (size_t i = 0; i < n->count; inputs = n->layers[i++].units) {
        layer *l = &n->layers[i];
        if (ar->loading)
            l->inputs = inputs;
        TRY(archive_size(ar, &l->units, MAX_LAYER_UNITS));
        TRY(archive_require(ar, l->units > 0 && inputs > 0, "a layer"));
        TRY(archive_array(ar, &l->weights, size_product(inputs, l->units)));
        TRY(archive_array(ar, &l->biases, l->units));
    }
    return archive_require(ar, n->count > 0 && inputs == score_count(n->classes), "the last layer");
}

static size_t row_cost(const void *model) {
    enum { PRODUCTS_PER_NANOSECOND = 4 };
    const network *n = model;
    size_t products = 0;
    for (size_t l = 0; l < n->count; l++)
        products += n->layers[l].inputs * n->layers[l].units;
    return products / PRODUCTS_PER_NANOSECOND;
}

const model_form network_form = {.name = "network",
                                 .version = 1,
                                 .size = sizeof(network),
                                 .predict = predict,
                                 .persist = persist,
                                 .row_cost = row_cost};
