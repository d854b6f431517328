/* What the parts of the CART grower share. */
#pragma once

#include "core/estimators/tree/cart.h"
#include "core/math/simd.h"

typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));

typedef struct {
    /* For each row: MISSING_KEY, a level's key, or 1 + how many distinct numbers are smaller. */
    const uint32_t *ranks;
    /* The number of each rank or, for a random splitter, which needs no `ranks`, of each row. */
    const double *values;
    size_t levels; /* or distinct numbers */
    bool is_category;
    bool is_complete; /* it has a number's rank for every row */
    /* A long column also has `ranks` in the narrowest type that holds them, to miss the cache less. */
    const uint8_t *byte_ranks;
    const uint16_t *short_ranks;
    /* A column of mostly zeros has ranks only for `entry_rows`; every other row has `usual_rank`. */
    const uint32_t *entry_rows;
    uint32_t entry_count, usual_rank;
} cart_column;

/* out[i] = the rank of rows[i], in a column that is not sparse. */
static inline void gather_ranks(const cart_column *c, const uint32_t *restrict rows, size_t count,
                                uint32_t *restrict out) {
    const uint8_t *bytes = c->byte_ranks;
    const uint16_t *shorts = c->short_ranks;
    const uint32_t *words = c->ranks;
    if (bytes)
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[i] = bytes[rows[i]];
    else if (shorts)
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[i] = shorts[rows[i]];
    else
        for (size_t i = 0; i < count; i++)
            out[i] = words[rows[i]];
}

struct cart_data {
    const samples *samples;
    const cart_params *params;
    size_t rows, width, classes, most_levels;
    bool may_bin, has_sparse;
    impurity_kind impurity;
    cart_column *columns;
    const double *targets; /* labels; or y, less its middle (but for Poisson) and divided by `target_unit` */
    double target_unit;
    const double *entropy_terms; /* n log2 n, for n up to `rows` */
};

/* An impurity, or a gain, in the units of the training target. */
static inline double unscaled_impurity(const cart_data *d, double impurity) {
    return impurity * d->target_unit * (d->impurity == IMPURITY_SQUARED_ERROR ? d->target_unit : 1);
}

/* A tree keeps each row's weight and target as a pair, so that they cost one cache miss. */
enum { WEIGHT, TARGET };

static inline uint16_t label_of(pair row) {
    return (uint16_t)row[TARGET];
}

/* Arrays with an item for each of a node's rows have this many more, so vector loops need no tail. */
enum { ROW_PADDING = 16 };

/* For absolute error: a node's rows in order of target. */
typedef struct {
    double *targets;
    uint32_t *positions; /* in the node */
    uint32_t *rank_of;   /* for each position; ranks count from 1 */
    pair *ranked;        /* for each rank: the row's weight, and its target less the median */
    uint32_t median;     /* a rank */
    pair all, below;     /* the weight and weighted sum of all ranks, and of those before the median */
} target_ranks;

typedef struct {
    uint32_t previous, next;
} rank_link;

/* The node being split. With two classes, Gini impurity is twice the variance of an indicator, so
 * such a node is searched as a regression and has no `classes`. */
typedef struct {
    const cart_data *data;
    size_t count;
    const uint32_t *rows;
    const uint32_t *position_of; /* with sparse columns: `rows[position_of[row]]` is `row`, if it is here */
    double *weights, *products;  /* weight, and weight times target; padded with zeros */
    uint16_t *labels;            /* renumbered to count only the classes that are here */
    size_t classes;
    double *class_weights; /* padded with zeros */
    double weight, sum;
    double impurity; /* times `weight`, in the units of a gain */
    size_t least_rows;
    double least_weight;
    double poisson_mean; /* the mean target if the criterion is Poisson, else 0 */
    target_ranks ranks;
} cart_node;

/* With sparse columns: where `row` is in the node, or its count if it is not there. */
static inline size_t position_in(const cart_node *node, size_t row) {
    size_t position = node->position_of[row];
    return position < node->count && node->rows[position] == row ? position : node->count;
}

#define NO_SPLIT (-1.0)

/* The best so far. */
typedef struct {
    double gain;
    double bar; /* what the next must beat */
    uint32_t column;
    uint32_t cut; /* larger ranks go right */
    bool missing_right;
    bool gaps; /* from a random splitter, as is `threshold` in place of `cut` */
    double threshold;
    size_t coarseness; /* the most rows to a bin, on average, in any column tried */
} cart_split;

static const cart_split no_split = {.gain = NO_SPLIT, .bar = NO_SPLIT};

/* Gains that differ only by rounding are ties, and the first of them wins. */
static inline double bar_above(const cart_node *node, double gain) {
    return gain + 1e-12 * node->impurity;
}

/* The weight and the sum of a level's rows. Odd and even rows add to their own, so that fewer additions wait
 * for the last. */
typedef pair level_tally[2];

