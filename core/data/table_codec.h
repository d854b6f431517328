/* A table's stored form: a numbered run of sealed records, which are made and read in parallel.
 * Record 0 is the header. Each later one is a tile: of the values, counted down the columns and packed
 * (see packing.h), of a long list of levels, or of a sparse column. */
#pragma once

#include "core/base/archive.h"
#include "core/data/table.h"

/* Where records are kept. Both may be called from several threads at once. */
typedef struct {
    status (*put)(ctx *, const void *shelf, size_t record, span bytes);
    status (*get)(ctx *, const void *shelf, size_t record, buffer *bytes);
    const void *shelf;
} record_io;

status table_save(ctx *, const table *, const record_io *);
status table_load(ctx *, const record_io *, arena *keep, table *out);

/* The columns' names, types, levels and missing counts: all but the rows. */
status table_persist_schema(archive *, table *);
