#include "core/model/forest/ranked.h"

#include "core/math/sort.h"

enum {
    FEWEST_ROWS = 1024,            /* fewer do not repay sorting the thresholds */
    FEWEST_SPLITS_PER_INPUT = 64,  /* fewer do not repay ranking the values */
    MOST_NODES_PER_TREE = 255 * 2, /* every split is put to every row, so a larger tree is better walked */
    MOST_RANKS = UINT16_MAX - 1,
    SEARCHES = 8, /* that advance together, so that their loads overlap */
};

/* One input's distinct thresholds, ascending. */
typedef struct {
    size_t count;
    double *values;
} threshold_list;

/* Whether the trees split only on numbers, and there is enough work to repay the ranking. */
static bool suits_ranking(const tree_set *set, const design *x) {
    bool suits =
        x->rows.count >= FEWEST_ROWS && set->node_count / 2 >= FEWEST_SPLITS_PER_INPUT * set->input_count;
    for (size_t j = 0; suits && j < x->count; j++)
        suits = x->features[j].kind == FEATURE_NUMBER;
    for (const tree *t = set->trees; suits && t < set->trees + set->count; t++) {
        suits = t->node_count <= MOST_NODES_PER_TREE && t->word_count == 0;
        for (const tree_node *node = t->nodes; suits && node < t->nodes + t->node_count; node++)
            suits = !node->test || !isnan(number_of_key(node->threshold));
    }
    return suits;
}

/* Counts the thresholds while `values` is NULL, and writes them afterwards. */
static void gather_thresholds(const tree_set *set, threshold_list *lists) {
    for (const tree *t = set->trees; t < set->trees + set->count; t++) {
        for (const tree_node *node = t->nodes; node < t->nodes + t->node_count; node++) {
            if (!node->test)
                continue;
            threshold_list *list = &lists[node_input(node)];
            if (list->values)
                list->values[list->count] = number_of_key(node->threshold);
            list->count++;
        }
    }
}

static status list_thresholds(ctx *cx, const tree_set *set, arena *keep, threshold_list *lists) {
    gather_thresholds(set, lists);
    for (threshold_list *list = lists; list < lists + set->input_count; list++)
        *list = (threshold_list){0, TRY_RAW(cx, keep, double, list->count + 1)};
    gather_thresholds(set, lists);
    for (threshold_list *list = lists; list < lists + set->input_count; list++) {
        TRY(sort_reals(cx, list->values, NULL, list->count));
        size_t distinct = 0;
        for (size_t i = 0; i < list->count; i++)
            if (i == 0 || list->values[i] != list->values[distinct - 1])
                list->values[distinct++] = list->values[i];
        list->count = distinct;
        list->values[distinct] = INFINITY; /* so that a search always has something to compare with */
    }
    return OK;
}

static void list_splits(const tree_set *set, const threshold_list *lists, ranked_split *out) {
    for (const tree *t = set->trees; t < set->trees + set->count; t++) {
        for (size_t i = 0; i < t->node_count; i++) {
            const tree_node *node = &t->nodes[i];
            if (!node->test)
                continue;
            const threshold_list *list = &lists[node_input(node)];
            size_t rank = 1 + count_below(list->values, list->count, number_of_key(node->threshold));
            uint16_t bias = (uint16_t)(0x8000 - (node->test & TEST_MISSING_RIGHT));
            *out++ = (ranked_split){(uint32_t)node_input(node), (int16_t)i, (int16_t)(i + node->skip), bias,
                                    (int16_t)(uint16_t)(rank + bias)};
        }
    }
}

/* Fills RANKED_ROWS ranks. Those past the last row repeat it. */
static void rank_values(const threshold_list *list, const double *column, row_set rows, uint16_t *out) {
    for (size_t first = 0; first < RANKED_ROWS; first += SEARCHES) {
        double values[SEARCHES];
        size_t below[SEARCHES] = {0};
        for (size_t i = 0; i < SEARCHES; i++)
            values[i] = column[row_at(rows, MIN(first + i, rows.count - 1))];
        for (size_t left = list->count + 1; left > 1; left -= left / 2)
#pragma GCC unroll 8
            for (size_t i = 0; i < SEARCHES; i++)
                below[i] += left / 2 & -(size_t)(list->values[below[i] + left / 2 - 1] < values[i]);
        for (size_t i = 0; i < SEARCHES; i++)
            out[first + i] = isnan(values[i]) ? 0 : (uint16_t)(below[i] + 1);
    }
}

status ranked_sum(ctx *cx, const tree_set *set, const design *x, size_t runs, double *scores, bool *done) {
    *done = false;
    if (!suits_ranking(set, x))
        return OK;
    SCRATCH(tmp, cx);
    threshold_list *lists = TRY_NEW(cx, tmp, threshold_list, set->input_count);
    ranked_split *splits = TRY_RAW(cx, tmp, ranked_split, set->node_count / 2);
    uint16_t *ranks = TRY_RAW(cx, tmp, uint16_t, set->input_count * RANKED_ROWS);
    TRY(list_thresholds(cx, set, tmp, lists));
    for (size_t j = 0; j < set->input_count; j++)
        if (lists[j].count > MOST_RANKS)
            return OK;
    *done = true;
    list_splits(set, lists, splits);
    for (size_t first = 0; first < x->rows.count; first += RANKED_ROWS) {
        TRY(ctx_poll(cx));
        row_set rows = rows_slice(x->rows, first, RANKED_ROWS);
        for (size_t j = 0; j < set->input_count; j++)
            rank_values(&lists[j], x->features[set->inputs[j]].values, rows, ranks + j * RANKED_ROWS);
        const ranked_split *next = splits;
        for (size_t index = 0; index < set->count; next += set->trees[index++].node_count / 2) {
            const tree_node *nodes = set->trees[index].nodes;
            int16_t leaves[RANKED_ROWS];
            ranked_kernels()->descend(next, set->trees[index].node_count / 2, ranks, leaves);
            double *restrict run = scores + index % runs * x->rows.count + first;
#pragma GCC unroll 4
            for (size_t i = 0; i < rows.count; i++)
                run[i] += nodes[leaves[i]].value;
        }
    }
    return OK;
}
