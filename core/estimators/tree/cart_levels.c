/* Splitting a category into two sets of levels. Ordering the levels by their mean target puts the best
 * split among the cuts of that order (Fisher, 1958), and the same holds for two classes. With more
 * classes, every set is tried if the levels are few; otherwise the order is by each of the heaviest
 * classes in turn. Gaps count as a level. */
#include "core/estimators/tree/cart_internal.h"

enum {
    FEW_LEVELS = 12,
    FEW_LEVELS_IN_FORESTS = 6,
    CLASSES_TRIED = 4,
    MANY_LEVELS = 32, /* above this, a column must beat what chance would give it */
};

typedef struct {
    cart_searcher *s;
    const cart_node *node;
    const cart_column *column;
    size_t levels; /* in the node */
    double handicap;
    cart_split *best;
    bool useful;
} level_search;

/* After tallying. Looks through the column's keys or the node's rows, whichever are fewer. */
static size_t list_levels(const level_search *l) {
    const uint32_t *keys = l->s->row_keys;
    uint32_t *listed = l->s->level_keys, *last_row = l->s->place_of_key;
    size_t rows = l->node->count, count = 0;
    if (l->column->levels < rows) {
        for (uint32_t key = 0; key <= l->column->levels; key++) {
            listed[count] = key;
            count += l->s->tallies[key][0][0] + l->s->tallies[key][1][0] > 0;
        }
        return count;
    }
    for (uint32_t i = 0; i < rows; i++)
        last_row[keys[i]] = i;
    for (uint32_t i = 0; i < rows; i++) {
        listed[count] = keys[i];
        count += last_row[keys[i]] == i;
    }
    return count;
}

/* Lists the node's levels, and scores each by its mean target or, with classes, by its share of `label`. */
static void score_by_mean(level_search *l, size_t label) {
    cart_searcher *s = l->s;
    const cart_node *node = l->node;
    const uint32_t *keys = s->row_keys;
    const double *weights = node->weights, *products = node->classes ? s->values : node->products;
    level_tally *tallies = s->tallies;
    for (size_t i = 0; node->classes && i < node->count; i++)
        s->values[i] = weights[i] * (node->labels[i] == label);
    for (size_t i = 0, count = node->count; i < count; i++)
        tallies[keys[i]][i % 2] += (pair){weights[i], products[i]};
    l->levels = list_levels(l);
    for (size_t slot = 0; slot < l->levels; slot++) {
        pair *halves = tallies[s->level_keys[slot]], tally = halves[0] + halves[1];
        halves[0] = halves[1] = (pair){0};
        s->level_weights[slot] = tally[0];
        s->level_sums[slot] = tally[1];
        s->level_scores[slot] = tally[1] / tally[0];
    }
}

/* After score_by_mean: scores each level by the rank of its median target instead. */
static void score_by_median(const level_search *l) {
    cart_searcher *s = l->s;
    const target_ranks *ranks = &l->node->ranks;
    for (uint32_t slot = 0; slot < l->levels; slot++) {
        s->place_of_key[s->level_keys[slot]] = slot;
        s->level_sums[slot] = 0;
    }
    for (size_t i = 0; i < l->node->count; i++) {
        size_t position = ranks->positions[i], slot = s->place_of_key[s->row_keys[position]];
        if (2 * s->level_sums[slot] < s->level_weights[slot])
            s->level_scores[slot] = (double)i;
        s->level_sums[slot] += l->node->weights[position];
    }
}

/* Scores the levels of the best set 0 and the rest 1. A Gray code moves one level at a time. */
static void score_by_best_set(const level_search *l) {
    const cart_node *node = l->node;
    size_t classes = node->classes, level_rows[FEW_LEVELS] = {0}, left_rows = 0;
    double *table = memset(l->s->histogram, 0, l->levels * classes * sizeof *table), best_gain = NO_SPLIT;
    double *left = memset(l->s->left, 0, (classes + ROW_PADDING) * sizeof *left);
    for (uint32_t slot = 0; slot < l->levels; slot++)
        l->s->place_of_key[l->s->level_keys[slot]] = slot;
    for (size_t i = 0; i < node->count; i++) {
        size_t slot = l->s->place_of_key[l->s->row_keys[i]];
        table[slot * classes + node->labels[i]] += node->weights[i];
        level_rows[slot]++;
    }
    unsigned set = 0, best_set = 0;
    for (unsigned turn = 1; 2 * turn < 1U << l->levels; turn++) {
        unsigned moved = (unsigned)__builtin_ctz(turn);
        set ^= 1U << moved;
        bool joins = set >> moved & 1;
        left_rows = joins ? left_rows + level_rows[moved] : left_rows - level_rows[moved];
        for (size_t k = 0; k < classes; k++)
            left[k] += (joins ? 1 : -1) * table[moved * classes + k];
        double gain = cart_kernels()->class_gain(node, left);
        if (gain > best_gain && MIN(left_rows, node->count - left_rows) >= node->least_rows) {
            best_gain = gain;
            best_set = set;
        }
    }
    for (size_t slot = 0; slot < l->levels; slot++)
        l->s->level_scores[slot] = !(best_set >> slot & 1);
}

