#pragma once

#include "core/io/source.h"

static inline bool is_zip(span bytes) {
    return span_starts(bytes, "PK\3\4");
}

/* Fills in a source whose `options` are set, from the sheet that they name or else the first with data. */
status xlsx_open(ctx *, span bytes, arena *keep, row_source *);
