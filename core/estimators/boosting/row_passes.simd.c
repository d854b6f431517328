#include "core/estimators/boosting/row_passes.h"

#include <math.h>

#include "core/math/vec.h"

static void log_loss_derivatives(const double *given, bool are_log_odds, const double *y, double label,
                                 size_t count, double *gradients, double *hessians) {
    for (size_t i = 0; i < count; i += LANES) {
        vec chance = vec_load_some(given + i, count - i, 0);
        if (are_log_odds)
            chance = 1 / (1 + vec_exp(-chance));
        vec outcome = vec_select(vec_load_some(y + i, count - i, 0) == label, vec_all(1), vec_all(0));
        vec_store_some(gradients + i, count - i, chance - outcome);
        vec_store_some(hessians + i, count - i, chance * (1 - chance));
    }
}

static void squared_loss_derivatives(const double *restrict raw, const double *restrict y, size_t count,
                                     double *restrict gradients, double *restrict hessians) {
    for (size_t i = 0; i < count; i++) {
        gradients[i] = raw[i] - y[i];
        hessians[i] = 1;
    }
}

static derivative_totals total_derivatives(const double *gradients, const double *hessians, size_t count) {
    vec sizes = {0}, weights = {0}, squares = {0};
    for (size_t i = 0; i < count; i += LANES) {
        vec gradient = vec_load_some(gradients + i, count - i, 0);
        sizes += vec_abs(gradient);
        squares += gradient * gradient;
        weights += vec_load_some(hessians + i, count - i, 0);
    }
    return (derivative_totals){vec_sum(sizes), vec_sum(weights), vec_sum(squares)};
}

static gradient_sums fix_derivatives(const double *restrict gradients, const double *restrict hessians,
                                     size_t count, fixed_point units, gradient_sums *out) {
    double hessian_scale = ldexp(units.hessian_scale, -(int)units.count_bits);
    int64_t *restrict words = (int64_t *)out, gradient = 0, hessian = 0;
    for (size_t i = 0; i < count; i++) {
        gradient += words[2 * i + GRADIENT] = (int64_t)(gradients[i] * units.gradient_scale);
        hessian += words[2 * i + HESSIAN] =
            (int64_t)(hessians[i] * hessian_scale + 0.5) << units.count_bits | 1;
    }
    return (gradient_sums){gradient, hessian};
}

/* Reading every side first lets the scattered loads overlap. */
static void read_sides(const uint32_t *rows, size_t count, const binned_column *c, const uint8_t *goes_right,
                       uint8_t *sides) {
    const uint8_t *bytes = c->bytes;
    const uint32_t *cells = c->cells;
    if (bytes)
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            sides[i] = goes_right[bytes[rows[i]]];
    else
        for (size_t i = 0; i < count; i++)
            sides[i] = goes_right[cells[rows[i]]];
}

static size_t divide_rows(const uint32_t *rows, size_t count, const binned_column *c,
                          const uint8_t *goes_right, uint32_t *left, uint32_t *right) {
    uint8_t sides[MOST_DIVIDED_ROWS];
    read_sides(rows, count, c, goes_right, sides);
    size_t i = 0, rights = 0;
#if VEC_BYTES == 64
    /* No more rows have gone to a side than have been read, so a whole vector fits. */
    for (; i + 16 <= count; i += 16) {
        __m512i some = _mm512_loadu_si512(rows + i);
        __m128i flags = _mm_loadu_si128((const __m128i *)(sides + i));
        __mmask16 to_right = _mm_test_epi8_mask(flags, flags);
        _mm512_storeu_si512(left + i - rights, _mm512_maskz_compress_epi32((__mmask16)~to_right, some));
        _mm512_storeu_si512(right + rights, _mm512_maskz_compress_epi32(to_right, some));
        rights += (size_t)__builtin_popcount(to_right);
    }
#endif
    for (; i < count; i++) {
        left[i - rights] = right[rights] = rows[i];
        rights += sides[i];
    }
    return count - rights;
}

SIMD_TABLE(row_pass_table, row_passes) = {
    .log_loss_derivatives = log_loss_derivatives,
    .squared_loss_derivatives = squared_loss_derivatives,
    .total_derivatives = total_derivatives,
    .fix_derivatives = fix_derivatives,
    .divide_rows = divide_rows,
};
