/* Typed, immutable columns: what a dataset is, and what a prediction request is read into. */
#pragma once

#include <math.h>

#include "core/base/text/dictionary.h"
#include "core/base/text/number.h"
#include "core/data/file_form.h"
#include "core/data/rows.h"
#include "core/data/time_zone.h"
#include "core/math/sparse.h"

enum { MAX_COLUMNS = 100000, MAX_SPARSE_WIDTH = 1 << 26 };

/* Stored, so the order is fixed. */
typedef enum { COLUMN_NUMBER, COLUMN_CATEGORY, COLUMN_DATE, COLUMN_SPARSE } column_type;

/* NULL-terminated, in the order of column_type. */
extern const char *const column_type_names[];

/* A category's value, once coded for a model, where its level is one that the model never saw. */
#define UNSEEN_LEVEL (-1.0)

/* A category's value, in what an encoder hands to an estimator, where all of its indicators are 0. */
#define NO_LEVEL (-2.0)

/* How a file wrote what can be read in two ways. Stored, so the order is fixed. */
typedef enum {
    NOTATION_UNKNOWN,
    NOTATION_POINT, /* 1,234.5 */
    NOTATION_COMMA, /* 1.234,5 */
    NOTATION_DAY_FIRST,
    NOTATION_MONTH_FIRST,
    NOTATION_ONE_BASED, /* a sparse column whose indices start at 1 */
} notation;

/* Every type but sparse is an array of doubles with NaN for missing, so one set of loops serves
 * them all: a category holds indices into `levels`, and a date seconds since 1970 in UTC. */
typedef struct {
    const char *name;
    column_type type;
    notation notation;     /* a model reads its requests in the same one */
    bool notation_guessed; /* cells that may have had two readings were read as their neighbours showed */
    /* Of a category that a model takes as free text. Its schema has no levels; rows that are bound to it
     * bring their own. */
    bool is_text;
    bool takes_booleans; /* of a model's number input, which reads true and false as 1 and 0. Not stored */
    time_zone zone;      /* of a date */
    const double *values;
    size_t missing;
    dictionary levels;    /* in code point order. A sparse column may name its columns with them */
    sparse_matrix sparse; /* a sparse column stands for `sparse.width` number columns */
} column;

/* A table with no rows serves as a schema. */
typedef struct {
    size_t rows, count;
    column *columns;
    dictionary names; /* ids are positions; may be empty in a table that is not looked up by name */
    file_form form;
    /* NULL unless a transform made it; then, for each column, the list of names that it was made from. */
    const cJSON *sources;
} table;

/* Fills `names` from the columns. Fails if two share a name. */
status table_index(ctx *, table *, arena *keep);

/* The column that a request names; else an error at `field` that suggests the nearest. */
status table_find(ctx *, const table *, const char *name, const char *field, const column **out);

/* Room for `count` columns of `rows` values, in one block. Column j starts at `*values + j * *stride`. */
status table_allocate_values(ctx *, size_t rows, size_t count, arena *keep, double **values, size_t *stride);

enum { CELL_TEXT_SIZE = 40 };

/* A value as a CSV file would spell it, a date in its column's zone; empty when missing. Borrows from the
 * column or `scratch`. */
span column_text(const column *, double value, char scratch[static CELL_TEXT_SIZE]);

/* The same value as JSON. */
void column_write_json(buffer *, const column *, size_t row);

/* The columns' names as a JSON list. */
void table_write_names(buffer *, const table *);

/* {name, type, missing} for each column, and the "sources" of one that a transform made. */
cJSON *table_describe_columns(const table *);
