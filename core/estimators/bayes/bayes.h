/* What the naive Bayes classifiers share: sums by class, priors, smoothing and the posterior. */
#pragma once

#include "core/learn/class_groups.h"

/* Rows read at a time through a buffer on the stack. */
enum { BAYES_CHUNK = 1024 };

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

/* What a class's log-likelihood gains from `value`, in place of zero, in one of its cells. An unknown level
 * gives each indicator its training mean, which comes as a `share`. */
typedef double (*entry_gain)(const void *model, size_t cell, double value, bool share);

/* Adds the gains of a ONE_HOT or SPARSE feature whose cells start at `first_cell`. Inline, so `gain` is too.
 */
static inline void bayes_score_entries(const feature *f, row_set rows, entry_gain gain, const void *model,
                                       size_t first_cell, double *scores) {
    double unknown = NAN;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        if (f->kind == FEATURE_SPARSE) {
            for (size_t at = f->sparse->starts[row]; at < f->sparse->starts[row + 1]; at++)
                scores[i] += gain(model, first_cell + f->sparse->indices[at], f->sparse->values[at], false);
            continue;
        }
        uint32_t indicator = feature_indicator(f, f->values[row]);
        if (indicator == f->width && isnan(unknown)) {
            unknown = 0;
            for (size_t j = 0; j < f->width; j++)
                unknown += gain(model, first_cell + j, f->shares[j], true);
        }
        if (indicator <= f->width)
            scores[i] += indicator < f->width ? gain(model, first_cell + indicator, 1, false) : unknown;
    }
}

/* From `classes` runs of joint log-likelihoods, which it overwrites, to probabilities row by row. */
void bayes_posterior(double *scores, size_t rows, size_t classes, double *out);
