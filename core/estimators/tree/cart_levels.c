/* Splitting a category into two sets of levels. Ordering the levels by their mean target puts the best
 * split among the cuts of that order (Fisher, 1958), and the same holds for two classes. With more
 * classes, every set is tried if the levels are few; otherwise the order is by each of the heaviest
 * classes in turn. Gaps count as a level. */
#include "core/estimators/tree/cart_internal.h"
#include "core/math/sort.h"

enum {
    FEW_LEVELS = 12,
    FEW_LEVELS_IN_FORESTS = 6,
    CLASSES_TRIED = 4,
    MANY_LEVELS = 32, /* above this, a column must beat what chance would give it */
};

typedef struct {
    cart_searcher *s;
    const cart_node *node;
    size_t levels;
    double handicap;
    cart_split *best;
    bool useful;
} level_search;

static size_t collect_levels(cart_searcher *s, const cart_node *node) {
    uint32_t count = 0;
    for (size_t i = 0; i < node->count; i++) {
        uint32_t *slot = &s->slot_of_key[s->keys[i]];
        if (*slot == 0) {
            s->level_keys[count] = s->keys[i];
            s->level_weights[count] = 0;
            *slot = ++count;
        }
        s->row_slots[i] = *slot - 1;
        s->level_weights[*slot - 1] += node->weights[i];
    }
    for (size_t slot = 0; slot < count; slot++)
        s->slot_of_key[s->level_keys[slot]] = 0;
    return count;
}

/* The mean target or, with classes, the share of one. */
static void score_by_mean(const level_search *l, size_t label) {
    const cart_node *node = l->node;
    double *scores = memset(l->s->level_scores, 0, l->levels * sizeof *scores);
    for (size_t i = 0; i < node->count; i++)
        scores[l->s->row_slots[i]] +=
            node->classes ? node->weights[i] * (node->labels[i] == label) : node->products[i];
    for (size_t slot = 0; slot < l->levels; slot++)
        scores[slot] /= l->s->level_weights[slot];
}

/* Scores the levels of the best set 0 and the rest 1. A Gray code moves one level at a time. */
static void score_by_best_set(const level_search *l) {
    const cart_node *node = l->node;
    size_t classes = node->classes, level_rows[FEW_LEVELS] = {0}, left_rows = 0;
    double *table = memset(l->s->histogram, 0, l->levels * classes * sizeof *table), best_gain = NO_SPLIT;
    double *left = memset(l->s->left, 0, (classes + ROW_PADDING) * sizeof *left);
    for (size_t i = 0; i < node->count; i++) {
        table[l->s->row_slots[i] * classes + node->labels[i]] += node->weights[i];
        level_rows[l->s->row_slots[i]]++;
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

static status try_order(ctx *cx, level_search *l) {
    cart_searcher *s = l->s;
    for (uint32_t slot = 0; slot < l->levels; slot++)
        s->level_order[slot] = slot;
    TRY(sort_reals(cx, s->level_scores, s->level_order, l->levels));
    for (uint32_t place = 0; place < l->levels; place++)
        s->level_ranks[s->level_order[place]] = place + 1;
    for (size_t i = 0; i < l->node->count; i++)
        s->keys[i] = s->level_ranks[s->row_slots[i]];
    cart_split found = {.gain = NO_SPLIT, .bar = NO_SPLIT};
    cart_kernels()->search_keys(s, l->node, false, &found);
    /* A split that is no better than chance is still better than none. */
    double merit = found.gain >= l->handicap ? bar_above(l->node, found.gain - l->handicap) : NO_SPLIT / 2;
    l->useful |= merit >= 0;
    if (found.gain == NO_SPLIT || merit <= bar_above(l->node, l->best->bar))
        return OK;
    *l->best =
        (cart_split){.gain = found.gain, .bar = merit, .cut = found.cut, .coarseness = l->best->coarseness};
    for (size_t place = 0; place < l->levels; place++)
        s->best_keys[place] = s->level_keys[s->level_order[place]];
    s->best_key_count = l->levels;
    return OK;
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

static status try_orders(ctx *cx, level_search *l, uint64_t draw) {
    const cart_node *node = l->node;
    if (node->data->params->splitter == SPLITTER_RANDOM) {
        rng random = {draw};
        for (size_t slot = 0; slot < l->levels; slot++)
            l->s->level_scores[slot] = rng_uniform(&random);
        l->handicap = 0;
        return try_order(cx, l);
    }
    if (node->classes > 2 && l->levels <= (node->data->may_bin ? FEW_LEVELS_IN_FORESTS : FEW_LEVELS) &&
        l->levels * node->classes <= histogram_room(node->data->rows)) {
        score_by_best_set(l);
        return try_order(cx, l);
    }
    size_t tries = node->classes > 2 ? MIN(node->classes, CLASSES_TRIED) : 1;
    for (size_t label = SIZE_MAX; tries > 0; tries--) {
        label = next_heaviest(node, label);
        score_by_mean(l, label);
        TRY(try_order(cx, l));
    }
    return OK;
}

status cart_search_levels(ctx *cx, cart_searcher *s, const cart_node *node, const cart_column *c,
                          uint64_t draw, cart_split *best, bool *useful) {
    level_search l = {.s = s, .node = node, .levels = collect_levels(s, node), .best = best};
    /* Levels that mean nothing still explain a share (levels - 1) / (rows - 1) of the impurity, on average,
     * so a column of near-identifiers would win every split. One cut captures one class's part of that. */
    double parts = (double)MAX(node->classes, 2) - 1;
    if (c->levels > MANY_LEVELS)
        l.handicap = node->impurity * (double)(l.levels - 2) / (double)(node->count - 1) / sqrt(parts);
    TRY(try_orders(cx, &l, draw));
    *useful = l.useful;
    return OK;
}
