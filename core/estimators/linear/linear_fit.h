/* What the trainers of the linear form share. */
#pragma once

#include "core/learn/estimator.h"
#include "core/model/linear.h"

#define FIT_INTERCEPT_PARAM(owner) FLAG(owner, fit_intercept, true), .doc = "Learn a constant term."
#define POSITIVE_PARAM(owner) FLAG(owner, positive, false), .doc = "Allow no coefficient below zero."

/* Makes the model all zeros, in the shape that `s` calls for, with the identity link. */
status linear_model_start(ctx *, const samples *s, arena *keep, predictor *out);

/* Fails if a coefficient overflowed, and warns if the solver stopped short. */
status linear_model_finish(ctx *, const predictor *);

/* Stores the model's output number `output`, from samples that are a regression or have two classes. */
typedef status (*output_fitter)(ctx *, const void *argument, const samples *, size_t output, solver_report *);

/* Fits a started model, with more than two classes each against the rest in parallel, and finishes it. */
status fit_one_against_rest(ctx *, const samples *, output_fitter, const void *argument, predictor *);

/* For an estimator's `describe`. */
status linear_describe(ctx *, const predictor *p, cJSON *fitted);
status linear_describe_iterative(ctx *, const predictor *p, cJSON *fitted); /* adds "n_iter" */
