#pragma once

#include "core/data/rows.h"
#include "core/data/table.h"

/* One text cell, quoted if it must be. Text that a spreadsheet would run as a formula gets a
 * leading apostrophe; a plain number such as -1.5 does not. */
void csv_write_text(buffer *, span text);

/* Each writes one line, which an upload reads back as it was. */
void csv_write_header(buffer *, const table *);
void csv_write_row(buffer *, const table *, size_t row);

/* Writes the last of `rows`. If a reader might take it for totals, its cells are quoted to mark it as data.
 */
void csv_write_last_row(buffer *, const table *, row_set rows);
