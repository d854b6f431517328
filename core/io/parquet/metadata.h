/* What a Parquet file's footer says of its flat columns. Numbers and names follow the format's
 * parquet.thrift. */
#pragma once

#include "core/io/source.h"

typedef enum {
    STORED_BOOLEAN,
    STORED_INT32,
    STORED_INT64,
    STORED_INT96,
    STORED_FLOAT,
    STORED_DOUBLE,
    STORED_BYTES,
    STORED_FIXED_BYTES,
} physical_type;

/* What the stored values stand for. Those from MEANS_BOOLEAN on become the levels of a category. */
typedef enum {
    MEANS_NOTHING, /* that a table can hold, such as an interval or a geometry */
    MEANS_SIGNED,  /* an integer, or a decimal, divided by 10^scale */
    MEANS_UNSIGNED,
    MEANS_REAL,
    MEANS_DATE,      /* days since 1970 */
    MEANS_TIMESTAMP, /* ticks since 1970, 10^scale to a second */
    MEANS_BOOLEAN,
    MEANS_TIME_OF_DAY, /* such ticks since midnight */
    MEANS_UUID,
    MEANS_TEXT,
    MEANS_BYTES, /* which older writers use for text too */
} logical_type;

enum { MAX_DECIMAL_BYTES = 32, MAX_DECIMAL_SCALE = 76 };

/* One column's pages in one row group. */
typedef struct {
    size_t offset;
    int64_t codec;
} column_chunk;

typedef struct {
    span name;
    physical_type stored;
    size_t width; /* of a stored value in bytes; 0 for booleans and STORED_BYTES */
    logical_type meaning;
    unsigned scale;
    time_zone zone;
    bool optional;
    size_t leaf;          /* its place among all of the schema's leaves */
    column_chunk *chunks; /* one for each row group */
} parquet_column;

typedef struct {
    span pages; /* the file up to its footer */
    size_t count, groups, rows;
    parquet_column *columns;
    size_t *group_starts; /* each group's first row, then `rows` */
    name_list left_out;
    size_t limit; /* on what the file unpacks to */
    atomic_size_t unpacked;
} parquet_file;

/* With `wanted`, other columns are passed over. Set `limit` first. The result borrows from `bytes`. */
status parquet_read_metadata(ctx *, span bytes, const dictionary *wanted, arena *keep, parquet_file *);

status parquet_refuse_damage(ctx *, const char *where);

/* Counts `bytes` more as unpacked, and refuses the file once they pass its limit. */
status parquet_charge(ctx *, parquet_file *, size_t bytes);

void parquet_leave_out(parquet_file *, span name);
