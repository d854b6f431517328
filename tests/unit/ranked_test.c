/* Summing trees by ranks, against a plain walk. */
#include "core/base/random.h"
#include "core/model/forest/ranked.h"
#include "tests/support/test.h"

enum { INPUTS = 3, TREES = 30, SPLITS = 20, ROWS = 1100, RUNS = 3 };

/* Few enough that values often equal thresholds. */
static double some_number(rng *r) {
    static const double special[] = {INFINITY, -INFINITY, -0.0, 5e-324};
    return rng_below(r, 10) ? (double)rng_below(r, 80) / 4 - 10 : special[rng_below(r, COUNT_OF(special))];
}

static tree some_tree(rng *r, size_t splits) {
    tree t = {2 * splits + 1, .nodes = NEW(tree_node, 2 * splits + 1)};
    for (size_t i = 0; i < t.node_count; i++)
        t.nodes[i] = i < splits ? (tree_node){.threshold = key_of_number(some_number(r)),
                                              .test = test_of_input(rng_below(r, INPUTS), rng_below(r, 2)),
                                              .skip = i + 1}
                                : (tree_node){.value = (double)rng_below(r, 1000) / 7};
    return t;
}

static double leaf_value(const tree *t, const feature *features, size_t row) {
    const tree_node *node = t->nodes;
    while (node->test) {
        double value = features[node_input(node)].values[row];
        node += node->skip +
                (isnan(value) ? node->test & TEST_MISSING_RIGHT : value > number_of_key(node->threshold));
    }
    return node->value;
}

LOOP_TEST(ranked_sums_are_those_of_a_plain_walk, 3) {
    rng r = {_i + 1};
    tree_set set = {TREES, NEW(tree, TREES)};
    for (size_t t = 0; t < TREES; t++)
        set.trees[t] = some_tree(&r, t == 4 ? 0 : SPLITS);
    MUST(tree_set_seal(test_cx, &set, INPUTS, test_memory));
    feature features[INPUTS];
    for (size_t j = 0; j < INPUTS; j++) {
        double *values = NEW(double, ROWS);
        for (size_t i = 0; i < ROWS; i++)
            values[i] = rng_below(&r, 8) ? some_number(&r) : NAN;
        features[j] = (feature){FEATURE_NUMBER, j, 1, .values = values};
    }
    double scores[RUNS * ROWS] = {0}, expected[RUNS * ROWS] = {0};
    bool done;
    MUST(ranked_sum(test_cx, &set, &(design){features, INPUTS, INPUTS, rows_all(ROWS)}, RUNS, scores, &done));
    ck_assert(done);
    for (size_t t = 0; t < TREES; t++)
        for (size_t i = 0; i < ROWS; i++)
            expected[t % RUNS * ROWS + i] += leaf_value(&set.trees[t], features, i);
    ck_assert_mem_eq(scores, expected, sizeof scores);
}
