/* One column chunk's pages, decoded into doubles. */
#pragma once

#include "core/io/parquet/metadata.h"

typedef struct {
    parquet_file *file;
    const parquet_column *column;
    size_t group;
    double *values; /* for the group's rows, with NaN for null */
    bool as_text;   /* values are then indices into `texts` */
    arena *keep;    /* for the texts */

    bool needs_text; /* a whole number was too long for a double, and reading stopped there */
    span *texts;     /* not tidied, and neither all distinct nor all in use */
    size_t text_count;
} chunk_reading;

status parquet_read_chunk(ctx *, chunk_reading *);
