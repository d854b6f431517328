/* The Bayes form: a class's log-probability is its prior's, plus one independent term for each column. */
#pragma once

#include "core/model/outputs.h"
#include "core/model/predictor.h"

/* Rows read at a time through a buffer on the stack. */
enum { BAYES_CHUNK = 1024 };

typedef struct {
    size_t count;
    double *class_count, *class_log_prior;
} class_tally;

/* Each column is normal within a class. */
typedef struct {
    size_t classes, width;
    double epsilon;
    double *class_count, *class_prior;
    double *theta, *var; /* classes x width */
    double *scale;       /* 1 / sqrt(2 var); 0 for a column that is the same in every class */
    double *intercept;   /* the log-likelihood with numbers at their means and all other columns at zero */
} gaussian_model;

/* Each column is a count, or with `bernoulli` is present or absent. */
typedef struct {
    bool bernoulli;
    size_t width;
    double threshold; /* NaN takes values as they are */
    class_tally classes;
    double *alpha;         /* for each column */
    double *feature_count; /* classes x width */
    /* Derived from the above, and not stored. With two classes, only the first of each counts. */
    double *coef, *intercept;
} count_model;

/* Both arrays are classes x categories. */
typedef struct {
    size_t categories;
    double *counts;
    double *log_prob; /* derived, and not stored */
} category_table;

/* Each column is a draw among its categories. */
typedef struct {
    size_t width;
    double alpha;
    class_tally classes;
    category_table *tables;
} categorical_model;

/* Stored, so the order is fixed. */
typedef enum { BAYES_GAUSSIAN, BAYES_MULTINOMIAL, BAYES_BERNOULLI, BAYES_CATEGORICAL } bayes_kind;

typedef struct {
    bayes_kind kind;
    union {
        gaussian_model gaussian;
        count_model counts;
        categorical_model categorical;
    };
} bayes_model;

extern const model_form bayes_form;

/* NULL if it has another form. */
static inline const bayes_model *bayes_of(const predictor *p) {
    return p->form == &bayes_form ? p->model : NULL;
}

/* Sets the kind of a zeroed model, and gives it back. */
static inline bayes_model *bayes_start(predictor *p, bayes_kind kind) {
    ((bayes_model *)p->model)->kind = kind;
    return p->model;
}

/* Class k's row of scikit-learn's feature_log_prob. */
void counts_log_probabilities(const count_model *, size_t k, double *out);

/* Each works out, from the counts, the parts that are not stored. */
status counts_derive(ctx *, arena *keep, count_model *);
status category_table_derive(ctx *, const categorical_model *, arena *keep, category_table *);

/* Persists all but the kind. */
status bayes_persist_statistics(archive *, bayes_model *);

/* The form's `predict`. */
status bayes_predict(ctx *, const void *model, const design *x, double *out);
