/* The leaf with the best split is split next. Only the smaller child's rows are counted; the larger
 * child's histogram is its parent's less that. */
#include "core/estimators/boosting/grower.h"

/* Rows in one parallel task, when a finished tree's values are added to the scores. */
enum { SHARED_UPDATE_ROWS = 16384 };

status boosting_grower_make(ctx *cx, const binned_table *t, const boosting_loss *loss,
                            const boosting_limits *limits, arena *keep, boosting_grower **out) {
    boosting_grower *g = TRY_NEW(cx, keep, boosting_grower, 1);
    size_t possible = MAX(t->training_rows / limits->min_samples_leaf, 1),
           blocks = divide_up(t->training_rows, LOSS_BLOCK);
    *g = (boosting_grower){.table = t, .loss = loss, .limits = limits, .memory = keep};
    g->max_leaves = MIN(possible, limits->max_leaves);
    /* Where the limit cannot bind, the order is free, and depth first holds fewer histograms. */
    g->frontier.best_first = limits->max_leaves < possible;
    g->frontier.items = TRY_RAW(cx, keep, frontier_item, g->max_leaves);
    g->nodes = TRY_RAW(cx, keep, boosting_node, 2 * g->max_leaves);
    g->free_histograms = TRY_RAW(cx, keep, gradient_sums *, g->max_leaves + 1);
    g->by_row = TRY_RAW(cx, keep, gradient_sums, t->training_rows);
    g->block_totals = TRY_RAW(cx, keep, derivative_totals, blocks);
    g->block_sums = TRY_RAW(cx, keep, gradient_sums, blocks);
    g->group_splits = TRY_RAW(cx, keep, boosting_split, 2 * t->group_count);
    g->claimed = TRY_RAW(cx, keep, atomic_bool, t->group_count);
    g->allowed = TRY_RAW(cx, keep, uint8_t, 2 * t->column_count);
    g->goes_right = TRY_RAW(cx, keep, uint8_t, t->most_bins);
    *out = g;
    return row_partition_make(cx, t->rows, g->by_row,
                              limits->row_share < 1 ? t->training_rows + 1 : t->training_rows / 2 + 1, keep,
                              &g->partition);
}

static status take_histogram(ctx *cx, boosting_grower *g, boosting_node *d) {
    d->histogram = g->free_count ? g->free_histograms[--g->free_count]
                                 : TRY_RAW(cx, g->memory, gradient_sums, g->table->bin_count);
    return OK;
}

static void release_histogram(boosting_grower *g, boosting_node *d) {
    if (d->histogram)
        g->free_histograms[g->free_count++] = d->histogram;
    d->histogram = NULL;
}

static void await_split(boosting_grower *g, boosting_node *d) {
    if (d->split.gain > 0)
        frontier_push(&g->frontier, (size_t)(d - g->nodes), d->split.gain);
    else
        release_histogram(g, d);
}

static bool right_is_larger(const boosting_grower *g, const boosting_node *d) {
    return 2 * (d->split.left[HESSIAN] & g->rules.count_mask) <= d->training.count;
}

/* Both fill `goes_right` and write the node. In a column that had no gaps, they go to the larger side. */

static void write_number_split(boosting_grower *g, boosting_node *d, const binned_column *c) {
    bool missing_right = c->gaps ? d->split.missing_right : right_is_larger(g, d);
    for (size_t bin = 0; bin < c->bin_count; bin++)
        g->goes_right[bin] = bin == MISSING_BIN ? missing_right : bin > d->split.cut;
    d->node.threshold =
        key_of_number(d->split.cut == MISSING_BIN ? -INFINITY : c->thresholds[d->split.cut - 1]);
    d->node.test = test_of_input(c->column, missing_right ? TEST_MISSING_RIGHT : 0);
}

static status write_level_split(ctx *cx, boosting_grower *g, boosting_node *d, const binned_column *c,
                                buffer *words) {
    level_order *order = &g->orders[0];
    size_t count, listed = 0;
    TRY(boosting_order_levels(cx, g, d, c, order, &count));
    memset(g->goes_right, true, c->bin_count);
    for (size_t i = 0; i < d->split.cut; i++)
        g->goes_right[order->bins[d->split.from_top ? count - 1 - i : i]] = false;
    if (!c->gaps)
        g->goes_right[MISSING_BIN] = right_is_larger(g, d);
    for (size_t bin = 1; bin < c->bin_count; bin++)
        if (g->goes_right[bin] != g->goes_right[MISSING_BIN])
            order->bins[listed++] = c->key_of_bin[bin];
    d->node.test = test_of_input(c->column, g->goes_right[MISSING_BIN] ? TEST_MISSING_RIGHT : 0);
    return node_list_levels(cx, &d->node, order->bins, listed, words);
}

