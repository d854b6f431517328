/* Absolute error: a set of rows costs the weighted sum of its targets' distances from their median.
 *
 * A node's rows are ranked by target once. To price every cut of a column, all rows are linked in that order
 * and then taken out one by one, from either end of the column. The median moves only a step or so each time,
 * so a column takes linear time. */
#include "core/estimators/tree/cart_internal.h"
#include "core/math/sort.h"

/* The rows that are left, in order of target. Ranks count from 1, and links have a spare at either end. */
typedef struct {
    const pair *ranked;
    rank_link *links;
    uint32_t median;
    pair all, below; /* the weight and the weighted sum of all rows, and of those before the median */
} ranked_list;

static inline pair totals_of(pair row) {
    return (pair){row[WEIGHT], row[WEIGHT] * row[TARGET]};
}

static inline double cost_about(double median, pair all, pair below) {
    return median * (2 * below[WEIGHT] - all[WEIGHT]) + all[TARGET] - 2 * below[TARGET];
}

status cart_rank_targets(ctx *cx, cart_node *node, const pair *by_row, double *median) {
    target_ranks *r = &node->ranks;
    size_t count = node->count;
    for (uint32_t i = 0; i < count; i++) {
        r->targets[i] = by_row[node->rows[i]][TARGET];
        r->positions[i] = i;
    }
    TRY(sort_reals(cx, r->targets, r->positions, count));
    size_t middle = 0;
    double half = node->weight / 2, rounding = 1e-12 * half, through = node->weights[r->positions[0]];
    while (middle + 1 < count && through < half - rounding)
        through += node->weights[r->positions[++middle]];
    r->all = r->below = (pair){0};
    for (uint32_t i = 0; i < count; i++) {
        r->rank_of[r->positions[i]] = i + 1;
        r->ranked[i + 1] = (pair){node->weights[r->positions[i]], r->targets[i] - r->targets[middle]};
        r->below = i == middle ? r->all : r->below;
        r->all += totals_of(r->ranked[i + 1]);
    }
    r->median = (uint32_t)middle + 1;
    node->impurity = cost_about(0, r->all, r->below);
    const double *y = node->data->samples->y;
    double low = y[node->rows[r->positions[middle]]];
    bool even = middle + 1 < count && through <= half + rounding;
    *median = even ? low + (y[node->rows[r->positions[middle + 1]]] / 2 - low / 2) : low;
    return OK;
}

static ranked_list list_all(const cart_searcher *s, const cart_node *node) {
    const target_ranks *r = &node->ranks;
    for (uint32_t rank = 0; rank <= node->count + 1; rank++)
        s->links[rank] = (rank_link){rank - 1, rank + 1};
    return (ranked_list){r->ranked, s->links, r->median, r->all, r->below};
}

/* At least one row must stay. Returns the cost of those that do. */
static inline double take_out(ranked_list *l, uint32_t rank, uint32_t last_rank) {
    rank_link link = l->links[rank];
    pair taken = totals_of(l->ranked[rank]);
    l->links[link.previous].next = link.next;
    l->links[link.next].previous = link.previous;
    l->all -= taken;
    l->below -= taken * (double)(rank < l->median);
    if (rank == l->median) {
        l->median = link.next <= last_rank ? link.next : link.previous;
        l->below -= link.next <= last_rank ? (pair){0} : totals_of(l->ranked[l->median]);
    }
    double half = l->all[WEIGHT] / 2;
    while (l->below[WEIGHT] > half && l->links[l->median].previous) {
        l->median = l->links[l->median].previous;
        l->below -= totals_of(l->ranked[l->median]);
    }
    while (l->below[WEIGHT] + l->ranked[l->median][WEIGHT] < half && l->links[l->median].next <= last_rank) {
        l->below += totals_of(l->ranked[l->median]);
        l->median = l->links[l->median].next;
    }
    return cost_about(l->ranked[l->median][TARGET], l->all, l->below);
}

void cart_absolute_gains(const cart_searcher *s, const cart_node *node, size_t from, double *gains) {
    const uint32_t *rank_of = node->ranks.rank_of;
    uint32_t count = (uint32_t)node->count;
    ranked_list right = list_all(s, node);
    for (size_t i = from; i + 1 < count; i++)
        gains[i] = node->impurity - take_out(&right, rank_of[(uint32_t)s->sorted[i]], count);
    ranked_list left = list_all(s, node);
    for (size_t i = 0; i < from; i++)
        take_out(&left, rank_of[(uint32_t)s->sorted[i]], count);
    for (size_t i = count - 1; i > from; i--)
        gains[i - 1] -= take_out(&left, rank_of[(uint32_t)s->sorted[i]], count);
}

double cart_absolute_gain(const cart_node *node, const double *left_weights, double left_weight) {
    const target_ranks *r = &node->ranks;
    double halves[] = {(node->weight - left_weight) / 2, left_weight / 2}, medians[2] = {0};
    pair all[2] = {0}, below[2] = {0};
    for (size_t i = 0; i < node->count; i++) {
        size_t side = left_weights[r->positions[i]] > 0;
        if (all[side][WEIGHT] <= halves[side]) {
            below[side] = all[side];
            medians[side] = r->ranked[i + 1][TARGET];
        }
        all[side] += totals_of(r->ranked[i + 1]);
    }
    return MAX(node->impurity - cost_about(medians[0], all[0], below[0]) -
                   cost_about(medians[1], all[1], below[1]),
               0);
}
