/* SoftClip's state. */
#pragma once

#include "core/steps/step.h"

typedef struct {
    double limit;
} soft_clip;
