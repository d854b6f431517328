/* The words of a LightGBM model's categories. */
#pragma once

#include "core/interchange/booster.h"

/* Gives the features their words, from the JSON that follows "pandas_categorical:", which may be empty.
 * `largest_codes` has a number for each feature that LightGBM took as a category, and NaN for the others. */
status lightgbm_read_words(ctx *, span json, const double *largest_codes, arena *keep, booster *);