/* One thread's memory for searching. */
typedef struct {
    uint32_t *keys, *bins, *bin_rows;
    uint64_t *sorted, *spare; /* a key above a position */
    double *values, *histogram;
    double *left, *terms; /* for each class */
    rank_link *links;     /* for absolute error */
    /* For a condensed node. */
    double *few_weights, *few_products;
    uint16_t *few_labels;
    /* For a category: each row's key; two tables by key, of which `tallies` is zero between uses; and the
     * levels that are in the node. */
    uint32_t *row_keys, *place_of_key;
    level_tally *tallies;
    uint32_t *level_keys;
    double *level_weights, *level_sums, *level_scores;
    /* Of the best split, if it is on a category: the keys of the levels that go left, then the rest. */
    uint32_t *best_keys;
    size_t best_key_count;
} cart_searcher;

status cart_searcher_make(ctx *, const cart_data *, arena *keep, cart_searcher *);

/* How many doubles a searcher's histogram holds. */
static inline size_t histogram_room(size_t rows) {
    return 4 * rows + 64;
}

static inline double entropy_term(const cart_data *d, double weight) {
    if (weight <= 0)
        return 0;
    bool listed = weight <= (double)d->rows && weight == (double)(int64_t)weight;
    return listed ? d->entropy_terms[(int64_t)weight] : weight * log2(weight);
}

/* The keys on either side of a cut: MISSING_KEY and UINT32_MAX where there are none. */
typedef struct {
    uint32_t last_left, first_right;
    bool gaps;
} key_sides;

typedef struct {
    /* Sets a node's weights, products, their totals and its impurity, as for a regression. */
    void (*load_numbers)(cart_node *, const pair *by_row);
    /* Fills the searcher's `keys` with the ranks of the node's rows, and says whether they vary. */
    bool (*read_ranks)(cart_searcher *, const cart_node *, const cart_column *);
    key_sides (*divide_keys)(const uint32_t *keys, size_t count, uint32_t cut, bool missing_right,
                             uint8_t *goes_right);
} row_kernel_table;

SIMD_DECLARE(row_kernel_table, row_kernels)

/* Each search improves `best` if it can, without setting its column.  */
typedef struct {
    /* Cuts the order of the searcher's `keys`. */
    void (*search_keys)(cart_searcher *, const cart_node *, bool may_bin, cart_split *best);
    /* Sorts by `level_scores`. Each level's key, in `sorted` and in `keys`, is then its place from 1. */
    void (*sort_levels)(cart_searcher *, size_t count);
    /* Cuts the order in the searcher's `sorted`. */
    void (*scan_sorted)(const cart_searcher *, const cart_node *, cart_split *best);
    /* Tries one threshold, `draw` of the way from the least value to the greatest. False if they are equal.
     */
    bool (*search_at_random)(cart_searcher *, const cart_node *, const cart_column *, uint64_t draw,
                             cart_split *best);
    /* The gain from sending these class weights, padded with zeros, to the left. */
    double (*class_gain)(const cart_node *, const double *left);
} cart_kernel_table;

SIMD_DECLARE(cart_kernel_table, cart_kernels)

enum { MOST_SCREENED_ROWS = 256, MOST_SCREENED_CUTS = 32, MOST_SCREENED_CLASSES = 16 };

static inline bool can_screen(const cart_node *node, const cart_column *c) {
    return c->is_complete && MIN(node->count, c->levels) <= MOST_SCREENED_CUTS;
}

typedef struct {
    /* Of the `count` listed columns that can_screen, the place of the one with the best cut; `count` if none
     * varies. SIZE_MAX where it would not pay or could not be trusted. */
    size_t (*screen)(const cart_node *, const uint32_t *columns, size_t count);
} screen_kernel_table;

SIMD_DECLARE(screen_kernel_table, screen_kernels)

/* Splits the levels in the searcher's `keys` into two sets; `cut` is then how many go left. False if the
 * best is no better than chance. */
bool cart_search_levels(cart_searcher *, const cart_node *, const cart_column *, uint64_t draw,
                        cart_split *best);

/* For absolute error, once the node's weights are loaded: sets its `ranks` and its impurity. */
status cart_rank_targets(ctx *, cart_node *, const pair *by_row, double *median);

/* gains[i] becomes the gain from sending the searcher's sorted rows `from` to i to the left. */
void cart_absolute_gains(const cart_searcher *, const cart_node *, size_t from, double *gains);

/* The gain from sending left the rows that have a weight in `left_weights`. */
double cart_absolute_gain(const cart_node *, const double *left_weights, double left_weight);

/* Sets `marks[column]` for each column of a sparse block that has an entry in the node. */
void cart_mark_columns(const cart_node *, uint32_t mark, uint32_t *marks);

/* Makes a node whose rows are a sparse column's entries, and then its zeros as one row for each class.
 * Fills the searcher's `keys`, and says whether they vary. Limits on a leaf's rows mean nothing in it. */
bool cart_condense(cart_searcher *, const cart_node *, const cart_column *, cart_node *out);

/* A node while its tree grows. Its rows stay together, however they are split later. */
typedef struct {
    tree_node node;
    uint32_t start, count, left_count, depth;
    double gain, impurity;
    double median; /* for absolute error */
} growing_node;

typedef struct {
    const cart_data *data;
    growing_node *nodes;
    size_t node_count;
    uint32_t *rows;
    pair *by_row;
    double total_weight, weight_unit;
    buffer *level_words;
} growing_tree;

/* Prunes the nodes, and writes them out with their leaves' values. */
status cart_finish(ctx *, const growing_tree *, double *importances, arena *keep, tree *out);
