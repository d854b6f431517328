/* What a Parquet column's stored values mean, as numbers or as text. */
#pragma once

#include "core/io/parquet/metadata.h"

/* Values of one width lie side by side in `fixed`. Otherwise it is NULL, and each has a span. */
typedef struct {
    size_t count;
    const char *fixed;
    const span *spans;
} stored_values;

static inline span stored_value(const parquet_column *c, stored_values v, size_t i) {
    return v.fixed ? (span){v.fixed + i * c->width, c->width} : v.spans[i];
}

/* Numbers, or seconds since 1970. False if a whole number is too long for a double to hold its digits. */
bool values_to_numbers(const parquet_column *, stored_values, double *out);

enum { VALUE_TEXT_SIZE = 96 };

/* A whole number, a time of day or a UUID as it is usually written. Text is given as it is. */
span value_to_text(const parquet_column *, span value, char scratch[static VALUE_TEXT_SIZE]);
