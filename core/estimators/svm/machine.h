/* A fitted support vector machine: what SVC and SVR share. A classifier has one decision function for
 * each pair of classes, in the order (0, 1), (0, 2)... (1, 2)..., positive toward the first of the pair. */
#pragma once

#include "core/estimators/svm/kernel.h"

typedef struct {
    size_t classes; /* 0 for regression */
    kernel_function kernel;
    point_layout layout;
    point_set vectors; /* the support vectors, by class */
    uint32_t *support; /* their rows in the dataset */
    size_t *starts;    /* where each class's begin, and the last end */
    double *dual_coef; /* vectors x rivals: a coefficient against each other class */
    double *intercept; /* for each function */
    double *coef;      /* linear kernel: functions x width */
    double *iterations;
    bool converged;
    /* Derived from the above by machine_pack, and not stored. */
    packed_points packed;
    const double *packed_coef;
} machine;

static inline size_t machine_groups(const machine *m) {
    return MAX(m->classes, 1);
}

static inline size_t machine_rivals(const machine *m) {
    return MAX(m->classes, 2) - 1;
}

static inline size_t machine_functions(const machine *m) {
    return MAX(m->classes * machine_rivals(m) / 2, 1);
}

/* Lays the model out for predicting. Its vectors are the points `ids` of `prepared`; NULL is all. */
status machine_pack(ctx *, const point_set *prepared, const uint32_t *ids, arena *keep, machine *);

/* Turns one row's decision values into its outputs. `scratch` has room for classes x (classes + 1). */
typedef void (*decision_reader)(const void *model, const double *decisions, double *scratch, double *out);

status machine_predict(ctx *, const machine *, const design *, decision_reader, const void *model,
                       double *out);

/* These suit an estimator's descriptor, for a model that begins with a machine. */
status machine_persist(archive *, void *model);
status machine_describe(ctx *, const void *model, cJSON *fitted);
size_t machine_row_cost(const void *model);
