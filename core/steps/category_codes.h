#pragma once

#include "core/model/steps/step.h"

/* The state. Each code is a level, and one more level stands for every other number. */
typedef struct {
    size_t count;
    const double *codes; /* whole and ascending */
} category_codes;

typedef struct {
    const category_codes *given; /* not a parameter: an imported model's codes, for each of the columns */
} category_codes_params;

extern const step category_codes_step;

/* Makes the state from values with no gaps, which it overwrites. */
status category_codes_gather(ctx *, double *values, size_t count, arena *keep, category_codes *out);

/* `value` is not a gap. */
uint32_t category_codes_level(const category_codes *, double value);
