/* The dual problem for any kernel, without ever holding its whole matrix. */
#pragma once

#include "core/estimators/svm/dual.h"

status decomposition_solve(ctx *, const dual_settings *, dual_problem *, dual_outcome *out);
