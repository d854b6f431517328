#pragma once

#include "core/base/ctx.h"
#include "core/base/text.h"

/* Writes the positions of distinct, NUL-terminated `texts` in code point order. */
status text_order(ctx *, const span *texts, size_t count, uint32_t *order);
