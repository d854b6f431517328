/* The network form: a multilayer perceptron. Each layer is activation(x . weights + biases), and the last has
 * the link in place of the activation. */
#pragma once

#include "core/model/outputs.h"
#include "core/model/predictor.h"

enum { MAX_LAYERS = 32, MAX_LAYER_UNITS = 100000 };

/* Stored, so the order is fixed. */
typedef enum { ACTIVATION_RELU, ACTIVATION_TANH, ACTIVATION_LOGISTIC, ACTIVATION_IDENTITY } activation;

typedef struct {
    size_t inputs, units;
    double *weights; /* inputs x units, row by row */
    double *biases;
} layer;

typedef struct {
    size_t classes, count;
    layer *layers; /* the last has score_count(classes) units */
    activation activation;
    link_function link;
} network;

extern const model_form network_form;

/* NULL if it has another form. */
static inline const network *network_of(const predictor *p) {
    return p->form == &network_form ? p->model : NULL;
}
