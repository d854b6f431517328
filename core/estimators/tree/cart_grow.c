/* Growing one tree. A node is searched, and its rows divided, as soon as it is made; it then waits in
 * the frontier for its children. Nothing recurses, so depth costs no stack. */
#include <float.h>

#include "core/base/pool.h"
#include "core/estimators/tree/cart_internal.h"
#include "core/estimators/tree/frontier.h"

enum {
    SHARED_SEARCH = 8192,     /* rows times columns, from which a lone tree's node uses every thread */
    FINE_BINS = 5,            /* rows to a bin, up to which bins hide nothing that matters */
    POLLED_ROWS = 4096,       /* from which a node looks for a cancel after each column */
    CLASS_COPIES = 4,         /* of a class's total, so that few additions wait for the last */
    FEWEST_SCREENED_ROWS = 3, /* two rows have one cut, so there is nothing to screen */
};

/* A side lighter than this share of its node is lost in rounding. */
static const double LIGHTEST_SIDE = 1e-10;

struct cart_grower {
    growing_tree tree;
    arena *memory;
    buffer level_words;
    frontier frontier;
    size_t max_depth, max_leaves, least_to_split;
    bool screens;
    cart_searcher searchers[POOL_MAX_WIDTH]; /* all but the first are made when first needed */
    cart_node node;
    double gain_unit; /* of the node's gains */
    uint32_t *spare_rows, *position_of, *columns;
    uint16_t *label_slots;
    double (*class_totals)[CLASS_COPIES];
    uint8_t *goes_right, *key_goes_right;
    double *column_bars, *importances;
    /* For the tree being grown. */
    cart_task task;
    size_t columns_per_split;
    double least_leaf_weight;
    uint64_t node_seed;
    size_t waiting_rows;          /* in the frontier's nodes; the rest are in leaves */
    uint32_t mark, *column_marks; /* unless 0, the mark of the sparse columns that have entries in the node */
};

static size_t rows_meant(param_value value, size_t rows) {
    return (size_t)(value.number < 1 ? ceil(value.number * (double)rows) : value.number);
}

static void set_limits(cart_grower *g, const cart_data *d) {
    const cart_params *p = d->params;
    g->node.least_rows = rows_meant(p->min_samples_leaf, d->rows);
    /* A count of 1 is not allowed here, so 1 is the fraction. */
    size_t to_split = p->min_samples_split.number == 1 ? d->rows : rows_meant(p->min_samples_split, d->rows);
    g->least_to_split = MAX(to_split, 2 * g->node.least_rows);
    g->max_depth = (size_t)param_number_or(p->max_depth, MAX_ROWS);
    g->max_leaves =
        MIN((size_t)param_number_or(p->max_leaf_nodes, MAX_ROWS), (size_t)1 << MIN(g->max_depth, 31));
    g->max_leaves = clamp_size(d->rows / g->node.least_rows, 1, g->max_leaves);
    /* The screen knows nothing of limits on a leaf. */
    g->screens = d->may_bin && p->splitter == SPLITTER_BEST &&
                 (d->impurity == IMPURITY_GINI || d->impurity == IMPURITY_SQUARED_ERROR) &&
                 g->node.least_rows == 1 && p->min_weight_fraction_leaf == 0;
}

static void release_words(void *words) {
    buffer_free(words);
}

static status make_ranks(ctx *cx, size_t rows, arena *keep, target_ranks *out) {
    out->targets = TRY_RAW(cx, keep, double, rows);
    out->positions = TRY_RAW(cx, keep, uint32_t, rows);
    out->rank_of = TRY_RAW(cx, keep, uint32_t, rows);
    out->ranked = TRY_RAW(cx, keep, pair, rows + 1);
    return OK;
}

