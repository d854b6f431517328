/* What mediation and moderation share: the effect of x on y, a third variable, and covariates. */
#pragma once

#include "core/stats/term_fit.h"

typedef struct {
    inference_options inference;
    const char *x, *y;
    param_value covariates;
} effect_options;

extern const param_spec effect_params[];

typedef struct {
    const column *y;
    const variable *x, *third;
    term_list terms;
} effect;

typedef enum { MEDIATOR, MODERATOR } third_role;

/* The terms are the intercept, x, a moderator, the covariates, and a mediator, in that order. */
status effect_build(ctx *, const effect_options *, const table *, third_role, const char *third, arena *keep,
                    effect *out);

/* Refuses a fit that had to drop a term of `v`. */
status effect_require(ctx *, const term_fit *, const variable *v);

/* Sets the columns' names, and what terms_describe does. */
void effect_describe(const effect *, cJSON *into);
