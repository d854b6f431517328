/* TargetEncoder's state. */
#pragma once

#include "core/steps/level_means.h"

typedef struct {
    size_t count;
    level_table *tables; /* one for each column, and then the pairs */
    size_t means;        /* for each level */
    bool counts, keeps_columns;
    labels classes;
} target_encoder;
