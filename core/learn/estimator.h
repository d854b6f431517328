/* What an estimator is: a trainer that produces one of the fitted forms in core/model/. To add one, write a
 * file that defines this descriptor and add a line to core/estimators/registry.def. Callers go through
 * learner.h, never through these pointers. */
#pragma once

#include "core/base/json/params.h"
#include "core/data/labels.h"
#include "core/learn/folds.h"
#include "core/metrics/scorers.h"
#include "core/model/predictor.h"

/* What a fit that validates by itself can hand on, beside its model. */
typedef struct {
    arena *memory;
    cJSON *document; /* members for the model's document, such as "leaderboard" */
    /* For each of the samples, its outputs from models that did not learn from it; NaN if there were none.
     * NULL unless the estimator sets it. */
    double *out_of_fold;
} fit_report;

/* Turns values from the scale on which a regressor learns into the target's own units, in place. */
typedef struct {
    void (*restore)(const void *transform, double *values, size_t count); /* NULL if the two are the same */
    const void *transform;
} target_units;

/* Training rows. When `fit` sees them, every weight is positive, class weights are applied, and a
 * classifier has two classes or more, each with at least one row. */
typedef struct samples {
    design x;
    const double *y;             /* a value or class number for each row of x */
    const double *weights;       /* for each row of x; NULL when all are 1 */
    const double *given_weights; /* the same before class weights; learner_fit sets it */
    size_t classes;              /* 0 for regression */
    const labels *labels;        /* the classes' names */
    size_t positive;             /* of two classes, the one that metrics are about */
    fold_keys keys;              /* for each row of x: what the estimator's own validation must respect */
    target_units units;          /* for a regressor that scores predictions itself */
    uint64_t seed;               /* already combined with "random_state" */
    /* For drawing as scikit-learn does: the plain seed, and the table's rows in the split's order, where x
     * has them ascending. `drawn` applies only if it is as long as x. */
    uint32_t random_state;
    row_set drawn;
    /* Where classes without weight were left out: how many, and the number that each of the rest had. */
    size_t classes_left_out;
    const uint32_t *original_classes;
    /* Optional: rows for early stopping to watch, in place of holding some out. An ensemble gives them. */
    const struct samples *validation;
    fit_report *report; /* optional; learner_fit sets it from the config */
} samples;

static inline double sample_weight(const samples *s, size_t i) {
    return s->weights ? s->weights[i] : 1;
}

/* For inner_folds and inner_holdout, whose rows are then positions among the samples. */
static inline fold_source samples_fold_source(const samples *s) {
    return (fold_source){rows_all(s->x.rows.count), s->y, s->weights, s->classes, .keys = s->keys};
}

/* The samples at `positions`, such as one side of a fold. `out` may be `s`. */
status samples_pick(ctx *, const samples *s, row_set positions, arena *keep, samples *out);

/* Fits to the same samples, one after another, whose parameters differ only in `series_param`. */
typedef struct {
    arena *memory; /* lasts for the whole series, as do the samples' features */
    void *state;   /* whatever the estimator left there; NULL at first */
} fit_series;

typedef enum { CLASSIFIER, REGRESSOR } estimator_kind;

typedef struct {
    const char *name, *summary;
    const char *differences; /* from scikit-learn, for the reference page; may be NULL */
    estimator_kind kind;
    unsigned tags;          /* of model_tag */
    const model_form *form; /* what it produces; NULL if `fit` chooses, with predictor_start */
    const param_spec *params;
    size_t params_size;
    bool balances_by_weight; /* "balanced" evens out the classes' weights, rather than their rows */

    /* Optional: rules that span parameters. */
    status (*check)(ctx *, const void *params);
    /* Optional: the tags, where they depend on the parameters. */
    unsigned (*tags_for)(const void *params);
    /* Optional: what the model is for, and so is judged by unless a request says otherwise; else
     * usual_scorer. */
    scorer (*purpose)(const void *params);

    /* Fills in `out->model`, which is a zeroed struct of the form, and adds to `out->record`. They may point
     * only into `keep`: the parameters and samples do not outlive the call. */
    status (*fit)(ctx *, const void *params, const samples *, arena *keep, predictor *out);
    /* Optional: a parameter whose values a search fits in series, sharing the work of the steps. */
    const char *series_param;
    /* Optional: the same model as `fit`, helped by the fits before it in the series. */
    status (*fit_next)(ctx *, const void *params, const samples *, fit_series *, arena *keep, predictor *out);
    /* Optional: adds those of scikit-learn's fitted attributes that follow from the form, without their
     * trailing underscores. The record's own attributes are already there. */
    status (*describe)(ctx *, const predictor *, cJSON *fitted);
    /* Its parameters are a cart_params, so an ensemble may grow such trees itself and share their set-up. */
    bool grows_one_tree;
} estimator;

/* Rows for parameters that learner_fit applies itself, so they need no field. */
#define CLASS_WEIGHT_PARAM                                                                                   \
    .name = "class_weight", .forms = FORM_NULL | FORM_WORD | FORM_OBJECT, .words = WORDS("balanced"),        \
    .item_forms = FORM_REAL, .range = AT_LEAST(0),                                                           \
    .doc = "A weight for each class label, or \"balanced\" for the inverse of its frequency."
#define RANDOM_STATE_PARAM                                                                                   \
    .name = "random_state", .forms = FORM_WHOLE | FORM_NULL, .fallback = {FORM_WHOLE, .number = 0},          \
    .range = BETWEEN(0, UINT32_MAX), .doc = "The seed. Null means 0, so a fit always repeats itself."
