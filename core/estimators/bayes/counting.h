/* What the naive Bayes trainers share: sums by class, priors and smoothing. */
#pragma once

#include "core/learn/class_groups.h"
#include "core/model/bayes/bayes.h"

/* Enough to be worth a parallel task. */
size_t bayes_features_per_task(const design *);

/* Weighted sums of each matrix column within each class. Arrays are classes x width, and start zeroed. */
typedef struct {
    double threshold;      /* unless NaN, a value counts as 1 above this, else as 0 */
    const double *origins; /* optional: taken off a NUMBER feature's values first */
    double *sums;
    double *squares; /* optional */
} class_sums;

/* Takes time in proportion to the non-zeros. */
status bayes_sum_by_class(ctx *, const design *, const class_groups *, const class_sums *);

/* Each class's probability before a row is seen: from the list `given`, or else its share of the weight. */
status bayes_priors(ctx *, const samples *, const class_groups *, const cJSON *given, const char *field,
                    double *priors);

/* The sum of a parameter's list of numbers. */
double bayes_list_total(const cJSON *list);

/* The parameters of the classifiers that count. */
typedef struct {
    bool force_alpha, fit_prior;
    param_value class_prior;
} counting_params;

extern const param_spec counting_specs[];

/* The smoothing that is applied for a given `alpha`. It is never quite zero, so logarithms are finite. */
double bayes_smoothing(const counting_params *, double alpha);

status class_tally_fit(ctx *, const counting_params *, const samples *, const class_groups *, arena *keep,
                       class_tally *out);

/* For an estimator's `describe`. */
status bayes_describe(ctx *, const predictor *, cJSON *fitted);
