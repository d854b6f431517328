/* SelectKBest's state. */
#pragma once

#include "core/steps/feature_scores.h"
#include "core/steps/step.h"

typedef struct {
    feature_scores scores;
    uint32_t *places; /* for each score: its position among those selected, or NOT_FOUND */
    size_t selected;
} selection;
