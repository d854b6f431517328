/* The kernel form: a support vector machine. A classifier has one decision function for
 * each pair of classes, in the order (0, 1), (0, 2)... (1, 2)..., positive toward the first of the pair. */
#pragma once

#include "core/model/kernel/coupling.h"
#include "core/model/kernel/kernel.h"
#include "core/model/predictor.h"

typedef struct {
    size_t classes; /* 0 for regression */
    kernel_function kernel;
    point_layout layout;
    point_set vectors; /* the support vectors, by class */
    size_t *starts;    /* where each class's begin, and the last end */
    double *dual_coef; /* vectors x rivals: a coefficient against each other class */
    double *intercept; /* for each function */
    double *coef;      /* linear kernel: functions x width */
    sigmoid *sigmoids; /* for each pair of classes; NULL without probabilities */
    bool break_ties;   /* by the decision values; else the first of the tied classes wins */
    /* Derived from the above by machine_pack, and not stored. */
    packed_points packed;
    const double *packed_coef;
} machine;

extern const model_form kernel_form;

/* NULL if it has another form. */
static inline const machine *machine_of(const predictor *p) {
    return p->form == &kernel_form ? p->model : NULL;
}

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

/* The parts of the stored form, in order. */
status machine_persist_vectors(archive *, machine *);
status machine_persist_duals(archive *, machine *);
status machine_persist_packed(archive *, machine *);
status machine_persist_pairs(archive *, machine *);
