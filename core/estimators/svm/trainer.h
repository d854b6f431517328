/* Fitting a machine: the parameters, set-up and gathering of results that SVC and SVR share. */
#pragma once

#include "core/estimators/svm/solve.h"
#include "core/learn/class_groups.h"
#include "core/model/kernel/machine.h"

typedef struct {
    double C, coef0, cache_size;
    int kernel;
    size_t degree;
    param_value gamma, tol, max_iter;
    bool shrinking;
} svm_params;

extern const param_spec svm_specs[];

#define SVM_DIFFERENCES                                                                                      \
    "Without `tol` it goes on to the optimum, in double precision. `support` holds rows of the dataset, "    \
    "counted from 0, and `support_vectors` is null past 250,000 numbers. A linear kernel also reports "      \
    "`margin`, 1 / |coef|, and with few columns is solved by an interior point method, which always goes "   \
    "to the optimum and whose steps `max_iter` and `n_iter` then count. There is no precomputed kernel."

/* Points are numbered as in `groups`. */
typedef struct {
    const samples *samples;
    machine *machine;
    fit_record *record;
    double *iterations; /* for each decision function */
    class_groups groups;
    point_set points;
    dual_settings settings;
    double *dual_coef; /* points x rivals */
    atomic_bool unconverged;
} trainer;

/* `scale` is the targets' spread. The machine's parts go in `keep`, and the trainer's in `tmp`. */
status trainer_start(ctx *, const svm_params *, const samples *, double scale, arena *keep, arena *tmp,
                     predictor *, trainer *out);

/* Solves for one decision function and records all of it but its coefficients. Threads may each do one. */
status trainer_solve(ctx *, trainer *, size_t function, dual_problem *);

/* Keeps the points that have a coefficient in `dual_coef`. */
status trainer_finish(ctx *, const trainer *, arena *keep);

/* For an estimator's `describe`. */
status machine_describe(ctx *, const predictor *, cJSON *fitted);
