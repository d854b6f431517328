/* Rows counted in the bins of one model's drift reference. Such counts can be stored, sent and added up. */
#pragma once

#include "core/base/archive.h"

typedef struct {
    size_t rows;
    double first_at,
        last_at; /* when the first and last rows came, in seconds since 1970; if there are rows */
    size_t slots;
    uint64_t *counts; /* laid out as in drift_reference.h */
} drift_counts;

/* With no rows. */
status drift_counts_make(ctx *, size_t slots, arena *keep, drift_counts *out);

/* Notes that `rows` more came between these times. The caller adds them to `counts`. */
void drift_counts_add_rows(drift_counts *, size_t rows, double first_at, double last_at);

/* False, with nothing added, if the two differ in their number of slots. */
bool drift_counts_merge(drift_counts *into, const drift_counts *from);

/* The stored form is a sealed archive with the magic "FITDDRFT". */
status drift_counts_save(ctx *, const drift_counts *, buffer *out);
status drift_counts_load(ctx *, span bytes, arena *keep, drift_counts *out);
