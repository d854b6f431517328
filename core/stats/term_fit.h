/* Least squares on a list of terms, with what inference needs: which terms can be told apart, and the
 * standard error of any combination of their coefficients. */
#pragma once

#include "core/stats/terms.h"

typedef struct {
    const term_list *terms;
    size_t rank;
    uint32_t *kept;        /* the terms that take part, ascending */
    double *coef;          /* of each kept term, centred */
    double *factor;        /* triangular, of the kept terms, column by column */
    const double *rotated; /* the response, after the same rotations; it follows the factor */
    size_t stride;
    /* For each term that was dropped, else NULL: weights on all terms under which they add up to zero. */
    double **relations;
    double residual_norm;
    double dispersion; /* the errors' standard deviation */
    double freedom;    /* of the t statistics; infinite makes them z statistics */
    double critical;   /* the intervals' half-width, in standard errors */
} term_fit;

/* A fit in which the first `count` terms take part, ready for term_fit_solve. */
status term_fit_start(ctx *, const term_list *, size_t count, arena *keep, term_fit *out);

/* The same, with the terms that another fit kept. */
status term_fit_restart(ctx *, const term_fit *from, arena *keep, term_fit *out);

/* Both have a value for each of the list's rows. */
typedef struct {
    const double *response;
    const double *scales; /* multiply the terms' rows, but not the response; NULL for none */
    bool drop_collinear;  /* drop each term that is a combination of earlier ones */
} fit_rows;

status term_fit_solve(ctx *, term_fit *, fit_rows, arena *keep);

/* Ordinary least squares of a column on the first `count` terms. Collinear ones are dropped and warned of. */
status term_fit_ols(ctx *, const term_list *, size_t count, const double *by_table_row, arena *keep,
                    term_fit *out);

/* Whether the relation of a dropped term leaves this combination of coefficients undetermined. */
bool term_fit_confounds(const term_fit *, const double *weights);

void term_fit_warn_collinear(ctx *, const term_fit *);

/* NaN in both where it is not determined. */
typedef struct {
    double coef, std_error;
} estimate;

/* `weights` has one for each term, and is overwritten. Dropped terms count as zero. */
estimate term_fit_combine(const term_fit *, double *weights);

/* Term j's coefficient in its column's own units. */
estimate term_fit_estimate(const term_fit *, size_t j);

/* {name, coef, std_error, statistic, p_value, ci_low, ci_high} */
cJSON *estimate_to_json(const term_fit *, const char *name, estimate);
cJSON *term_to_json(const term_fit *, size_t j);

/* The F test of the terms from `first` on, given those before. */
typedef struct {
    double f, p_value, r2_change;
    size_t freedom;
} f_test;

f_test term_fit_test(const term_fit *, size_t first);

/* Sets terms, r2, adj_r2, f, aic and the like, for a fit of every term by term_fit_ols. */
void term_fit_describe(const term_fit *, cJSON *into);

/* Sets df_model, df_residual, log_likelihood, aic and bic. */
void likelihood_describe(const term_fit *, double log_likelihood, cJSON *into);
