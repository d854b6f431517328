/* Cut's state. */
#pragma once

#include "core/data/bins.h"
#include "core/steps/step.h"

typedef struct {
    bins bins;
    bool include_lowest;
    dictionary levels;        /* in the bins' order */
    const uint32_t *level_of; /* for each bin */
    const char *into;         /* "" to replace the source */
} cutter;
