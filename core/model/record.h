/* What a trainer reports about its fit. It is shown to the user, and no prediction depends on it. */
#pragma once

#include "core/base/archive.h"

/* How a solver fared. Each fills in what applies to it. */
typedef struct {
    size_t iterations; /* 0 for a direct solution */
    bool converged;
    double gap;   /* the duality gap of an L1-penalised squared loss */
    size_t rank;  /* of a factorised matrix; SIZE_MAX if it is not known */
    size_t steps; /* of stochastic gradient descent */
} solver_report;

/* One of scikit-learn's fitted attributes, named without its trailing underscore. */
typedef struct {
    const char *name;
    bool is_list; /* else it is one number */
    size_t count;
    const double *values;
} attribute;

typedef struct {
    const char *estimator; /* the trainer's name, or what made an imported model */
    solver_report solver;
    size_t count;
    attribute *attributes;
} fit_record;

/* Each adds an attribute. `name` and `values` must last as long as `keep`. */
status record_number(ctx *, fit_record *, const char *name, double value, arena *keep);
status record_list(ctx *, fit_record *, const char *name, const double *values, size_t count, arena *keep);

/* NULL if there is none. */
const attribute *record_find(const fit_record *, const char *name);

status solver_report_persist(archive *, solver_report *);

/* Persists all but `estimator`. */
status record_persist(archive *, fit_record *);

/* Sets "converged" and the attributes. */
status record_describe(ctx *, const fit_record *, cJSON *fitted);
