#pragma once

#include "core/base/ctx.h"
#include "core/base/text/text.h"

/* Puts distinct, NUL-terminated `texts` in code point order, and writes where each one went to `places`. */
status text_order(ctx *, span *texts, size_t count, uint32_t *places);
