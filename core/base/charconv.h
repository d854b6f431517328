/* C linkage for <charconv> and Dragonbox, which are exact and several times faster than libc. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the end of the number at `first`, or null if there is none or it is out of range. */
const char *charconv_read(const char *first, const char *last, double *value);

/* digits * 10^exponent */
typedef struct {
    unsigned long long digits;
    int exponent;
} decimal_form;

/* The fewest digits that read back as the size of `value`, which must be finite and not 0. */
decimal_form charconv_shortest(double value);

/* Returns the end of the text. */
char *charconv_write_whole(char *first, char *last, long long value);

#ifdef __cplusplus
}
#endif
