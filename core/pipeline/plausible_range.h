/* How far past training's range an ordinary new value may fall. Beyond that, wrong units or a placeholder
 * such as -999 are likelier than a new record. */
#pragma once

#include "core/pipeline/inputs.h"

typedef struct {
    double low, high; /* NaN if training had no value */
} value_bounds;

value_bounds plausible_range(column_type, input_range trained);

static inline bool range_holds(value_bounds bounds, double value) {
    return !(value < bounds.low || value > bounds.high);
}
