/* Columns that name rows rather than describe them. */
#pragma once

#include "core/data/table.h"

/* Text that is mostly distinct. */
bool identifier_is_text(const column *, size_t rows);

/* Whether column j holds distinct whole numbers, and has no name or one that says it is an identifier. */
status identifier_is_number(ctx *, const table *, size_t j, bool *out);

/* Whether the values are distinct whole numbers that fill over half of their range, whatever the name. */
status identifier_counts_rows(ctx *, const column *, size_t rows, bool *out);
