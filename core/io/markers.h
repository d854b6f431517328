/* The `na` option: cell values that mean missing. */
#pragma once

#include "core/io/cells/values.h"

enum { MAX_MARKERS = 32 };

/* A marker that is a number also matches that number however it is spelled. */
typedef struct {
    size_t count;
    span texts[MAX_MARKERS];
    double numbers[MAX_MARKERS]; /* NaN for a word */
} marker_list;

/* `na` may be NULL. The list borrows from it. */
status markers_parse(ctx *, const char *na, marker_list *out);

static inline bool markers_hold(const marker_list *markers, span text) {
    for (size_t i = 0; i < markers->count; i++)
        if (span_equal(markers->texts[i], text))
            return true;
    return false;
}

/* Makes the listed numbers NaN, and says how many there were. */
size_t markers_blank(const marker_list *, double *values, size_t count);