status cart_grower_make(ctx *cx, const cart_data *d, arena *keep, cart_grower **out) {
    cart_grower *g = TRY_NEW(cx, keep, cart_grower, 1);
    size_t padded = d->rows + ROW_PADDING;
    g->memory = keep;
    g->level_words.budget = cx->budget;
    TRY(arena_defer(cx, keep, release_words, &g->level_words));
    set_limits(g, d);
    g->tree = (growing_tree){.data = d, .level_words = &g->level_words};
    g->tree.nodes = TRY_RAW(cx, keep, growing_node, 2 * g->max_leaves);
    g->tree.rows = TRY_NEW(cx, keep, uint32_t, padded);
    g->frontier.items = TRY_RAW(cx, keep, frontier_item, g->max_leaves);
    g->node.data = d;
    g->node.weights = TRY_RAW(cx, keep, double, padded);
    g->node.products = TRY_NEW(cx, keep, double, padded);
    g->node.labels = TRY_RAW(cx, keep, uint16_t, padded);
    g->node.class_weights = TRY_RAW(cx, keep, double, d->classes + ROW_PADDING);
    g->node.position_of = g->position_of = TRY_NEW(cx, keep, uint32_t, d->has_sparse ? d->rows : 0);
    g->spare_rows = TRY_RAW(cx, keep, uint32_t, padded);
    g->goes_right = TRY_RAW(cx, keep, uint8_t, padded);
    g->key_goes_right = TRY_RAW(cx, keep, uint8_t, d->most_levels + 1);
    g->class_totals = TRY_NEW(cx, keep, double[CLASS_COPIES], d->classes);
    g->label_slots = TRY_NEW(cx, keep, uint16_t, d->classes);
    g->tree.by_row = TRY_RAW(cx, keep, pair, d->rows);
    g->columns = TRY_RAW(cx, keep, uint32_t, d->width);
    g->column_marks = TRY_RAW(cx, keep, uint32_t, d->has_sparse ? d->width : 0);
    g->column_bars = TRY_RAW(cx, keep, double, d->width);
    g->importances = TRY_RAW(cx, keep, double, d->width);
    if (d->impurity == IMPURITY_ABSOLUTE_ERROR)
        TRY(make_ranks(cx, d->rows, keep, &g->node.ranks));
    *out = g;
    return cart_searcher_make(cx, d, keep, &g->searchers[0]);
}

const double *cart_importances(const cart_grower *g) {
    return g->importances;
}

/* `apart` is the distance between the labels, if the targets are two classes. */
static void load_as_numbers(cart_grower *g, double apart) {
    row_kernels()->load_numbers(&g->node, g->tree.by_row);
    g->gain_unit = g->node.data->classes ? 2 / (apart * apart) : 1;
}

static void load_classes(cart_grower *g) {
    cart_node *node = &g->node;
    const cart_data *d = node->data;
    uint16_t met[MAX_CLASSES], classes = 0;
    double(*totals)[CLASS_COPIES] = g->class_totals;
    for (size_t i = 0; i < node->count; i++) {
        pair row = g->tree.by_row[node->rows[i]];
        uint16_t label = label_of(row), *slot = &g->label_slots[label];
        if (*slot == 0) {
            met[classes] = label;
            *slot = ++classes;
        }
        node->labels[i] = *slot - 1;
        totals[label][i % CLASS_COPIES] += node->weights[i] = row[WEIGHT];
    }
    memset(node->weights + node->count, 0, ROW_PADDING / 2 * sizeof(double));
    memset(node->class_weights + classes, 0, 4 * sizeof(double));
    double weight = 0, terms = 0;
    bool gini = d->impurity == IMPURITY_GINI;
    for (size_t k = 0; k < classes; k++) {
        double *parts = totals[met[k]],
               w = node->class_weights[k] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
        memset(parts, 0, sizeof *totals);
        g->label_slots[met[k]] = 0;
        weight += w;
        terms += gini ? w * w : entropy_term(d, w);
    }
    node->classes = classes;
    node->weight = weight;
    node->impurity = classes == 1 ? 0 : gini ? weight - terms / weight : entropy_term(d, weight) - terms;
    g->gain_unit = 1;
    if (gini && classes == 2)
        load_as_numbers(g, met[1] - met[0]);
}

