/* What the rows at the top of a CSV file look like: names that are numbers, and rows under the header that
 * are not yet data. Each is judged against the rows below it. */
#pragma once

#include "core/io/csv/csv_head.h"

/* How many of row i's cells name their columns by a series: years, or pandas' 0, 1, 2. It is 0 unless every
 * value in the row belongs to the series. */
size_t count_series_names(const csv_head *, size_t i);

typedef enum {
    SUBHEADER_NONE,
    SUBHEADER_UNITS,  /* kg, (EUR) */
    SUBHEADER_LABELS, /* a survey's questions, choices or import ids */
} subheader_kind;

/* How many rows from i on continue the header above them, and what they are. */
size_t count_subheaders(const csv_head *, size_t i, subheader_kind *);

/* Whether row i, though mostly blank, is the upper row of a header: each of its names spans the blanks to its
 * right, and the next row tells those columns apart. */
bool is_spanning_header(const csv_head *, size_t i);

/* Rewrites the names that span several columns as "Question - Choice". */
status join_spanning_names(ctx *, const head_row *lower, span *names, size_t count, arena *keep);
