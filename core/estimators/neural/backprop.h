/* A network while it is trained, in single precision: its loss, and the gradient by backpropagation
 * (Rumelhart, Hinton and Williams, 1986). */
#pragma once

#include "core/base/random.h"
#include "core/learn/estimator.h"
#include "core/model/network.h"

/* Rows written out in full. */
typedef struct {
    size_t count, width;
    float *x, *y;
    float *weights; /* their mean is 1 */
} dense_rows;

/* A regressor learns (y - centre) / unit. */
typedef struct {
    double centre, unit;
} target_scale;

status dense_rows_make(ctx *, const samples *, target_scale, arena *keep, dense_rows *out);

/* All the parameters are one array: every layer's weights, and then every layer's biases. */
typedef struct {
    size_t inputs, units;
    size_t weights_at, biases_at;
    float *outputs, *deltas; /* for a batch */
} training_layer;

typedef struct {
    size_t count;
    training_layer layers[MAX_LAYERS + 1];
    activation activation;
    link_function link;
    size_t weight_count, parameter_count, batch_rows;
    float *parameters, *gradient;
} training_network;

/* Given `count`, `activation`, `link`, `batch_rows` and each layer's `units`, makes the rest, and draws the
 * parameters as Glorot and Bengio (2010) do. */
status training_network_start(ctx *, training_network *, size_t inputs, rng *, arena *keep);

typedef struct {
    float scale; /* of the loss */
    bool differentiate;
    float dropout; /* the share of hidden units that each row goes without */
    rng *random;   /* for dropout */
    /* Optional: steps a run of weights, or of biases, as soon as their gradient is complete. The gradient is
     * then zeroed. Calls may be concurrent. */
    void (*update)(const void *argument, size_t first, size_t count);
    const void *argument;
} batch_options;

/* Adds the weighted loss of a batch to `loss` and, with `differentiate`, its gradient to the network's. */
status pass_batch(ctx *, training_network *, const dense_rows *batch, batch_options, double *loss);

/* The mean weighted loss of any number of rows. With `differentiate`, its gradient replaces the network's. */
status mean_loss(ctx *, training_network *, const dense_rows *, bool differentiate, double *loss);

status training_network_export(ctx *, const training_network *, target_scale, arena *keep, network *out);
