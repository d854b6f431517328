#include "core/data/packing.h"

#include <math.h>

#include "core/math/vec.h"

enum { INT24_MAX = (1 << 23) - 1, INT24_MIN = -INT24_MAX - 1 };

typedef int16_t loose_int16 __attribute__((aligned(1), may_alias));
typedef int32_t loose_int32 __attribute__((aligned(1), may_alias));

static size_t pack(const double *values, size_t count, double scale, int32_t *out) {
    const double limit = INT32_MAX - 2;
    int32_t largest = 0, inexact = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i], scaled = value * scale + copysign(0.5, value);
        int32_t whole = (int32_t)(fabs(scaled) < limit ? scaled : 0);
        bool missing = value != value, minus_zero = (value == 0) & (scaled < 0);
        inexact |= (whole / scale != value) & !missing;
        int32_t size = whole < 0 ? -whole : whole;
        largest = MAX(largest, size);
        out[i] = missing ? INT32_MIN : minus_zero ? INT32_MIN + 1 : whole;
    }
    return inexact ? 8 : largest < INT8_MAX ? 1 : largest < INT16_MAX ? 2 : largest < INT24_MAX ? 3 : 4;
}

static inline int32_t to_width(int32_t integer, int32_t lowest) {
    return integer <= INT32_MIN + 1 ? lowest + (integer & 1) : integer;
}

static void narrow(const int32_t *integers, size_t count, size_t width, char *out) {
    if (width == 4)
        memcpy(out, integers, count * width);
    for (size_t i = 0; width == 3 && i < count; i++)
        ((loose_int16 *)out)[i] = (int16_t)integers[i];
    for (size_t i = 0; width == 3 && i < count; i++)
        ((int8_t *)out)[2 * count + i] = (int8_t)(to_width(integers[i], INT24_MIN) >> 16);
    for (size_t i = 0; width == 2 && i < count; i++)
        ((loose_int16 *)out)[i] = (int16_t)to_width(integers[i], INT16_MIN);
    for (size_t i = 0; width == 1 && i < count; i++)
        ((int8_t *)out)[i] = (int8_t)to_width(integers[i], INT8_MIN);
}

static inline double from_width(double integer, double lowest, double scale) {
    double value = integer / scale;
    return integer > lowest + 1 ? value : integer == lowest ? NAN : -0.0;
}

static void unpack(const char *packed, size_t count, size_t width, double scale, double *out) {
    for (size_t i = 0; width == 4 && i < count; i++)
        out[i] = from_width(((const loose_int32 *)packed)[i], INT32_MIN, scale);
    for (size_t i = 0; width == 3 && i < count; i++) {
        int32_t low = (uint16_t)((const loose_int16 *)packed)[i],
                high = ((const int8_t *)packed)[2 * count + i] * (1 << 16);
        out[i] = from_width(high + low, INT24_MIN, scale);
    }
    for (size_t i = 0; width == 2 && i < count; i++)
        out[i] = from_width(((const loose_int16 *)packed)[i], INT16_MIN, scale);
    for (size_t i = 0; width == 1 && i < count; i++)
        out[i] = from_width(((const int8_t *)packed)[i], INT8_MIN, scale);
}

SIMD_TABLE(packing_table, packing) = {.pack = pack, .narrow = narrow, .unpack = unpack};
