/* Rows that sum up a table and are no part of it, known by their label or by their arithmetic. */
#pragma once

#include "core/io/csv/csv_head.h"

typedef enum {
    FOOT_DATA,
    FOOT_TOTALS,  /* labelled "Total" or the like */
    FOOT_SUMMARY, /* labelled "Average" or the like, which may well be a level */
    FOOT_NOTE,    /* a sentence with nothing beside it */
} foot_kind;

/* What a row near the end of a file looks like. `label` is the cell that says so. */
foot_kind totals_classify(const head_row *, size_t *label);

bool is_totals_label(span);

/* Looks at a table that was read from a CSV file. Sets `last_is_totals` if its last row should be left out,
 * and warns of rows that are only suspect. */
void totals_review(ctx *, const row_source *, const table *, bool *last_is_totals);
