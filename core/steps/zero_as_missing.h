#pragma once

#include "core/model/steps/step.h"

/* Up to this size a number counts as zero. It is LightGBM's kZeroThreshold, a float. */
#define LARGEST_ZERO ((double)1e-35F)

extern const step zero_as_missing_step;
