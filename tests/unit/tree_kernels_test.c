/* The packed, branch-free loops of trees, each against a plain version, at every vector width. */
#include "core/estimators/boosting/histogram.h"
#include "core/estimators/registry.h"
#include "core/model/forest/forest.h"
#include "tests/support/fitting.h"

enum { ROWS = 700, COLUMNS = 9 };

/* Numbers and categories of 2 to 300 values, so that bins are packed in every way. Odd columns have gaps. */
static samples mixed_samples(rng *r, size_t rows) {
    static const uint32_t distinct[COLUMNS] = {2, 3, 5, 12, 40, 5000, 4, 70, 300};
    feature *features = NEW(feature, COLUMNS);
    double *y = NEW(double, rows);
    for (uint32_t j = 0; j < COLUMNS; j++) {
        bool is_category = j >= 6;
        double *values = NEW(double, rows);
        for (size_t i = 0; i < rows; i++) {
            size_t drawn = rng_below(r, distinct[j]);
            values[i] = j % 2 && rng_below(r, 8) == 0 ? NAN : (double)drawn - (is_category ? 0 : 1.5);
            y[i] += isnan(values[i]) ? 1 : (double)(drawn % 3);
        }
        features[j] = (feature){.kind = is_category ? FEATURE_CATEGORY : FEATURE_NUMBER,
                                .offset = j,
                                .width = 1,
                                .levels = distinct[j],
                                .gaps = j % 2,
                                .values = values,
                                .fill = NAN};
    }
    return (samples){.x = {features, COLUMNS, COLUMNS, rows_all(rows)}, .y = y};
}

static const tree_node *walk_plainly(const tree_set *set, const tree *t, const design *x, size_t row) {
    const tree_node *node = t->nodes;
    while (node->skip) {
        double value = x->features[set->inputs[node_input(node)]].values[row];
        bool right = node->test & TEST_MISSING_RIGHT;
        if (!isnan(value))
            right = node->test & TEST_LEVELS ? right != node_lists(node, t->level_words, key_of_level(value))
                                             : value > number_of_key(node->threshold);
        node += node->skip + right;
    }
    return node;
}

typedef struct {
    const tree_set *set;
    const design *x;
    size_t visits, faults;
} comparison;

static void compare_leaves(void *argument, size_t index, size_t first, size_t count,
                           const tree_node *const *leaves) {
    comparison *c = argument;
    c->visits += count;
    for (size_t i = 0; i < count; i++)
        c->faults += leaves[i] != walk_plainly(c->set, &c->set->trees[index], c->x, first + i);
}

/* Small trees are swept and large ones walked, and a few rows take another path again. */
LOOP_TEST(the_prediction_kernel_reaches_the_leaves_that_a_plain_walk_does, 2) {
    rng r = {1};
    samples training = mixed_samples(&r, ROWS), fresh = mixed_samples(&r, ROWS);
    learner_config config;
    predictor fitted;
    const cJSON *params = parse(quoted("{'n_estimators':11,'max_features':0.4,'max_depth':%d}", _i ? 30 : 5));
    MUST(registry_configure(test_cx, "RandomForestRegressor", params, test_memory, &config));
    MUST(learner_fit(test_cx, &config, &training, test_memory, &fitted));
    const size_t batches[] = {1, 3, 13, ROWS};
    for (simd_level level = SIMD_BASELINE; level <= simd_supported(); level++) {
        simd_in_use = level;
        for (size_t b = 0; b < COUNT_OF(batches); b++) {
            design x = design_slice(&fresh.x, 0, batches[b]);
            comparison c = {&forest_of(&fitted)->trees, &x};
            MUST(tree_set_walk(test_cx, c.set, &x, compare_leaves, &c));
            ck_assert_uint_eq(c.visits, batches[b] * c.set->count);
            ck_assert_uint_eq(c.faults, 0);
        }
    }
}

static size_t bin_plainly(const binned_column *c, double value) {
    if (isnan(value))
        return MISSING_BIN;
    if (c->is_category)
        return c->bin_of_key[key_of_level(value)];
    size_t bin = 1;
    while (value > c->thresholds[bin - 1])
        bin++;
    return bin;
}

TEST(packed_bins_give_the_histograms_that_plain_counting_does) {
    enum { MANY_ROWS = 6000, CHOSEN = MANY_ROWS / 3 };
    rng r = {2};
    samples s = mixed_samples(&r, MANY_ROWS);
    binned_table t;
    MUST(binned_table_make(test_cx, &s, MANY_ROWS, 255, test_memory, &t));
    ck_assert(t.group_count < t.column_count && is_wide(&t.columns[t.column_count - 1]));
    uint32_t rows[CHOSEN];
    gradient_sums ordered[CHOSEN], *expected = NEW(gradient_sums, t.bin_count);
    rng_choose(&r, MANY_ROWS, CHOSEN, rows);
    for (size_t i = 0; i < CHOSEN; i++) {
        ordered[i] = (gradient_sums){(int64_t)rng_below(&r, 2000) - 1000, (int64_t)rng_below(&r, 1000)};
        for (const binned_column *c = t.columns; c < t.columns + t.column_count; c++)
            expected[c->first_bin + bin_plainly(c, s.x.features[c->column].values[rows[i]])] += ordered[i];
    }
    for (simd_level level = SIMD_BASELINE; level <= simd_supported(); level++) {
        simd_in_use = level;
        gradient_sums *counted = NEW(gradient_sums, t.bin_count);
        for (const column_group *g = t.groups; g < t.groups + t.group_count; g++)
            histogram_kernels()->add_rows(t.columns + g->first, g->count, rows, 0, CHOSEN, ordered, counted);
        ck_assert_mem_eq(counted, expected, t.bin_count * sizeof *counted);
    }
}
