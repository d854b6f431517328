/* Little-endian numbers at any address. */
#pragma once

#include <math.h>
#include <string.h>

#include "core/base/common.h"

#define LOAD(type, at)                                                                                       \
    ({                                                                                                       \
        type loaded_;                                                                                        \
        memcpy(&loaded_, at, sizeof loaded_);                                                                \
        loaded_;                                                                                             \
    })

/* IEEE 754's 16-bit format: a sign, 5 bits of exponent and 10 of fraction. */
static inline double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                 : ldexp(exponent ? fraction + 1024 : fraction, MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}
