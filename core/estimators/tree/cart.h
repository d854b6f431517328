/* Growing classification and regression trees (Breiman, Friedman, Olshen and Stone, 1984). */
#pragma once

#include "core/base/random.h"
#include "core/learn/estimator.h"
#include "core/model/forest/tree.h"

#define CART_TAGS (TAKES_MISSING | TAKES_CATEGORIES | TAKES_SPARSE | RANDOMISED)
#define CART_DIFFERENCES                                                                                     \
    "Category columns split as sets of levels, and thresholds keep double precision. Ties between equally "  \
    "good splits fall differently. `monotonic_cst` is refused."

#define CART_REGRESSOR_DIFFERENCES                                                                           \
    CART_DIFFERENCES " With `absolute_error`, levels are ordered by their medians, and an inner node is "    \
                     "shown with the mean of its leaves and no impurity."

enum { SPLITTER_BEST, SPLITTER_RANDOM };

/* A regressor's `criterion`. */
enum { CRITERION_SQUARED_ERROR, CRITERION_FRIEDMAN_MSE, CRITERION_ABSOLUTE_ERROR, CRITERION_POISSON };

typedef struct {
    int criterion, splitter;
    param_value max_depth, min_samples_split, min_samples_leaf, max_features, max_leaf_nodes, monotonic_cst;
    double min_weight_fraction_leaf, min_impurity_decrease, ccp_alpha;
} cart_params;

/* Tables over cart_params: a criterion for each task, and the limits that both share. */
extern const param_spec cart_class_criterion[], cart_number_criterion[], cart_limits[];

enum { AMOUNT_ALL, AMOUNT_ONE, AMOUNT_SQRT, AMOUNT_LOG2 };

/* The row for "max_features", whose default is one of the words above. */
#define MAX_FEATURES_PARAM(default_word)                                                                     \
    MIXED(cart_params, max_features, FORM_WHOLE | FORM_REAL | FORM_WORD | FORM_NULL),                        \
        .words = WORDS("all", "one", "sqrt", "log2"), .range = ABOVE(0),                                     \
        .fallback = {FORM_WORD, .word = (default_word)},                                                     \
        .doc = "How many columns each split chooses among: a count such as 1, a fraction such as 1.0, or a " \
               "word. Null means all."

status cart_check(ctx *, const cart_params *);

/* A regressor's `purpose`, for parameters that start with a cart_params. */
scorer cart_purpose(const void *params);

/* For a count, a fraction or an AMOUNT word. Refuses a fraction above 1. */
status amount_check(ctx *, param_value, const char *name);
size_t amount_of(param_value, size_t total);

/* The training rows, ranked once for all the trees that grow on them. */
typedef struct cart_data cart_data;

/* `s` and `params` must outlive the result. With `may_bin`, large nodes try only some thresholds. */
status cart_prepare(ctx *, const samples *s, const cart_params *params, bool may_bin, arena *keep,
                    const cart_data **out);

/* Room for `count` trees, which are all still to grow. */
status cart_start_set(ctx *, const cart_data *, size_t count, arena *keep, tree_set *out);

/* The memory in which one thread grows one tree after another. */
typedef struct cart_grower cart_grower;
status cart_grower_make(ctx *, const cart_data *, arena *keep, cart_grower **out);

/* What is particular to one tree. */
typedef struct {
    const double *weights;   /* for each row; 0 leaves it out, and NULL is all ones */
    const uint32_t *columns; /* those that the tree may use; NULL for all */
    size_t column_count;
    rng random;
    bool alone; /* no other tree is growing, so large nodes use every thread */
} cart_task;

status cart_grow(ctx *, cart_grower *, cart_task, arena *keep, tree *out);

/* Of the tree just grown: each column's share of the fall in impurity. All zero if there was none. */
const double *cart_importances(const cart_grower *);

/* Scales them to a sum of 1, unless all are zero. */
void importances_normalise(double *values, size_t count);
