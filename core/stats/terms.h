/* The right-hand side of a regression: an intercept, then numbers, coded categories and products, over
 * the rows that have no gap. Terms are read less their means, so that a large offset costs no digits. */
#pragma once

#include "core/base/json/params.h"
#include "core/data/table.h"

enum { MAX_TERMS = 2000 };

/* What regression, mediation and moderation all take. */
typedef struct {
    const char *name, *dataset;
    int coding;
    param_value reference;
    double confidence;
} inference_options;

extern const param_spec inference_params[];

typedef enum { TERM_INTERCEPT, TERM_NUMBER, TERM_LEVEL, TERM_PRODUCT } term_kind;

typedef struct {
    term_kind kind;
    const char *name;
    const double *values; /* by table row: NUMBER's values, or LEVEL's level numbers */
    double level;         /* LEVEL: the one that reads as 1 */
    double opposite;      /* LEVEL: the one that reads as -1, or NaN */
    size_t left, right;   /* PRODUCT: earlier terms, which are centred before they are multiplied */
    double mean;
} term;

typedef struct {
    const inference_options *options;
    const table *data;
    row_set rows;
    size_t count;
    term *items;
    cJSON *references; /* {column: level} for each coded column */
} term_list;

/* A column of the model, and the request's key that named it. */
typedef struct {
    const column *column;
    const char *field;
    bool single; /* it must make one term: a number, or 1 for the later of two levels */
    /* Set by terms_build. */
    size_t first, count; /* its terms */
    dictionary levels;   /* empty for a number */
} variable;

/* Appends the variable that `name` names to `list`, unless it is `response` or is there already. */
status variable_add(ctx *, const table *, const char *name, const char *field, const column *response,
                    variable *list, size_t *count);

/* Leaves out, with a warning, the rows with a gap in `response` or in any variable. */
status terms_build(ctx *, const inference_options *, const table *, const column *response, variable *,
                   size_t count, arena *keep, term_list *out);

status terms_add_product(ctx *, term_list *, size_t left, size_t right, arena *keep);

/* Refuses a model that would leave nothing to estimate its errors from. */
status terms_check_rows(ctx *, const term_list *);

/* The most rows that term_read takes at once. */
enum { TERM_BLOCK = 512 };

/* Term j, centred, in `count` of the list's rows from position `first`. */
void term_read(const term_list *, size_t j, size_t first, size_t count, double *out);

/* What a LEVEL term reads as in a row of this level, before centring. */
static inline double term_at_level(const term *t, double level) {
    return (level == t->level) - (level == t->opposite);
}

/* The weights on the centred terms' coefficients that give term j's in the columns' own units. */
void term_contrast(const term_list *, size_t j, double *weights);

/* Sets n, rows_left_out, confidence, coding and reference. */
void terms_describe(const term_list *, cJSON *into);
