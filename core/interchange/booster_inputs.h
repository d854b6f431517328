/* The input columns of an imported booster, and the steps that make them what its trees split on. */
#pragma once

#include "core/interchange/booster.h"
#include "core/steps/category_codes.h"

/* How a feature's category codes become the levels that the forest tests. */
typedef struct {
    size_t levels;               /* 0 for a number */
    const uint32_t *word_levels; /* for each code, of a category that is sent by its words */
    category_codes numbers;      /* of one that is sent as numbers */
} category_coding;

/* NOT_FOUND for a code that has no word. */
static inline uint32_t level_of_code(const category_coding *c, uint32_t code) {
    if (!c->word_levels)
        return category_codes_level(&c->numbers, code);
    return code < c->levels ? c->word_levels[code] : NOT_FOUND;
}

/* Checks each split's feature, and sets the pipeline's inputs and steps, given its predictor's tags. Fills in
 * a coding, in `tmp`, for each feature. */
status booster_make_inputs(ctx *, const booster *, arena *tmp, arena *keep, category_coding *codings,
                           pipeline *out);
