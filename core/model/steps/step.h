/* What a preprocessing step is. To add one, write a file that defines this descriptor and add a line to
 * core/steps/registry.def. Callers go through chain.h, never through these pointers.
 *
 * A step works on each of its columns alone, with a state for each, unless it is JOINT. */
#pragma once

#include "core/base/archive.h"
#include "core/base/json/params.h"
#include "core/data/table.h"

/* Sets of column types. */
enum {
    NUMBERS = 1 << COLUMN_NUMBER,
    CATEGORIES = 1 << COLUMN_CATEGORY,
    DATES = 1 << COLUMN_DATE,
    SPARSE_COLUMNS = 1 << COLUMN_SPARSE,
    TEXTS = SPARSE_COLUMNS << 1, /* categories that are free text, which CATEGORIES leaves out */
};

static inline unsigned type_set_of(const column *c) {
    return c->is_text ? TEXTS : 1U << c->type;
}

typedef enum {
    STEP_JOINT = 1 << 0,         /* one state for all of its columns together */
    STEP_GAPLESS = 1 << 1,       /* what it makes has no missing values */
    STEP_IMPUTES = 1 << 2,       /* its first output is its input with the gaps filled */
    STEP_READS_NO_ROWS = 1 << 3, /* it can be fitted to a schema, so its result is known before any job */
    STEP_NEEDS_TARGET = 1 << 4,  /* so it cannot transform a dataset */
} step_tag;

/* The columns that one state is about. They have values only while fitting and applying. */
typedef struct {
    const table *table;
    const uint32_t *chosen; /* positions in `table` */
    size_t count;
    size_t position, total; /* this is the step's column number `position`, of `total` */
    /* Only while fitting: indicators beyond this many may be handed on as one category column, which
     * the estimator then codes as it reads it. */
    size_t most_indicators;
    /* Only while fitting: the target, weights and fold keys of the table's rows. NULL when a dataset is being
     * transformed, since there is no target then. */
    const struct samples *training;
} step_input;

static inline const column *step_column(const step_input *in, size_t k) {
    return &in->table->columns[in->chosen[k]];
}

/* The names, types and levels of what one state makes. */
typedef struct {
    column *columns;
    size_t count;
    size_t appended; /* this many of the last go at the table's end; the rest where the first input stood */
    bool keeps_input;
} step_output;

enum { MAX_STEPS = 100, STEP_BLOCK_ROWS = 2048 };

/* Up to STEP_BLOCK_ROWS rows to transform. A lone output may share its memory with a lone input. */
typedef struct {
    step_input in;
    const column *result;
    const uint32_t *places; /* of the outputs in `result` */
    size_t first, rows;
} step_block;

static inline const double *block_input(const step_block *b, size_t k) {
    return step_column(&b->in, k)->values + b->first;
}

static inline double *block_output(const step_block *b, size_t k) {
    return (double *)b->result[b->places[k]].values + b->first;
}

typedef struct {
    const char *name, *summary;
    const char *differences; /* from scikit-learn, for the reference page; may be NULL */
    unsigned takes;          /* the types that it takes when it is given no "columns" */
    unsigned accepts;        /* the types that "columns" may name */
    unsigned tags;
    unsigned version; /* of the stored layout; `persist` finds the one being read in archive.version */
    const param_spec *params;
    size_t params_size, state_size; /* the caller allocates both, zeroed */

    /* Optional: rules that span parameters. */
    status (*check)(ctx *, const void *params);
    /* Optional: `takes`, where it depends on the parameters. */
    unsigned (*takes_for)(const void *params);

    /* Optional: runs once before the fits, with all the columns as its input, and adds to a copy of the
     * parameters what each fit would otherwise work out again. */
    status (*prepare)(ctx *, void *params, const step_input *, arena *keep);
    /* Learns from every row of the input. The state may point only into `keep`. A step with no state has
     * neither this nor `persist`. */
    status (*fit)(ctx *, const void *params, const step_input *, arena *keep, void *state);
    /* Optional: by default there is one number column, named as the input. */
    status (*outputs)(ctx *, const void *state, const step_input *, arena *keep, step_output *);
    /* Threads share the state. A category may hold UNSEEN_LEVEL. */
    status (*apply)(ctx *, const void *state, const step_block *);
    /* Optional, for a step that learns from the target: stands in for `apply` on the rows that it was fitted
     * to, which come as one block, so that it can keep each row's own target out of that row's outputs. */
    status (*apply_cross_fitted)(ctx *, const void *params, const void *state, const step_block *);
    /* In place of `apply`, for a step whose one output, if it has any, is a sparse column: makes that for all
     * the rows. */
    status (*apply_sparse)(ctx *, const void *state, const step_input *, arena *keep, sparse_matrix *out);
    /* Loading must leave a state that is safe to apply to this input. */
    status (*persist)(archive *, const step_input *, void *state);
    /* Optional: adds scikit-learn's fitted attributes. Those of single columns are gathered into lists. */
    status (*describe)(ctx *, const void *state, const step_input *, cJSON *fitted);

    /* Optional: whether training prepared it for this value, which is not missing. */
    bool (*knows)(const void *state, double value);
    /* Optional, for a step that keeps a column's values in order: the input that gives this output. */
    double (*invert)(const void *state, double output);
    /* For a JOINT step: lists the inputs that an output is made from, and returns how many. */
    size_t (*sources)(const void *state, size_t output, uint32_t *inputs);
} step;

/* Every step, from core/steps/registry.def. A stored model names its steps, so loading needs the list. */
extern const step *const all_steps[];
extern const size_t step_count;
