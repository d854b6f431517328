/* Rows that sum up a table and are no part of it, known by their label or by their arithmetic. */
#pragma once

#include "core/data/rows.h"
#include "core/io/csv/csv_head.h"

enum { LONGEST_FOOTER = 12 }; /* in lines */

static inline span without_colon(span label) {
    return (span){label.data, label.size - (label.size && label.data[label.size - 1] == ':')};
}

bool is_totals_label(span);

/* Looks at a table that was read from a CSV file. Sets `last_is_totals` if its last row should be left out,
 * and warns of rows that are only suspect. */
void totals_review(ctx *, const row_source *, const table *, bool *last_is_totals);

/* Whether a reader might leave out the end of `rows`, which are not none. It errs towards yes. */
bool may_end_in_totals(const table *, row_set rows);
