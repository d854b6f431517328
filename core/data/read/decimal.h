/* The quick way to read the numbers that fill most files: a sign, then up to 15 characters.
 * Eight characters are converted at a time. The digits and the power of ten are both exact doubles, so
 * one division rounds correctly (Clinger, 1990). */
#pragma once

#include "core/base/number.h"

#define EVERY_BYTE(byte) (0x0101010101010101U * (uint64_t)(byte))

enum { NOT_PLAIN = -1 };

/* 1 to 8 characters as digit values, last in the top byte, with zeros in front. */
static inline uint64_t digit_word(const char *text, size_t size) {
    uint64_t word;
    if (size >= 4) {
        uint32_t head, tail;
        memcpy(&head, text, 4);
        memcpy(&tail, text + size - 4, 4);
        word = head | (uint64_t)tail << 8 * (size - 4);
    } else {
        const uint8_t *bytes = (const uint8_t *)text;
        word = bytes[0] | (uint64_t)bytes[size / 2] << 8 * (size / 2) |
               (uint64_t)bytes[size - 1] << 8 * (size - 1);
    }
    return (word ^ EVERY_BYTE('0')) << 8 * (8 - size);
}

/* Takes `mark` out of the word and gives how many digits followed it: 0 without one, or NOT_PLAIN. */
static inline int remove_mark(uint64_t *word, char mark) {
    uint64_t others = ((*word + EVERY_BYTE(0x76)) | *word) & EVERY_BYTE(0x80);
    if (!others)
        return 0;
    int shift = __builtin_ctzll(others) - 7;
    if ((others & (others - 1)) || (char)(*word >> shift) != (mark ^ '0') || shift == 56)
        return NOT_PLAIN;
    *word = (*word & -(others << 1)) | (*word & ((others >> 7) - 1)) << 8;
    return 7 - shift / 8;
}

static inline uint64_t word_value(uint64_t word) {
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    return (uint32_t)(word * 10000 + (word >> 32));
}

/* Gives the number of decimals, or NOT_PLAIN for any other text, a padded number such as 007 included. */
static inline __attribute__((always_inline)) int decimal_read(span text, char mark, double *value) {
    static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,   1e5,   1e6,   1e7,   1e8,   1e9,  1e10,
                                    1e11, 1e12, 1e13, 1e14, 1e15,  -1,    -1e1,  -1e2,  -1e3,  -1e4, -1e5,
                                    -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13, -1e14, -1e15};
    if (!text.size)
        return NOT_PLAIN;
    size_t negative = text.data[0] == '-', size = text.size - negative;
    const char *digits = text.data + negative;
    if (size - 1 >= 15 || ((digits[0] == '0') & (size > 1) & (digits[size > 1] != mark)))
        return NOT_PLAIN;
    uint64_t low = size > 8 ? digit_word(digits + size - 8, 8) : digit_word(digits, size);
    int decimals = remove_mark(&low, mark);
    if (decimals == NOT_PLAIN)
        return NOT_PLAIN;
    uint64_t whole = word_value(low);
    if (size > 8) {
        /* A zero is put after the leading characters, so that a mark may end them. */
        uint64_t high = digit_word(digits, size - 8) >> 8;
        int earlier = remove_mark(&high, mark);
        if (earlier == NOT_PLAIN || (earlier && decimals))
            return NOT_PLAIN;
        whole += word_value(high) * (decimals ? 1000000 : 10000000);
        decimals += earlier ? earlier + 7 : 0;
    }
    *value = (double)(int64_t)whole / powers[16 * negative + (size_t)decimals];
    return decimals;
}

/* number_read, by the quick way where that applies. */
static inline bool decimal_or_number(span text, double *value) {
    return decimal_read(text, '.', value) != NOT_PLAIN || number_read(text, value);
}
