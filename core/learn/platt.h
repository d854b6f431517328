/* Fitting the sigmoid that turns a decision value into a probability. */
#pragma once

#include "core/model/kernel/coupling.h"

/* The first `firsts` of the `count` rows are of the first class. */
sigmoid sigmoid_fit(const double *decisions, const double *weights, size_t firsts, size_t count);
