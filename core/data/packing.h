/* Doubles stored as small integers wherever that loses nothing: levels, counts, and prices or
 * measurements with a few decimals. Every bit comes back, but for a NaN's payload. */
#pragma once

#include "core/base/archive.h"
#include "core/math/simd.h"

/* Saves `values`, or loads into them. */
status archive_packed(archive *, double *values, size_t count);

/* The two lowest integers of a width stand for NaN and -0, and the rest for integer / scale. */
typedef struct {
    /* Writes 32-bit integers. Gives the bytes that each needs: 1 to 4, or 8 if some value does not fit. */
    size_t (*pack)(const double *values, size_t count, double scale, int32_t *out);
    void (*narrow)(const int32_t *integers, size_t count, size_t width, char *out);
    void (*unpack)(const char *packed, size_t count, size_t width, double scale, double *out);
} packing_table;

SIMD_DECLARE(packing_table, packing)
