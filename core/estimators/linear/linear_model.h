/* The fitted form of every linear estimator: scores are x . coef + intercept. */
#pragma once

#include "core/learn/estimator.h"

/* How a solver fared. Each fills in what applies to it. */
typedef struct {
    size_t iterations; /* 0 for a direct solution */
    bool converged;
    double gap;   /* the duality gap of an L1-penalised squared loss */
    size_t rank;  /* of a factorised matrix; SIZE_MAX if it is not known */
    size_t steps; /* of stochastic gradient descent */
} solver_report;

typedef struct {
    size_t classes, width;
    double *coef;      /* score_count(classes) x width, row by row */
    double *intercept; /* score_count(classes) */
    solver_report report;
} linear_model;

#define FIT_INTERCEPT_PARAM(owner) FLAG(owner, fit_intercept, true), .doc = "Learn a constant term."
#define POSITIVE_PARAM(owner) FLAG(owner, positive, false), .doc = "Allow no coefficient below zero."

/* All zeros, in the shape that `s` calls for. */
status linear_model_start(ctx *, const samples *s, arena *keep, linear_model *out);

/* Fails if a coefficient overflowed, and warns if the solver stopped short. */
status linear_model_finish(ctx *, const linear_model *);

/* Stores the model's output number `output`, from samples that are a regression or have two classes. */
typedef status (*output_fitter)(ctx *, const void *argument, const samples *, size_t output, solver_report *);

/* Fits a started model, with more than two classes each against the rest in parallel, and finishes it. */
status fit_one_against_rest(ctx *, const samples *, output_fitter, const void *argument, linear_model *);

/* Estimator functions, for a model that is or starts with a linear_model. */
status linear_predict_scores(ctx *, const void *model, const design *x, double *out);
status linear_predict_probabilities(ctx *, const void *model, const design *x, double *out);
status linear_persist(archive *, void *model);
status linear_describe(ctx *, const void *model, cJSON *fitted);
status linear_describe_iterative(ctx *, const void *model, cJSON *fitted); /* adds "n_iter" */
