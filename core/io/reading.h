/* What columns.c, notations.c and the files on levels share while a source becomes a table. */
#pragma once

#include "core/base/pool.h"
#include "core/io/markers.h"
#include "core/io/source.h"

/* A way to read a column is a notation, or one of these. Sets of ways have a bit for each. */
enum { AS_TEXT = NOTATION_MONTH_FIRST + 1, AS_SPARSE, AS_GIVEN /* by a typed source */ };
#define WAY(way) (1U << (way))
#define NUMBER_WAYS (WAY(NOTATION_POINT) | WAY(NOTATION_COMMA))
#define DATE_WAYS (WAY(NOTATION_DAY_FIRST) | WAY(NOTATION_MONTH_FIRST))

typedef struct {
    size_t position; /* in the source */
    const column *like;
    double *values;
    unsigned allowed;              /* the ways that the options leave */
    atomic_uint ways;              /* those that no cell has ruled out. The lowest is the one in use */
    atomic_uint verdicts[AS_TEXT]; /* on the cells read in each notation */
    pthread_mutex_t levels_lock;
    size_t rows_seen; /* under the lock */
    bool amounts;     /* every cell has the same currency symbol or percent sign */
    bool takes_rival; /* a cell that only the rival of training's notation can read is read by it */
} column_builder;

typedef struct {
    uint32_t way, missing;
    time_zone zone;
} part_outcome;

/* One column's cells in one part. */
typedef struct {
    const cell *cells;
    size_t stride, first, count;
    double *values;
} stripe;

typedef struct {
    const row_source *source;
    const read_options *options;
    table *out;
    column_builder *builders;
    part_outcome *outcomes; /* parts x columns */
    marker_list markers;
    atomic_bool ruled_out;  /* a way of some column, during this pass over the parts */
    atomic_bool has_doubts; /* that has ever happened, or some cell's verdict calls for a second look */
    struct level_cache
        *caches[POOL_MAX_WIDTH]; /* by thread slot; made on first use, and freed after each pass */
    arena *cache_memory;
    arena *keep;
} reading;

static inline unsigned way_in_use(const column_builder *b) {
    return (unsigned)__builtin_ctz(b->ways);
}

static inline bool type_is_guessed(const column_builder *b) {
    return (b->allowed & WAY(AS_TEXT)) && b->allowed != WAY(AS_TEXT);
}

/* The slow and complete way to read a number or a date. A missing value is NaN. */
verdict reading_value(const reading *, const column_builder *, cell, notation, double *value);

/* The first cell of column j, from `*row` on, whose verdict in `way` is `wanted`. Its text is a copy. */
status reading_find(ctx *, const reading *, size_t j, notation way, verdict wanted, size_t *row, span *text);

/* Cells in the rival of training's notation cast doubt on any that have two readings. Where a request has
 * both, makes the first kind unreadable, and their columns due to be read again. */
status notations_confine(ctx *, const reading *, bool *confined);

/* Chooses a notation for each column that two can read, or refuses to. Sets the columns' `notation`. */
status notations_settle(ctx *, const reading *);

/* The error for a column of a given type that no notation can read. */
status notations_refuse(ctx *, const reading *, size_t j);

/* Warns of what was taken for granted in cells that were read. */
status notations_review(ctx *, const reading *);

/* The error for a cell that is absent, or holds a list or an object. */
status reading_refuse_cell(ctx *, const reading *, size_t j, size_t row, cell_kind);

/* Reads cells of column j as ids of its levels, adding those that are new. */
status levels_read(ctx *, reading *, size_t j, stripe, uint32_t *missing);

/* Whether all levels are numbers with one and the same symbol, such as $ or %. */
bool levels_are_amounts(const dictionary *levels);

/* Tidies and sorts a category's levels. */
status levels_finish(ctx *, const reading *, size_t j);

/* Warns of, or refuses, a category that looks like a spoiled column of numbers or dates. */
status levels_review(ctx *, const reading *, size_t j);