/* Under a constraint, the children's values and all below them stay on their own side of the middle. */
static void inherit(const boosting_grower *g, const boosting_node *parent, int direction,
                    boosting_node *children) {
    gradient_sums sides[2] = {parent->split.left, parent->totals.total - parent->split.left};
    double middle = 0;
    for (size_t side = 0; side < 2; side++) {
        children[side] = (boosting_node){.totals = parent->totals, .depth = parent->depth + 1};
        children[side].totals.total = sides[side];
        middle += best_value(&g->rules, &parent->totals, sides[side]) / 2;
    }
    if (direction)
        children[direction < 0].totals.highest = children[direction > 0].totals.lowest = middle;
}

static status split_leaf(ctx *cx, boosting_grower *g, boosting_node *parent, bool is_last, buffer *words) {
    const binned_column *c = &g->table->columns[parent->split.column];
    if (c->is_category)
        TRY(write_level_split(cx, g, parent, c, words));
    else
        write_number_split(g, parent, c);
    boosting_node *children = &g->nodes[g->node_count];
    g->node_count += 2;
    parent->node.skip = (uint32_t)(children - parent);
    inherit(g, parent, g->limits->directions[c->column], children);
    ordered_side smaller = right_is_larger(g, parent) ? ORDER_LEFT : ORDER_RIGHT;
    row_range training[2], validation[2];
    TRY(row_partition_split(cx, &g->partition, parent->validation, c, g->goes_right, ORDER_NEITHER,
                            validation));
    TRY(row_partition_split(cx, &g->partition, parent->training, c, g->goes_right,
                            is_last ? ORDER_NEITHER : smaller, training));
    for (size_t side = 0; side < 2; side++) {
        children[side].training = training[side];
        children[side].validation = validation[side];
    }
    boosting_node *counted = &children[smaller], *other = &children[1 - smaller];
    SWAP(other->histogram, parent->histogram);
    if (!is_last && boosting_may_split(g, other)) {
        TRY(take_histogram(cx, g, counted));
        TRY(boosting_find_splits(cx, g, counted, other));
    }
    await_split(g, other);
    await_split(g, counted);
    return OK;
}

/* Moves the rows that this tree goes without to the front of the validation rows, which also only take its
 * values. */
static void subsample_rows(boosting_grower *g, boosting_node *root) {
    const row_partition *p = &g->partition;
    uint32_t all = root->training.count, kept = 0, bar = (uint32_t)(g->limits->row_share * UINT32_MAX);
    gradient_sums total = {0};
    rng random = g->random;
    for (uint32_t row = 0; row < all; row++) {
        bool drawn = (uint32_t)rng_next(&random) <= bar;
        p->rows[kept] = p->spare[row - kept] = row;
        p->ordered[kept] = g->by_row[row];
        total += g->by_row[row] & -(int64_t)drawn;
        kept += drawn;
    }
    memcpy(p->rows + kept, p->spare, (all - kept) * sizeof *p->rows);
    g->random = random;
    if (kept == 0)
        return;
    root->totals.total = total;
    root->training.count = kept;
    root->validation = (row_range){kept, (uint32_t)g->table->rows - kept};
}

static status start_root(ctx *cx, boosting_grower *g) {
    uint32_t training = (uint32_t)g->table->training_rows, rows = (uint32_t)g->table->rows;
    boosting_node *root = g->nodes;
    *root = (boosting_node){.totals = {.lowest = -INFINITY, .highest = INFINITY},
                            .training = {0, training},
                            .validation = {training, rows - training}};
    g->node_count = 1;
    g->frontier.count = 0;
    for (uint32_t row = training; row < rows; row++)
        g->partition.rows[row] = row;
    TRY(boosting_take_derivatives(cx, g, &root->totals.total));
    if (g->limits->row_share < 1)
        subsample_rows(g, root);
    if (g->table->column_count == 0 || !boosting_may_split(g, root))
        return OK;
    TRY(take_histogram(cx, g, root));
    TRY(boosting_find_splits(cx, g, root, NULL));
    await_split(g, root);
    return OK;
}

