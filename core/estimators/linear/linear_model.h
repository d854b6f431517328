/* The fitted form of every linear estimator: scores are x . coef + intercept. */
#pragma once

#include "core/learn/estimator.h"

typedef struct {
    size_t classes, width;
    double *coef;      /* score_count(classes) x width, row by row */
    double *intercept; /* score_count(classes) */
    size_t iterations; /* 0 for a direct solution */
    bool converged;
} linear_model;

/* All zeros, in the shape that `s` calls for. */
status linear_model_start(ctx *, const samples *s, arena *keep, linear_model *out);

/* Fails if a coefficient overflowed, and warns if the solver stopped short. */
status linear_model_finish(ctx *, const linear_model *);

/* Estimator functions, for a model that is or starts with a linear_model. */
status linear_predict_scores(ctx *, const void *model, const design *x, double *out);
status linear_predict_probabilities(ctx *, const void *model, const design *x, double *out);
status linear_persist(archive *, void *model);
status linear_describe(ctx *, const void *model, cJSON *fitted);
