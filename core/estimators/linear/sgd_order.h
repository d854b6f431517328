/* The order in which stochastic gradient descent meets the rows. The last few decide much of a model,
 * so it is scikit-learn's order for the same random_state. */
#pragma once

#include "core/estimators/linear/sgd.h"

/* What every class's fit starts from. */
typedef struct {
    const uint32_t *order; /* the samples, as the split drew them */
    const bool *aside;     /* for each sample, if early stopping sets any aside; else NULL */
    size_t learning;       /* how many are not set aside */
} sgd_rows;

status sgd_rows_choose(ctx *, const sgd_params *, const samples *, arena *keep, sgd_rows *out);

/* The shuffle that comes before every pass for `output`: place i takes the row from place moves[i]. */
void sgd_draw_shuffle(const samples *, size_t output, uint32_t *moves);
