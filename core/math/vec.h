/* Vectors of doubles at the width being compiled. Only for NAME.simd.c files; see simd.h. */
#pragma once

#include <sleef.h>

#include "core/math/simd.h"

#ifndef VEC_BYTES
#define VEC_BYTES 16
#endif

#if VEC_BYTES > 16
#include <immintrin.h>
#endif

#define SIMD_TABLE(type, name) const type PASTE(name##_, VEC_BYTES)

typedef double vec __attribute__((vector_size(VEC_BYTES), aligned(8), may_alias));
typedef int64_t vec_mask __attribute__((vector_size(VEC_BYTES), aligned(8), may_alias));
typedef float floats __attribute__((vector_size(VEC_BYTES), aligned(4), may_alias));
enum { LANES = VEC_BYTES / sizeof(double), FLOAT_LANES = VEC_BYTES / sizeof(float) };

#if VEC_BYTES == 64
#define SLEEF(name) Sleef_##name##d8_u10avx512f
#define SLEEF_FLOATS(name) Sleef_##name##f16_u10avx512f
#elif VEC_BYTES == 32
#define SLEEF(name) Sleef_##name##d4_u10avx2
#define SLEEF_FLOATS(name) Sleef_##name##f8_u10avx2
#else
#define SLEEF(name) Sleef_##name##d2_u10
#define SLEEF_FLOATS(name) Sleef_##name##f4_u10
#endif

static inline vec vec_all(double value) {
    return value - (vec){0};
}

static inline vec vec_load(const double *at) {
    return *(const vec *)at;
}

static inline void vec_store(double *at, vec value) {
    *(vec *)at = value;
}

/* Up to LANES values; lanes past `count` are `padding`. */
static inline vec vec_load_some(const double *at, size_t count, double padding) {
    if (count >= LANES)
        return vec_load(at);
    vec value = vec_all(padding);
    for (size_t lane = 0; lane < count; lane++)
        value[lane] = at[lane];
    return value;
}

static inline void vec_store_some(double *at, size_t count, vec value) {
    if (count >= LANES) {
        vec_store(at, value);
        return;
    }
    for (size_t lane = 0; lane < count; lane++)
        at[lane] = value[lane];
}

static inline vec vec_select(vec_mask condition, vec yes, vec no) {
    return (vec)((condition & (vec_mask)yes) | (~condition & (vec_mask)no));
}

/* Lanes `first`, `first` + 2 and so on, of `a` and then `b`. `first` is the constant 0 or 1. */
#if VEC_BYTES == 64
#define vec_every_other(a, b, first)                                                                         \
    __builtin_shufflevector(a, b, first, (first) + 2, (first) + 4, (first) + 6, (first) + 8, (first) + 10,   \
                            (first) + 12, (first) + 14)
#elif VEC_BYTES == 32
#define vec_every_other(a, b, first)                                                                         \
    __builtin_shufflevector(a, b, first, (first) + 2, (first) + 4, (first) + 6)
#else
#define vec_every_other(a, b, first) __builtin_shufflevector(a, b, first, (first) + 2)
#endif

static inline bool vec_any(vec_mask condition) {
#if VEC_BYTES == 64
    return _mm512_test_epi64_mask((__m512i)condition, (__m512i)condition);
#elif VEC_BYTES == 32
    return _mm256_movemask_pd((__m256d)condition);
#else
    return condition[0] | condition[1];
#endif
}

/* Both give `b` where `a` is NaN. Compilers do not find the one instruction that does this. */
static inline vec vec_min(vec a, vec b) {
#if VEC_BYTES == 64
    return _mm512_min_pd(a, b);
#elif VEC_BYTES == 32
    return _mm256_min_pd(a, b);
#else
    return vec_select(a < b, a, b);
#endif
}

static inline vec vec_max(vec a, vec b) {
#if VEC_BYTES == 64
    return _mm512_max_pd(a, b);
#elif VEC_BYTES == 32
    return _mm256_max_pd(a, b);
#else
    return vec_select(a > b, a, b);
#endif
}

static inline vec vec_abs(vec a) {
    return (vec)((vec_mask)a & INT64_MAX);
}

static inline double vec_sum(vec a) {
    double sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += a[lane];
    return sum;
}

static inline vec vec_exp(vec a) {
    return SLEEF(exp)(a);
}

static inline floats floats_exp(floats a) {
    return SLEEF_FLOATS(exp)(a);
}

static inline vec vec_log(vec a) {
    return SLEEF(log)(a);
}

static inline vec vec_log1p(vec a) {
    return SLEEF(log1p)(a);
}
