/* Sixteen bytes compared at once. The baseline instruction set is enough here: finding where cells end
 * takes a small share of the time, and wider vectors would cost a dispatch for each use. */
#pragma once

#include <string.h>

#include "core/base/common.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef int8_t bytes16 __attribute__((vector_size(16), aligned(1), may_alias));

static inline bytes16 bytes_load(const char *at) {
    return *(const bytes16 *)at;
}

/* One bit for each lane of a comparison's result, the first lane lowest. */
static inline unsigned bytes_mask(bytes16 matches) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)matches);
#else
    const uint64_t top_bits = 0x8080808080808080U, gather = 0x0002040810204081U;
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    return (unsigned)((halves[0] & top_bits) * gather >> 56 | (halves[1] & top_bits) * gather >> 56 << 8);
#endif
}
