/* Sums over the blocks of a tall matrix, in parallel.
 *
 * The blocks are dealt into a fixed number of parts. Each part has sums of its own, and the parts are
 * combined in order, so the number of threads cannot change a result. */
#pragma once

#include "core/base/memory/arena.h"

typedef struct {
    size_t blocks, parts;
    size_t sum_count;
    size_t scratch_size; /* in doubles, for add_block to use as it likes */
    status (*add_block)(ctx *, const void *argument, size_t block, double *scratch, double *sums);
    const void *argument;
    /* Optional: folds one part's sums into another's, in place of adding them. */
    status (*merge)(ctx *, const void *argument, double *sums, double *other);
    bool reports_progress;
} block_sum;

/* Overwrites `sums`, which may be NULL if there are none. */
status sum_blocks(ctx *, const block_sum *, double *sums);
