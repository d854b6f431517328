#include "core/math/simd.h"

const char *const simd_level_names[] = {"baseline", "avx2", "avx512", NULL};

simd_level simd_in_use;

simd_level simd_supported(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return SIMD_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
    return avx512 ? SIMD_AVX512 : SIMD_AVX2;
#else
    return SIMD_BASELINE;
#endif
}

__attribute__((constructor)) static void choose_level(void) {
    simd_in_use = simd_supported();
}
