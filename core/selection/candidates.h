/* The blend that a request with no estimator trains, unless its effort is "quick". */
#pragma once

#include "core/pipeline/training.h"

/* Sets "estimator", "params" and "steps" in `request`, from the shape of the training rows alone. */
status candidates_write_request(ctx *, const training *, bool best, cJSON *request);
