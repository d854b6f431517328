/* Sharing whole groups among folds so that the folds come out alike. Each function writes every group's fold.
 */
#pragma once

#include "core/base/random.h"
#include "core/data/runs.h"
#include "core/learn/folds.h"

/* Alike in size, as scikit-learn's GroupKFold. */
status balance_groups(ctx *, const runs *groups, size_t parts, uint32_t *part_of);

/* Alike in their share of each class, as its StratifiedGroupKFold. `random` may be NULL. */
status stratify_groups(ctx *, twister *random, const fold_source *, const runs *groups, size_t parts,
                       uint32_t *part_of);

/* Sets counts[k] to the number of the group's rows of class k. A regression's rows are all of class 0. */
void count_group_classes(const fold_source *, const runs *groups, size_t group, double *counts);

static inline size_t class_at(const fold_source *s, size_t position) {
    return s->classes ? (size_t)s->y[row_at(s->rows, position)] : 0;
}
