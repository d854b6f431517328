/* LightGBM's text model, as save_model writes it. */
#pragma once

#include "core/interchange/booster.h"

static inline bool is_lightgbm(span text) {
    return span_starts(text, "tree\n") || span_starts(text, "tree\r\n");
}

/* The booster borrows from the text. */
status lightgbm_read(ctx *, span text, arena *keep, booster *out);
