/* Which terms a column of texts holds, and how often. */
#pragma once

#include "core/data/table.h"
#include "core/steps/analyzer.h"

typedef struct {
    size_t texts;       /* that hold the term */
    size_t occurrences; /* in all */
} term_count;

typedef struct {
    dictionary terms; /* in code point order */
    term_count *counts;
} vocabulary;

/* A gap is a text without terms. */
static inline span text_in_row(const column *c, size_t row) {
    return c->values[row] >= 0 ? c->levels.texts[(size_t)c->values[row]] : span_of("");
}

status vocabulary_count(ctx *, const analyzer *, const column *, size_t rows, arena *keep, vocabulary *out);
