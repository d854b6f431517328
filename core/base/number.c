#include "core/base/number.h"

#include <stdlib.h>

enum { MOST_DIGITS = 17 };

static const uint64_t TENS[MOST_DIGITS + 1] = {1,
                                               10,
                                               100,
                                               1000,
                                               10000,
                                               100000,
                                               1000000,
                                               10000000,
                                               100000000,
                                               1000000000,
                                               10000000000,
                                               100000000000,
                                               1000000000000,
                                               10000000000000,
                                               100000000000000,
                                               1000000000000000,
                                               10000000000000000,
                                               100000000000000000};

/* 1233 / 4096 is log10(2). */
static int count_digits(uint64_t number) {
    int at_least = (64 - __builtin_clzll(number)) * 1233 >> 12;
    return at_least + (number >= TENS[at_least]);
}

typedef int8_t characters __attribute__((vector_size(16)));

/* Each step halves every group of digits at once. */
static inline characters sixteen_digits(uint32_t first_eight, uint32_t last_eight) {
    typedef uint16_t lanes16 __attribute__((vector_size(16)));
    typedef uint32_t lanes32 __attribute__((vector_size(16)));
    typedef uint64_t lanes64 __attribute__((vector_size(16)));
    lanes16 fours = (lanes16)(lanes64){first_eight / 10000 | (uint64_t)(first_eight % 10000) << 32,
                                       last_eight / 10000 | (uint64_t)(last_eight % 10000) << 32};
    lanes16 twos = fours / 100 | (lanes16)((lanes32)(fours % 100) << 16);
    return (characters)(twos / 10 | twos % 10 << 8) | '0';
}

/* `before_point` is 0 for 0.5, and -1 for 0.05. Every store has a fixed size and there is no branch, since
 * neither length nor form can be predicted. What is written past the end stays there. */
static inline char *write_with_point(char *out, uint64_t digits, int count, int before_point) {
    const characters place = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    uint64_t padded = digits * TENS[MOST_DIGITS - count];
    uint32_t first = (uint32_t)(padded / TENS[16]), nine = (uint32_t)(padded / TENS[8]);
    characters rest = sixteen_digits(nine - first * (uint32_t)TENS[8], (uint32_t)(padded % TENS[8]));
    characters moved =
        __builtin_shufflevector(rest, (characters){0}, 16, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14);
    bool below_one = before_point < 1;
    characters stays = place < (int8_t)(before_point + below_one * 32),
               head = (rest & stays) | (moved & ~stays);
    char *start = out + (2 - before_point) * below_one;
    memset(out, '0', 8);
    *start = (char)('0' + first);
    memcpy(start + 2, &rest, sizeof rest);
    memcpy(start + 1, &head, sizeof head);
    out[MAX(before_point, 1)] = '.';
    return start + count + (!below_one & (count > before_point));
}

static char *write_exponent(char *out, int exponent) {
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    *out = '0';
    return charconv_write_whole(out + (abs(exponent) < 10), out + 3, abs(exponent));
}

char *number_write(char *out, double value) {
    if (number_is_whole(value))
        return charconv_write_whole(out, out + NUMBER_TEXT_SIZE, (long long)value);
    *out = '-';
    out += value < 0;
    if (!isfinite(value))
        return stpcpy(out, isnan(value) ? "nan" : "inf");
    decimal_form shortest = charconv_shortest(value);
    int count = count_digits(shortest.digits), before_point = count + shortest.exponent;
    bool plain =
        shortest.exponent < 0 && -before_point <= 2 + (count > 1); /* no longer than with an exponent */
    out = write_with_point(out, shortest.digits, count, plain ? before_point : 1);
    return plain ? out : write_exponent(out, before_point - 1);
}
