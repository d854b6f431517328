/* Why a metric has no value. Such a metric is null, never 0, and its reason goes under "undefined". */
#pragma once

#include "core/base/json/json.h"

typedef enum {
    NO_SCORES,
    NO_PROBABILITIES,
    UNKNOWN_LABEL,
    NEVER_PREDICTED,
    NEVER_OCCURS,
    ONE_ACTUAL_CLASS,
    ONE_PREDICTED_CLASS,
    CONSTANT_TARGET,
    OVERFLOWED,
    OUT_OF_DOMAIN,
    NO_RATIO,
} undefined_reason;

const char *undefined_text(undefined_reason);

/* If `object[key]` is null, sets `object.undefined[key]` to the reason. */
void explain_if_null(cJSON *object, const char *key, undefined_reason);
