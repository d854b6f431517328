#pragma once

#include "core/io/source.h"

/* By its first bytes. The fifth starts a page header or a footer, which no CSV file has. */
static inline bool is_parquet(span bytes) {
    return span_starts(bytes, "PAR1") && bytes.size > 4 &&
           ((uint8_t)bytes.data[4] == 0x15 || !bytes.data[4] ||
            span_is(span_from(bytes, bytes.size - 4), "PAR1"));
}

/* Fills in a source whose `options` are set, with typed columns that live in `keep`. With `wanted`, it has
 * only the columns of those names. */
status parquet_open(ctx *, span bytes, const dictionary *wanted, arena *keep, row_source *);
