/* The vector half of the prediction kernel; see walk.c. */
#pragma once

#include "core/math/simd.h"
#include "core/model/forest/tree.h"

enum { WALKS = 8 };

typedef struct {
    /* Finds the leaves of a small tree for `groups` groups of WALKS rows, whose keys are `group_size` apart.
     * False if it is too large, or splits on too many levels. NULL where vectors are too narrow for this to
     * beat walking. */
    bool (*sweep)(const tree *, const uint64_t *keys, size_t groups, size_t group_size,
                  const tree_node **leaves);
} sweep_kernel_table;

SIMD_DECLARE(sweep_kernel_table, sweep_kernels)

/* The keys of every row of `x`, laid out as walk.c draws them. */
status tree_set_keys(ctx *, const tree_set *, const design *x, arena *keep, const uint64_t **out);
