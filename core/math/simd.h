/* Choosing vector code at run time.
 *
 * The Makefile compiles each NAME.simd.c once for every vector width. Such a file includes vec.h and
 * ends with `SIMD_TABLE(type, name) = {...}`. Its header says `SIMD_DECLARE(type, name)`, and callers
 * then reach the best build as `name()->function(...)`. */
#pragma once

#include "core/base/common.h"

/* The baseline is SSE2 on x86-64 and NEON on AArch64. */
typedef enum { SIMD_BASELINE, SIMD_AVX2, SIMD_AVX512 } simd_level;

/* NULL-terminated, in the order of simd_level. */
extern const char *const simd_level_names[];

/* Starts as simd_supported(). Lower it only while no other thread runs. */
extern simd_level simd_in_use;

simd_level simd_supported(void);

#ifdef __x86_64__
#define SIMD_DECLARE(type, name)                                                                             \
    extern const type name##_16, name##_32, name##_64;                                                       \
    static inline const type *name(void) {                                                                   \
        return simd_in_use == SIMD_AVX512 ? &name##_64 : simd_in_use == SIMD_AVX2 ? &name##_32 : &name##_16; \
    }
#else
#define SIMD_DECLARE(type, name)                                                                             \
    extern const type name##_16;                                                                             \
    static inline const type *name(void) {                                                                   \
        return &name##_16;                                                                                   \
    }
#endif