/* After load_as_numbers: replaces the squared error by half the Poisson deviance. */
static void load_poisson(cart_grower *g) {
    cart_node *node = &g->node;
    const pair *by_row = g->tree.by_row;
    double sum = 0, deviance = 0;
    for (size_t i = 0; i < node->count; i++)
        sum += node->weights[i] * by_row[node->rows[i]][TARGET];
    double mean = node->poisson_mean = sum / node->weight;
    if (node->impurity == 0)
        return;
    for (size_t i = 0; i < node->count; i++) {
        double y = by_row[node->rows[i]][TARGET];
        deviance += node->weights[i] * ((y > 0 ? y * log(y / mean) : 0) - (y - mean));
    }
    node->impurity = MAX(deviance, DBL_EPSILON * sum);
}

static void load_node(cart_grower *g, const growing_node *grown) {
    cart_node *node = &g->node;
    const cart_data *d = node->data;
    node->rows = g->tree.rows + grown->start;
    node->count = grown->count;
    if (!d->classes || (d->classes == 2 && d->impurity == IMPURITY_GINI))
        load_as_numbers(g, 1);
    else
        load_classes(g);
    if (d->impurity == IMPURITY_POISSON)
        load_poisson(g);
    node->least_weight = MAX(g->least_leaf_weight, LIGHTEST_SIDE * node->weight);
    for (uint32_t i = 0; d->has_sparse && i < node->count; i++)
        g->position_of[node->rows[i]] = i;
}

static uint64_t draw_for(const cart_grower *g, size_t place) {
    return rng_next(&(rng){g->node_seed + place});
}

static bool search_condensed(const cart_grower *g, cart_searcher *s, size_t place, cart_split *best) {
    const cart_column *c = &g->node.data->columns[g->columns[place]];
    cart_node few;
    if (!cart_condense(s, &g->node, c, &few))
        return false;
    if (g->node.data->params->splitter == SPLITTER_RANDOM)
        return cart_kernels()->search_at_random(s, &few, &(cart_column){.values = c->values},
                                                draw_for(g, place), best);
    cart_kernels()->search_keys(s, &few, false, best);
    return true;
}

/* Tries the column at `place` in this node's order, and counts it in `useful` if it offered a split. */
static inline status search_column(ctx *cx, const cart_grower *g, cart_searcher *s, size_t place,
                                   bool may_bin, cart_split *best, bool *useful) {
    const cart_node *node = &g->node;
    const cart_column *c = &node->data->columns[g->columns[place]];
    const cart_kernel_table *search = cart_kernels();
    double bar = best->bar;
    bool varies;
    if (c->entry_rows && g->mark && g->column_marks[g->columns[place]] != g->mark) {
        varies = false;
    } else if (c->entry_rows && node->least_rows == 1 && node->data->impurity != IMPURITY_ABSOLUTE_ERROR) {
        varies = search_condensed(g, s, place, best);
    } else if (!c->is_category && node->data->params->splitter == SPLITTER_RANDOM) {
        varies = search->search_at_random(s, node, c, draw_for(g, place), best);
    } else {
        varies = row_kernels()->read_ranks(s, node, c);
        if (varies && c->is_category)
            varies = cart_search_levels(s, node, c, draw_for(g, place), best);
        else if (varies)
            search->search_keys(s, node, may_bin, best);
    }
    best->column = best->bar == bar ? best->column : g->columns[place];
    *useful |= varies;
    return node->count < POLLED_ROWS ? OK : ctx_poll(cx);
}

static void draw_column(cart_grower *g, size_t place) {
    size_t other = place + rng_below(&g->task.random, g->task.column_count - place);
    SWAP(g->columns[place], g->columns[other]);
}

