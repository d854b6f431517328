/* A fitted estimator, apart from how it was trained.
 *
 * Every model has one of a few public forms: linear, forest, kernel, Bayes, network or composite. The form
 * owns prediction, storage and cost. A trainer only fills one in, and so can a reader of another library's
 * file. Code that needs to see inside a model asks for its form, as in `forest_of(predictor)`. */
#pragma once

#include "core/base/archive.h"
#include "core/model/design.h"
#include "core/model/record.h"

enum { MAX_CLASSES = 1000 };

/* Of a stored model. Release 0.1.0 wrote format 1. */
enum { MODEL_FORMAT = 2 };

/* What a model takes and gives. Stored, so the values are fixed. */
typedef enum {
    HAS_PROBABILITIES = 1 << 0,
    TAKES_MISSING = 1 << 1,    /* else gaps are filled for it */
    TAKES_CATEGORIES = 1 << 2, /* else they are one-hot coded for it */
    TAKES_SPARSE = 1 << 3,     /* else sparse columns are refused */
    NEEDS_NON_NEGATIVE = 1 << 4,
    RANDOMISED = 1 << 5, /* the seed can change the model */
    ALL_TAGS = (1 << 6) - 1,
} model_tag;

typedef struct {
    const char *name; /* as stored */
    size_t version;   /* of the stored layout; `persist` finds the one being read in archive.version */
    size_t size;      /* of the form's struct, which is the `model` below */
    /* Fills `out` row by row, with one value for a regressor and one for each class otherwise. `x` is a
     * block of at most 16,384 rows, and threads share the model. */
    status (*predict)(ctx *, const void *model, const design *x, double *out);
    /* Loading must leave a model that is safe to predict with, for archive.width and archive.classes. */
    status (*persist)(archive *, void *model);
    /* About how many nanoseconds a row takes, beyond reading its features and writing its outputs. May be
     * NULL if that is next to nothing. */
    size_t (*row_cost)(const void *model);
    /* Every block of rows reads the whole model from memory, so a few long blocks beat many short ones. */
    bool prefers_long_blocks;
} model_form;

/* Immutable once made, so threads share it. */
typedef struct {
    const model_form *form; /* NULL if training had just one class, which is then always predicted */
    void *model;
    unsigned tags;
    size_t width, classes; /* 0 classes for a regressor */
    /* The classes that had any weight in training, ascending. They are all that `model` knows. */
    size_t known_count;
    const uint32_t *known;
    fit_record record;
} predictor;

/* Gives the predictor a zeroed model of this form. */
status predictor_start(ctx *, const model_form *, arena *keep, predictor *);

static inline const char *task_name(bool classifies) {
    return classifies ? "classification" : "regression";
}

static inline size_t predictor_outputs(const predictor *p) {
    return MAX(p->classes, 1);
}

/* Fills `out` with predictor_outputs values for each row of `x`, in parallel blocks. */
status predictor_predict(ctx *, const predictor *, const design *x, double *out);

/* About how many nanoseconds a row of `features` features takes. */
size_t predictor_row_cost(const predictor *, size_t features);

/* Loading checks it against archive.width and archive.classes. */
status predictor_persist(archive *, predictor *);

/* Reads what 0.1.0 stored for the estimator that the record names, into the form that it has today. */
status predictor_load_format_1(archive *, predictor *);
