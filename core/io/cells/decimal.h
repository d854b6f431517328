/* The quick way to read the numbers that fill most files: a sign, digits and a decimal mark. It stands in
 * front of from_chars because, without it, an upload of ten-digit numbers takes 36% longer. */
#pragma once

#include "core/base/text/number.h"
#include "core/io/cells/bytes.h"

enum { NOT_PLAIN = -1, SHORT_DECIMAL = 15 };

/* The number that sixteen digit values spell. Each step joins neighbouring lanes:
 *     1 2 3 4 5 6 7 8 ...  ->  12 34 56 78 ...  ->  1234 5678 ...  ->  12345678 ... */
static inline int64_t digits_value(bytes16 digits) {
    typedef uint16_t pairs __attribute__((vector_size(16)));
    pairs twos = (pairs)digits * (10 << 8 | 1) >> 8;
#ifdef __SSE2__
    __m128i fours = _mm_madd_epi16((__m128i)twos, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    int64_t both = _mm_cvtsi128_si64(eights);
    return (both & UINT32_MAX) * 100000000 + (both >> 32);
#else
    typedef uint32_t quads __attribute__((vector_size(16)));
    quads fours = (quads)twos * (100 << 16 | 1) >> 16;
    return (int64_t)(fours[0] * 10000 + fours[1]) * 100000000 + (fours[2] * 10000 + fours[3]);
#endif
}

/* All ones in the last `count` lanes. */
static inline bytes16 last_lanes(size_t count) {
    static const int8_t ramp[32] = {[16 ... 31] = -1};
    return bytes_load((const char *)ramp + count);
}

/* The last `size` characters before `end` as digit values, with zeros in front. Only `within` is touched. */
static inline bytes16 load_digits(const char *end, size_t size, span within) {
    char copy[16];
    uintptr_t offset = (uintptr_t)end - (uintptr_t)within.data;
    if (__builtin_expect(offset < 16 || offset > within.size, 0)) {
        memset(copy, 0, sizeof copy);
        memcpy(copy + 16 - size, end - size, size);
        end = copy + 16;
    }
    return (bytes_load(end - 16) ^ '0') & last_lanes(size);
}

static inline unsigned non_digits(bytes16 digits) {
    typedef uint8_t unsigned16 __attribute__((vector_size(16)));
    return bytes_mask((bytes16)((unsigned16)digits > 9));
}

/* What decimal_read falls back on: up to 19 significant digits with a mark, and perhaps an exponent. */
int decimal_read_long(span text, char mark, span within, double *value);

/* Gives the number of decimals, or NOT_PLAIN for any other text, a padded number such as 007 included.
 * Text that lies in `within` is read faster. A short number's digits and its power of ten are both exact
 * doubles, so one division rounds correctly (Clinger, 1990). */
static inline __attribute__((always_inline)) int decimal_read(span text, char mark, span within,
                                                              double *value) {
    static const double powers[2][16] = {
        {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14},
        {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13, -1e14}};
    if (!text.size)
        return NOT_PLAIN;
    size_t negative = text.data[0] == '-', size = text.size - negative;
    if (size - 1 >= SHORT_DECIMAL)
        return size ? decimal_read_long(text, mark, within, value) : NOT_PLAIN;
    const char *end = text.data + text.size;
    bytes16 digits = load_digits(end, size, within);
    unsigned others = non_digits(digits);
    size_t decimals = 0, before = size;
    if (others) {
        decimals = 15 - (size_t)__builtin_ctz(others);
        before = size - decimals - 1;
        if ((others & (others - 1)) || *(end - decimals - 1) != mark || !decimals)
            return NOT_PLAIN;
        /* The digits before the mark move up over it:  0 1 2 . 3 4  ->  0 0 1 2 3 4 */
        bytes16 after = last_lanes(decimals);
        bytes16 shifted = __builtin_shufflevector(digits, (bytes16){0}, 16, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
                                                  11, 12, 13, 14);
        digits = (digits & after) | (shifted & ~after);
    }
    if (before > 1 && *(end - size) == '0')
        return NOT_PLAIN;
    *value = (double)digits_value(digits) / powers[negative][decimals];
    return (int)decimals;
}
