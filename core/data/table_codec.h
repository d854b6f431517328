/* A table's stored form: a numbered run of sealed records, which are made and read in parallel.
 * Record 0 is the header. Each later one is a tile: of the values, counted down the columns and packed
 * (see packing.h), of a long list of levels, or of a sparse column. */
#pragma once

#include "core/base/archive.h"
#include "core/data/table.h"

/* Where records are kept. Both may be called from several threads at once. */
typedef struct {
    status (*put)(ctx *, const void *context, size_t record, span bytes);
    status (*get)(ctx *, const void *context, size_t record, buffer *bytes);
    const void *context;
    size_t first_record; /* added to the number of each */
} record_io;

status table_save(ctx *, const table *, const record_io *);
status table_load(ctx *, const record_io *, arena *keep, table *out);

/* The header alone: the number of rows, and the columns without their values or any long list of levels. */
status table_save_header(ctx *, const table *, const record_io *);
status table_load_header(ctx *, const record_io *, arena *keep, table *out);

/* table_load for one part of `whole`. Its values, unless sparse, go straight into `whole` from `first_row`
 * on. */
status table_load_into(ctx *, const record_io *, const table *whole, size_t first_row, arena *keep,
                       table *out);

/* The columns' names, types, levels and missing counts: all but the rows. */
status table_persist_schema(archive *, table *);