static status value_leaf(ctx *cx, void *argument, size_t index) {
    const boosting_grower *g = argument;
    boosting_node *d = &g->nodes[index];
    if (d->node.skip)
        return OK;
    double value = 0, unit = g->units.hessian_scale / g->units.gradient_scale;
    row_set rows = {.index = g->partition.rows + d->training.start, .count = d->training.count};
    if (loss_is_pinball(g->loss->kind))
        TRY(loss_residual_quantile(cx, g->loss, rows, &value));
    else if (index > 0)
        value = best_value(&g->rules, &d->totals, d->totals.total) * unit;
    d->node.value = value * g->limits->learning_rate;
    return OK;
}

static size_t rows_before(const uint32_t *rows, size_t count, size_t limit) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (rows[middle] < limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Each task takes a stretch of rows from every leaf, so no two write to the same cache line. */
static status add_values(ctx *cx, void *argument, size_t first, size_t end) {
    const boosting_grower *g = argument;
    double *raw = g->loss->raw + g->score * g->table->rows;
    for (const boosting_node *d = g->nodes; d < g->nodes + g->node_count; d++) {
        double value = d->node.value;
        for (size_t part = 0; part < 2 && !d->node.skip; part++) {
            row_range range = part ? d->validation : d->training;
            const uint32_t *rows = g->partition.rows + range.start;
            size_t stop = rows_before(rows, range.count, end);
            for (size_t i = rows_before(rows, stop, first); i < stop; i++)
                raw[rows[i]] += value;
        }
    }
    return OK;
}

/* Ranking the sides by their mean gradient says nothing of their quantiles, so constraints are applied
 * again: each subtree is clamped to its side of a point between its own values and its sibling's. */
static void keep_order(boosting_grower *g) {
    for (size_t i = g->node_count; i-- > 0;) {
        boosting_node *d = &g->nodes[i], *left = d + d->node.skip;
        d->mean = !d->node.skip
                      ? d->node.value
                      : (left[0].mean * left[0].training.count + left[1].mean * left[1].training.count) /
                            d->training.count;
    }
    for (boosting_node *d = g->nodes; d < g->nodes + g->node_count; d++) {
        double mean = MAX(d->totals.lowest, MIN(d->mean, d->totals.highest));
        if (!d->node.skip) {
            d->node.value = mean;
            continue;
        }
        boosting_node *children = d + d->node.skip;
        int8_t direction = g->limits->directions[node_input(&d->node)];
        children[0].totals.lowest = children[1].totals.lowest = d->totals.lowest;
        children[0].totals.highest = children[1].totals.highest = d->totals.highest;
        if (direction)
            children[direction < 0].totals.highest = children[direction > 0].totals.lowest = mean;
    }
}

static status write_tree(ctx *cx, boosting_grower *g, const buffer *words, arena *keep, tree *out) {
    TRY(buffer_status(cx, words));
    *out = (tree){.node_count = g->node_count, .word_count = words->size / sizeof(uint32_t)};
    out->nodes = TRY_RAW(cx, keep, tree_node, out->node_count);
    out->level_words = TRY_COPY(cx, keep, uint32_t, words->data, out->word_count);
    leaf_record *leaves = TRY_RAW(cx, keep, leaf_record, tree_leaf_count(out));
    out->leaves = leaves;
    for (size_t i = 0; i < g->node_count; i++) {
        boosting_node *d = &g->nodes[i];
        release_histogram(g, d);
        out->nodes[i] = d->node;
        if (!d->node.skip)
            *leaves++ = (leaf_record){d->training.count,
                                      (float)((double)d->totals.total[HESSIAN] / g->units.hessian_scale)};
    }
    return OK;
}

status boosting_grow(ctx *cx, boosting_grower *g, size_t score, rng random, arena *keep, tree *out) {
    BUFFER(words, cx);
    g->score = score;
    g->random = random;
    TRY(start_root(cx, g));
    for (size_t leaves = 1; g->frontier.count && leaves < g->max_leaves; leaves++)
        TRY(split_leaf(cx, g, &g->nodes[frontier_pop(&g->frontier)], leaves + 1 == g->max_leaves, &words));
    bool by_quantile = loss_is_pinball(g->loss->kind);
    if (by_quantile)
        TRY(parallel_for(cx, g->node_count, value_leaf, g));
    for (size_t i = 0; !by_quantile && i < g->node_count; i++)
        TRY(value_leaf(cx, g, i));
    if (by_quantile)
        keep_order(g);
    TRY(parallel_ranges(cx, g->table->rows, SHARED_UPDATE_ROWS, add_values, g));
    return write_tree(cx, g, &words, keep, out);
}
