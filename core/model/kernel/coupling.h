/* From the decision values of pairs of classes to each class's probability. */
#pragma once

#include "core/base/common.h"

/* No pair is taken to be surer than this, which keeps the joined system regular. */
static const double LEAST_CHANCE = 1e-7;

/* The first class of a pair has probability 1 / (1 + exp(a * decision + b)). */
typedef struct {
    double a, b;
} sigmoid;

/* The class probabilities that agree best with each pair's. `scratch` holds classes x (classes + 1). */
void couple_probabilities(const sigmoid *, const double *decisions, size_t classes, double *scratch,
                          double *out);
