/* Choosing which coefficients to optimise next. */
#pragma once

#include "core/estimators/svm/dual.h"

enum { WORKING_SET = 512 };

typedef struct {
    size_t count;
    uint32_t positions[WORKING_SET]; /* newest first */
} working_set;

/* Replaces the set by the worst violators in each direction, and its own newest free coefficients,
 * which keeps successive sets from undoing each other. `marks` is zeroed scratch, one a coefficient. */
void working_set_renew(working_set *, const dual_problem *, bool *marks);
