/* Draws rows with chances in proportion to their weights, in constant time (Walker, 1977). */
#pragma once

#include "core/base/memory/arena.h"
#include "core/base/random.h"

typedef struct {
    size_t rows;
    const double *weights; /* NULL if all are equal */
    double *own_chance;
    uint32_t *alias;
} row_sampler;

status row_sampler_make(ctx *, const double *weights, size_t rows, arena *keep, row_sampler *out);

/* Sets `counts` to how often each row comes up in `draws` draws. */
status row_sampler_draw(ctx *, const row_sampler *, size_t draws, bool replace, rng *, double *counts);