/* The best cut of the levels in order of score. Where only weights and sums matter, each level can stand for
 * all its rows. */
static cart_split cut_order(const level_search *l) {
    cart_searcher *s = l->s;
    cart_split found = no_split;
    cart_node node = *l->node;
    cart_kernels()->sort_levels(s, l->levels);
    for (size_t slot = 0; slot < l->levels; slot++)
        s->place_of_key[s->level_keys[slot]] = s->keys[slot];
    if (node.classes || node.least_rows > 1 || node.data->impurity == IMPURITY_ABSOLUTE_ERROR) {
        for (size_t i = 0; i < node.count; i++)
            s->keys[i] = s->place_of_key[s->row_keys[i]];
        cart_kernels()->search_keys(s, &node, false, &found);
    } else {
        node.count = l->levels;
        node.weights = s->level_weights;
        node.products = s->level_sums;
        cart_kernels()->scan_sorted(s, &node, &found);
    }
    return found;
}

static void try_order(level_search *l) {
    cart_split found = cut_order(l);
    /* A split that is no better than chance is still better than none. */
    double merit = found.gain >= l->handicap ? bar_above(l->node, found.gain - l->handicap) : NO_SPLIT / 2;
    l->useful |= merit >= 0;
    if (found.gain == NO_SPLIT || merit <= bar_above(l->node, l->best->bar))
        return;
    *l->best =
        (cart_split){.gain = found.gain, .bar = merit, .cut = found.cut, .coarseness = l->best->coarseness};
    for (const uint32_t *key = l->s->level_keys; key < l->s->level_keys + l->levels; key++)
        l->s->best_keys[l->s->place_of_key[*key] - 1] = *key;
    l->s->best_key_count = l->levels;
}

/* The heaviest class that comes after `previous` in falling order of weight. */
static size_t next_heaviest(const cart_node *node, size_t previous) {
    const double *weights = node->class_weights;
    size_t found = SIZE_MAX;
    for (size_t k = 0; k < node->classes; k++) {
        bool later = previous == SIZE_MAX || weights[k] < weights[previous] ||
                     (weights[k] == weights[previous] && k > previous);
        if (later && (found == SIZE_MAX || weights[k] > weights[found]))
            found = k;
    }
    return found;
}

/* Levels that mean nothing still explain a share (levels - 1) / (rows - 1) of the impurity, on average, so a
 * column of near-identifiers would win every split. One cut captures one class's part of that. */
static double chance_gain(const cart_node *node, size_t levels) {
    double parts = (double)MAX(node->classes, 2) - 1;
    return node->impurity * (double)(levels - 2) / ((double)(node->count - 1) * sqrt(parts));
}

bool cart_search_levels(cart_searcher *s, const cart_node *node, const cart_column *c, uint64_t draw,
                        cart_split *best) {
    const cart_data *d = node->data;
    level_search l = {.s = s, .node = node, .column = c, .best = best};
    size_t label = next_heaviest(node, SIZE_MAX),
           tries = node->classes > 2 ? MIN(node->classes, CLASSES_TRIED) : 1;
    SWAP(s->keys, s->row_keys);
    score_by_mean(&l, label);
    l.handicap =
        c->levels > MANY_LEVELS && d->params->splitter == SPLITTER_BEST ? chance_gain(node, l.levels) : 0;
    if (d->params->splitter == SPLITTER_RANDOM) {
        rng random = {draw};
        for (size_t slot = 0; slot < l.levels; slot++)
            s->level_scores[slot] = rng_uniform(&random);
        tries = 1;
    } else if (d->impurity == IMPURITY_ABSOLUTE_ERROR) {
        score_by_median(&l);
    } else if (node->classes > 2 && l.levels <= (d->may_bin ? FEW_LEVELS_IN_FORESTS : FEW_LEVELS) &&
               l.levels * node->classes <= histogram_room(d->rows)) {
        score_by_best_set(&l);
        tries = 1;
    }
    try_order(&l);
    while (--tries) {
        label = next_heaviest(node, label);
        score_by_mean(&l, label);
        try_order(&l);
    }
    return l.useful;
}
