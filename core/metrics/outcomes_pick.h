#pragma once

#include "core/metrics/outcomes.h"

/* A copy of the outcomes at these positions. They must have `outputs`. */
status outcomes_pick(ctx *, const outcomes *, row_set positions, arena *keep, outcomes *out);
