#pragma once

#include "core/stats/terms.h"

/* Fits an unpenalised logistic regression, and sets terms (with odds ratios), pseudo_r2, the likelihood
 * ratio test, aic and the like. `signs` has 1 or -1 for each of the list's rows. */
status logit_table(ctx *, const term_list *, const double *signs, cJSON *into);