/* The result of screening the node's columns, or SIZE_MAX. */
static size_t screen_columns(cart_grower *g, size_t *drawn) {
    const cart_node *node = &g->node;
    if (!g->screens || node->count > MOST_SCREENED_ROWS || node->count < FEWEST_SCREENED_ROWS ||
        node->classes > MOST_SCREENED_CLASSES)
        return SIZE_MAX;
    while (*drawn < g->columns_per_split)
        draw_column(g, (*drawn)++);
    return screen_kernels()->screen(node, g->columns, g->columns_per_split);
}

/* Goes past `columns_per_split` while no column has varied, and stops at a perfect split. */
static status search_in_turn(ctx *cx, cart_grower *g, bool may_bin, size_t *drawn, cart_split *best) {
    size_t favourite = screen_columns(g, drawn), screened = favourite == SIZE_MAX ? 0 : g->columns_per_split;
    bool useful = false;
    *best = no_split;
    for (size_t place = 0; place < g->task.column_count && (place < g->columns_per_split || !useful) &&
                           best->bar < g->node.impurity;
         place++) {
        if (place == *drawn)
            draw_column(g, (*drawn)++);
        if (place >= screened || place == favourite ||
            !can_screen(&g->node, &g->node.data->columns[g->columns[place]]))
            TRY(search_column(cx, g, &g->searchers[0], place, may_bin, best, &useful));
    }
    return OK;
}

static status rate_column(ctx *cx, void *argument, size_t place) {
    cart_grower *g = argument;
    cart_searcher *s = &g->searchers[cx->slot];
    if (!s->keys)
        TRY(cart_searcher_make(cx, g->node.data, g->memory, s));
    cart_split found = no_split;
    bool useful = false;
    TRY(search_column(cx, g, s, place, false, &found, &useful));
    g->column_bars[place] = found.bar;
    return OK;
}

/* Rates the columns on every thread, and then searches the winner again for the details. */
static status search_together(ctx *cx, cart_grower *g, cart_split *best) {
    size_t drawn = 0, winner = 0;
    while (drawn < g->columns_per_split)
        draw_column(g, drawn++);
    TRY(parallel_for(cx, drawn, rate_column, g));
    for (size_t place = 1; place < drawn; place++)
        if (g->column_bars[place] > bar_above(&g->node, g->column_bars[winner]))
            winner = place;
    if (g->column_bars[winner] < 0)
        return search_in_turn(cx, g, false, &drawn, best);
    bool useful = false;
    *best = no_split;
    return search_column(cx, g, &g->searchers[0], winner, false, best, &useful);
}

static status search_node(ctx *cx, cart_grower *g, cart_split *best) {
    const cart_node *node = &g->node;
    g->node_seed = rng_next(&g->task.random);
    /* Reading the node's rows costs less than reading the columns that it will try. */
    bool by_rows =
        node->data->has_sparse && node->count * node->data->width < g->columns_per_split * node->data->rows;
    g->mark = by_rows ? (uint32_t)g->tree.node_count : 0;
    if (by_rows)
        cart_mark_columns(node, g->mark, g->column_marks);
    if (g->task.alone && g->columns_per_split > 3 && node->count * g->columns_per_split >= SHARED_SEARCH &&
        !node->data->has_sparse)
        return search_together(cx, g, best);
    size_t drawn = 0;
    TRY(search_in_turn(cx, g, node->data->may_bin, &drawn, best));
    /* A cut inside a bin can gain about as much impurity as the bin's rows hold. If that could beat what
     * was found, a fine signal may be hiding there. */
    double hidden = (double)best->coarseness * node->impurity / (double)node->count;
    if (best->coarseness && best->bar < (best->coarseness > FINE_BINS ? hidden : 0))
        return search_in_turn(cx, g, false, &drawn, best);
    return OK;
}

/* Each of the next three fills `goes_right`, sets a number's threshold, and says whether there are gaps. */

