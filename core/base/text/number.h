/* Numbers as text. Every double reads back exactly. */
#pragma once

#include <math.h>

#include "core/base/memory/buffer.h"
#include "core/base/text/charconv.h"

enum { NUMBER_TEXT_SIZE = 32 };

/* Up to here a double holds every integer. */
#define LARGEST_EXACT_WHOLE 9007199254740992.0

static inline bool number_is_whole(double value) {
    return fabs(value) <= LARGEST_EXACT_WHOLE && value == (double)(long long)value;
}

/* True if the whole of `text` is one finite number. */
static inline bool number_read(span text, double *value) {
    const char *end = text.data + text.size;
    return text.size && charconv_read(text.data, end, value) == end && isfinite(*value);
}

/* Writes at most NUMBER_TEXT_SIZE - 1 bytes and no NUL; returns the end. 100000 is not "1e+05", and a
 * number too large to be exact has an exponent, so that it is not read back as an id. */
static inline char *number_write(char *out, double value) {
    char *last = out + NUMBER_TEXT_SIZE - 1;
    if (fabs(value) > LARGEST_EXACT_WHOLE)
        return charconv_write_scientific(out, last, value);
    return number_is_whole(value) ? charconv_write_whole(out, last, (long long)value)
                                  : charconv_write(out, last, value);
}

static inline void buffer_number(buffer *b, double value) {
    char *room = buffer_room(b, NUMBER_TEXT_SIZE);
    if (room)
        b->size += (size_t)(number_write(room, value) - room);
}

static inline const char *number_string(char out[static NUMBER_TEXT_SIZE], double value) {
    *number_write(out, value) = '\0';
    return out;
}

/* The number as a C string that lasts until the end of the enclosing block. */
#define NUMBER_TEXT(value) number_string((char[NUMBER_TEXT_SIZE]){0}, value)
