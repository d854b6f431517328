/* With more columns than rows, the coefficients that an L2 penalty favours are a combination of the
 * rows, w = X'a. All that then matters of X is XX', which is only as wide as there are rows. */
#pragma once

#include "core/estimators/linear/solvers/passes.h"

/* The upper triangle of XX', without the constant column. Centred rows add up to zero, so with a free
 * intercept `lift` is added to every entry: one more constant column, which the optimum does not use. */
status row_products(ctx *, const linear_data *, double *products, double *lift);

/* point += X'a, but for the constant column. `amounts` is `outputs` runs of a value for each row. */
status add_row_combination(ctx *, const linear_data *, const double *amounts, size_t outputs, double *point);

/* Replaces the columns by as many as there are rows, with the same XX', if that is accurate and saves
 * time. Only for an objective whose penalty is L2. */
status row_span_narrow(ctx *, size_t outputs, arena *keep, linear_data *);

/* linear_data_export, for data that may have been narrowed. */
status row_span_export(ctx *, const linear_data *, const double *point, size_t outputs, size_t first_output,
                       linear_model *);