static bool divide_by_rank(cart_grower *g, const cart_column *c, cart_split *split, tree_node *out) {
    const uint32_t *keys = g->searchers[0].keys;
    row_kernels()->read_ranks(&g->searchers[0], &g->node, c);
    bool only_gaps = split->cut == MISSING_KEY; /* go right, as in scikit-learn */
    split->missing_right |= only_gaps;
    key_sides sides = row_kernels()->divide_keys(keys, g->node.count, only_gaps ? MAX_ROWS : split->cut,
                                                 split->missing_right, g->goes_right);
    bool between = sides.last_left != MISSING_KEY && sides.first_right != UINT32_MAX;
    out->threshold = key_of_number(
        between ? threshold_between(c->values[sides.last_left], c->values[sides.first_right]) : INFINITY);
    return sides.gaps;
}

static bool divide_by_value(cart_grower *g, const cart_column *c, const cart_split *split, tree_node *out) {
    if (c->entry_rows)
        row_kernels()->read_ranks(&g->searchers[0], &g->node, c);
    const uint32_t *index = c->entry_rows ? g->searchers[0].keys : g->node.rows;
    uint8_t *restrict goes_right = g->goes_right;
    const double *values = c->values;
    double threshold = split->threshold;
    size_t count = g->node.count;
    if (split->missing_right)
        for (size_t i = 0; i < count; i++)
            goes_right[i] = !(values[index[i]] <= threshold);
    else
        for (size_t i = 0; i < count; i++)
            goes_right[i] = values[index[i]] > threshold;
    out->threshold = key_of_number(threshold);
    return split->gaps;
}

static bool divide_by_level(cart_grower *g, const cart_column *c, cart_split *split) {
    const cart_searcher *s = &g->searchers[0];
    const uint32_t *keys = s->keys, *levels = s->best_keys;
    uint8_t *restrict key_goes_right = g->key_goes_right, *restrict goes_right = g->goes_right;
    bool gaps = false;
    for (size_t place = 0, count = s->best_key_count, cut = split->cut; place < count; place++) {
        key_goes_right[levels[place]] = place >= cut;
        gaps |= levels[place] == MISSING_KEY;
    }
    gather_ranks(c, g->node.rows, g->node.count, s->keys);
    for (size_t i = 0, count = g->node.count; i < count; i++)
        goes_right[i] = key_goes_right[keys[i]];
    split->missing_right = gaps && key_goes_right[MISSING_KEY];
    return gaps;
}

/* Keeps each side ascending, which is the order that columns are quick to read in. */
static uint32_t partition_rows(cart_grower *g, uint32_t *rows, size_t count) {
    const uint8_t *goes_right = g->goes_right;
    uint32_t *spare = g->spare_rows;
    size_t right = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        rows[i - right] = spare[right] = row;
        right += goes_right[i];
    }
    memcpy(rows + count - right, spare, right * sizeof *rows);
    return (uint32_t)(count - right);
}

static status apply_split(ctx *cx, cart_grower *g, cart_split *split, growing_node *grown) {
    const cart_data *d = g->node.data;
    const cart_column *c = &g->node.data->columns[split->column];
    bool gaps = c->is_category                           ? divide_by_level(g, c, split)
                : d->params->splitter == SPLITTER_RANDOM ? divide_by_value(g, c, split, &grown->node)
                                                         : divide_by_rank(g, c, split, &grown->node);
    grown->left_count = partition_rows(g, g->tree.rows + grown->start, grown->count);
    bool missing_right = gaps ? split->missing_right : 2 * grown->left_count <= grown->count;
    grown->node.test = test_of_input(split->column, missing_right ? TEST_MISSING_RIGHT : 0);
    if (!c->is_category)
        return OK;
    const cart_searcher *s = &g->searchers[0];
    return node_list_levels(cx, &grown->node, s->best_keys + (missing_right ? 0 : split->cut),
                            missing_right ? split->cut : s->best_key_count - split->cut, &g->level_words);
}

