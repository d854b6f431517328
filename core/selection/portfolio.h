/* The recipes that fitd compares when a request names no estimator. */
#pragma once

#include "core/pipeline/training.h"

enum { MAX_PORTFOLIO = 16 };

/* However wide a table is, the comparison takes this many rows if it has them. */
enum { LEAST_SAMPLE = 2000 };

typedef struct {
    size_t count;
    const cJSON *requests[MAX_PORTFOLIO]; /* each {estimator, params, steps}; the simplest first */
    double row_cost;                      /* the values in a row, times the outputs that are learned */
} portfolio;

/* Those that suit the training's task and size. Each begins with the steps of `request`. */
status portfolio_build(ctx *, const training *, const cJSON *request, arena *keep, portfolio *out);
