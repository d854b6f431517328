/* What the naive Bayes classifiers share: sums by class, priors, smoothing and the posterior. */
#pragma once

#include "core/learn/class_groups.h"

/* Rows read at a time through a buffer on the stack. */
enum { BAYES_CHUNK = 1024 };

/* Runs `task` on each feature, in parallel. */
typedef status (*feature_task)(ctx *, void *argument, const feature *);
status bayes_each_feature(ctx *, const design *, feature_task, void *argument);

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

typedef struct {
    size_t count;
    double *class_count, *class_log_prior;
} class_tally;

status class_tally_fit(ctx *, const counting_params *, const samples *, const class_groups *, arena *keep,
                       class_tally *out);
status class_tally_persist(archive *, class_tally *);
status class_tally_describe(ctx *, const class_tally *, cJSON *fitted);

/* `classes` runs of `rows` scores, each starting at its class's `intercept`. */
status bayes_start_scores(ctx *, const double *intercept, size_t classes, size_t rows, arena *keep,
                          double **scores);

/* From `classes` runs of joint log-likelihoods, which it overwrites, to probabilities row by row. */
void bayes_posterior(double *scores, size_t rows, size_t classes, double *out);