static status add_node(ctx *cx, cart_grower *g, uint32_t start, uint32_t count, uint32_t depth) {
    const cart_data *d = g->node.data;
    size_t index = g->tree.node_count++;
    growing_node *grown = &g->tree.nodes[index];
    *grown = (growing_node){.start = start, .count = count, .depth = depth};
    if (count == 1)
        return OK;
    load_node(g, grown);
    if (d->impurity == IMPURITY_ABSOLUTE_ERROR)
        TRY(cart_rank_targets(cx, &g->node, g->tree.by_row, &grown->median));
    grown->impurity = g->node.impurity * g->gain_unit / g->node.weight;
    if (depth >= g->max_depth || count < g->least_to_split || g->node.impurity <= 0 ||
        g->node.weight < 2 * g->least_leaf_weight)
        return OK;
    cart_split split;
    TRY(search_node(cx, g, &split));
    grown->gain = split.gain * g->gain_unit / g->tree.total_weight;
    if (split.gain == NO_SPLIT ||
        unscaled_impurity(d, grown->gain) + DBL_EPSILON < d->params->min_impurity_decrease)
        return OK;
    TRY(apply_split(cx, g, &split, grown));
    frontier_push(&g->frontier, index, grown->gain);
    g->waiting_rows += count;
    return OK;
}

/* Lists the rows that have weight, in a unit that keeps the fourth power of a total in range. */
static uint32_t take_rows(cart_grower *g) {
    growing_tree *k = &g->tree;
    const double *given = g->task.weights;
    uint32_t count = 0;
    double largest = given ? 0 : 1, total = 0;
    for (size_t row = 0; given && row < k->data->rows; row++)
        largest = MAX(largest, given[row]);
    k->weight_unit = largest > 1e-9 && largest < 1e9 ? 1 : largest;
    for (uint32_t row = 0; row < k->data->rows; row++) {
        double weight = !given ? 1 : k->weight_unit == 1 ? given[row] : given[row] / k->weight_unit;
        k->by_row[row] = (pair){weight, k->data->targets[row]};
        total += weight;
        k->rows[count] = row;
        count += weight > 0;
    }
    k->total_weight = total;
    return count;
}

status cart_grow(ctx *cx, cart_grower *g, cart_task task, arena *keep, tree *out) {
    const cart_data *d = g->node.data;
    g->task = task;
    g->task.column_count = task.columns ? task.column_count : d->width;
    for (uint32_t j = 0; j < g->task.column_count; j++)
        g->columns[j] = task.columns ? task.columns[j] : j;
    g->columns_per_split =
        MIN(amount_of(d->params->max_features, g->task.column_count), g->task.column_count);
    g->tree.node_count = g->level_words.size = g->frontier.count = g->waiting_rows = 0;
    g->frontier.best_first = param_is_set(d->params->max_leaf_nodes);
    memset(g->column_marks, 0, d->has_sparse ? d->width * sizeof *g->column_marks : 0);
    uint32_t rows = take_rows(g);
    g->least_leaf_weight = d->params->min_weight_fraction_leaf * g->tree.total_weight;
    TRY(add_node(cx, g, 0, rows, 0));
    for (size_t leaves = 1; g->frontier.count && leaves < g->max_leaves; leaves++) {
        TRY(ctx_poll(cx));
        size_t index = frontier_pop(&g->frontier);
        growing_node *parent = &g->tree.nodes[index];
        parent->node.skip = (uint32_t)(g->tree.node_count - index);
        if (task.alone)
            ctx_progress(cx, 1 - (double)g->waiting_rows / rows);
        g->waiting_rows -= parent->count;
        TRY(add_node(cx, g, parent->start, parent->left_count, parent->depth + 1));
        TRY(add_node(cx, g, parent->start + parent->left_count, parent->count - parent->left_count,
                     parent->depth + 1));
    }
    return cart_finish(cx, &g->tree, g->importances, keep, out);
}
