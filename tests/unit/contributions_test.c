/* Contributions against the definition of the Shapley value. */
#include "core/explain/reasons.h"
#include "core/math/simd.h"
#include "core/model/forest/forest.h"
#include "core/model/forest/tree_figures.h"
#include "tests/support/explaining.h"

static const model *fit_all(const table *data, const char *estimator, const char *more) {
    return fit(data, format("{'target':'y','estimator':'%s','split':{'test_size':0}%s}", estimator, more));
}

/* A leaf's game is a product: `known[j]` for each player in the coalition, and `unknown[j]` for the others.
 * Adds its Shapley values, by summing the coalitions of each size. Every term is positive, so none cancels.
 */
static void add_leaf(double value, const double *known, const double *unknown, size_t players, double *out) {
    double *by_size = NEW(double, players);
    for (size_t i = 0; i < players; i++) {
        size_t others = 0;
        by_size[0] = 1;
        for (size_t j = 0; j < players; j++) {
            if (j == i)
                continue;
            by_size[++others] = 0;
            for (size_t size = others; size > 0; size--)
                by_size[size] = by_size[size] * unknown[j] + by_size[size - 1] * known[j];
            by_size[0] *= unknown[j];
        }
        double chance = 1 / (double)players;
        for (size_t size = 0; size < players; size++) {
            out[i] += value * (known[i] - unknown[i]) * chance * by_size[size];
            chance *= (double)(size + 1) / (double)MAX(others - size, 1);
        }
    }
}

static bool goes_right(const tree *t, const tree_node *node, double value) {
    bool missing_right = node->test & TEST_MISSING_RIGHT;
    if (node->test & TEST_LEVELS)
        return node_lists(node, t->level_words, key_of_level(value)) != missing_right;
    return isnan(value) ? missing_right : key_of_number(value) > node->threshold;
}

static void add_tree(const explained *x, const tree *t, size_t row, double *out) {
    const pipeline *p = x->explainer.pipeline;
    const tree_set *set = &forest_of(&p->predictor)->trees;
    size_t players = x->bound.count;
    node_figures *figures;
    design features;
    MUST(tree_figures(test_cx, set, t, test_memory, &figures));
    MUST(chain_apply(test_cx, &p->steps, &x->bound, (row_set){.first = row, .count = 1}, test_memory,
                     &features));
    for (size_t leaf = 0; leaf < t->node_count; leaf++) {
        double value = figures[leaf].value[set->classes ? explained_class(x, row) : 0];
        if (t->nodes[leaf].skip || value == 0)
            continue;
        double *known = NEW(double, players), *unknown = NEW(double, players);
        for (size_t j = 0; j < players; j++)
            known[j] = unknown[j] = 1;
        for (size_t child = leaf; child > 0; child = figures[child].parent) {
            const tree_node *node = &t->nodes[figures[child].parent];
            size_t j = set->inputs[node_input(node)], player = x->explainer.input_of[j];
            bool right = goes_right(t, node, features.features[j].values[row_at(features.rows, 0)]);
            known[player] *= node + node->skip + right == &t->nodes[child];
            unknown[player] *= figures[child].share;
        }
        add_leaf(value, known, unknown, players, out);
    }
}

static void assert_shapley(const model *m, const table *data, size_t rows, size_t step) {
    const forest *f = forest_of(&m->pipeline.predictor);
    bool sums = f->combine.rule == COMBINE_SUM;
    size_t turns = sums ? score_count(f->combine.classes) : 1;
    explained by_width[SIMD_AVX512 + 1];
    for (simd_in_use = SIMD_BASELINE; simd_in_use <= simd_supported(); simd_in_use++)
        by_width[simd_in_use] = explain_first(m, data, rows);
    simd_in_use = simd_supported();
    size_t inputs = by_width->bound.count;
    for (size_t row = 0; row < rows; row += step) {
        double *expected = NEW(double, inputs);
        for (size_t i = explained_class(by_width, row) % turns; i < f->trees.count; i += turns)
            add_tree(by_width, &f->trees.trees[i], row, expected);
        for (simd_level level = SIMD_BASELINE; level <= simd_supported(); level++)
            for (size_t j = 0; j < inputs; j++)
                ASSERT_CLOSE(by_width[level].contributions[row * inputs + j],
                             expected[j] / (sums ? 1 : (double)f->trees.count), 1e-12);
    }
}

static const struct {
    const char *estimator, *more;
    size_t classes;
} FORESTS[] = {
    {"DecisionTreeRegressor", ""},
    {"DecisionTreeClassifier", ",'params':{'class_weight':'balanced'}", 2},
    {"ExtraTreesRegressor", ",'params':{'n_estimators':16},'steps':[{'step':'OneHotEncoder'}]"},
    {"RandomForestClassifier", ",'params':{'n_estimators':5}", 4},
    {"HistGradientBoostingRegressor", ",'params':{'max_iter':8}"},
    {"HistGradientBoostingClassifier", ",'params':{'max_iter':8}", 3},
};

LOOP_TEST(trees_give_shapley_values_with_gaps_and_categories, COUNT_OF(FORESTS)) {
    const table *data = synthetic_table((synthetic){300, 5, FORESTS[_i].classes, .seed = 3, .untidy = true});
    assert_shapley(fit_all(data, FORESTS[_i].estimator, FORESTS[_i].more), data, 70, 9);
}

TEST(trees_give_shapley_values_with_many_levels) {
    BUFFER(csv, test_cx);
    buffer_text(&csv, "shop,x,y\n");
    rng r = {1};
    for (size_t i = 0; i < 1500; i++) {
        size_t shop = rng_below(&r, 400), x = rng_below(&r, 5);
        buffer_format(&csv, "s%zu,%zu,%zu\n", shop, x, shop * 7919 % 13 * x);
    }
    const table *data = table_from_csv(buffer_string(&csv));
    assert_shapley(fit_all(data, "DecisionTreeRegressor", ",'features':['shop','x']"), data, 40, 3);
}

/* A chain of splits on 150 columns, most of them twice. The row leaves it at `_i` in 100 of them. */
LOOP_TEST(a_very_deep_tree_is_still_exact, 3) {
    enum { COLUMNS = 150, DEPTH = 280 };
    const table *data = synthetic_table((synthetic){8, COLUMNS});
    const model *m = fit_all(data, "DecisionTreeRegressor", "");
    tree_node *nodes = NEW(tree_node, 2 * DEPTH + 1);
    leaf_record *leaves = NEW(leaf_record, DEPTH + 1);
    rng r = {(uint64_t)_i};
    for (size_t depth = 0; depth < DEPTH; depth++) {
        double threshold =
            data->columns[depth % COLUMNS].values[0] + (rng_below(&r, 100) < (size_t)_i ? 1 : -1);
        nodes[2 * depth] = (tree_node){{key_of_number(threshold)}, test_of_input(depth % COLUMNS, 0), 1};
        nodes[2 * depth + 1].value = depth % 130 == 9;
        leaves[depth] =
            (leaf_record){1, (float)(pow(_i ? 0.99 : 0.8, (double)depth) * (0.5 + rng_uniform(&r)))};
    }
    nodes[2 * (size_t)DEPTH].value = 5;
    leaves[DEPTH] = leaves[DEPTH - 1];
    tree_set *set = &((forest *)m->pipeline.predictor.model)->trees;
    set->trees[0] = (tree){.node_count = 2 * DEPTH + 1, .nodes = nodes, .leaves = leaves};
    MUST(tree_set_seal(test_cx, set, COLUMNS, test_memory));
    assert_shapley(m, data, 1, 1);
}

static const char GRID[] = "a,b,c,y\n0,0,red,0\n2,0,red,20\n0,2,red,2\n2,2,red,22\n0,0,tan,8\n2,0,tan,28\n"
                           "0,2,tan,10\n2,2,tan,30\n";

static void assert_row(const explained *x, size_t row, double base, const double *expected, size_t count) {
    ASSERT_CLOSE(x->base[row], base, 1e-9);
    ck_assert_uint_eq(x->bound.count, count);
    for (size_t j = 0; j < count; j++)
        ASSERT_CLOSE(x->contributions[row * count + j], expected[j], 1e-9);
}

TEST(linear_contributions_are_distances_from_the_mean_through_any_step) {
    const table *data = table_from_csv(GRID);
    const char *steps[] = {"", "{'step':'StandardScaler'}",
                           "{'step':'OneHotEncoder'},{'step':'MinMaxScaler'}"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        explained x =
            explain_first(fit_all(data, "LinearRegression", format(",'steps':[%s]", steps[i])), data, 8);
        assert_row(&x, 1, 15, (double[]){10, -1, -4}, 3);
    }
}

TEST(a_product_of_columns_is_shared_between_them) {
    const table *data =
        table_from_csv("a,b,y\n0,0,0\n1,0,0\n2,0,0\n0,1,0\n1,1,1\n2,1,2\n0,2,0\n1,2,2\n2,2,4\n");
    explained x =
        explain_first(fit_all(data, "LinearRegression", ",'steps':[{'step':'PolynomialFeatures'}]"), data, 9);
    assert_row(&x, 8, 1, (double[]){1.5, 1.5}, 2);
    assert_row(&x, 5, 1, (double[]){1, 0}, 2);
    assert_row(&x, 4, 1, (double[]){0, 0}, 2);
}

TEST(sampled_orders_are_exact_for_a_model_that_adds_up_its_columns) {
    enum { COLUMNS = 300 };
    const table *data = synthetic_table((synthetic){400, COLUMNS});
    explained exact = explain_first(fit_all(data, "Ridge", ""), data, 5);
    const char *copies = ",'params':{'estimator':{'estimator':'Ridge'},'n_estimators':2,'bootstrap':false}";
    explained sampled = explain_first(fit_all(data, "BaggingRegressor", copies), data, 5);
    ck_assert(!sampled.explainer.input_of);
    assert_row(&sampled, 4, exact.base[4], exact.contributions + 4 * (size_t)COLUMNS, COLUMNS);
}

TEST(contributions_follow_a_transformed_target_and_either_positive_class) {
    const table *data = table_from_csv("a,b,y\n0,0,1\n2,0,100\n0,2,10000\n2,2,1000000\n");
    explained x = explain_first(fit_all(data, "LinearRegression", ",'target_transform':'log'"), data, 4);
    assert_row(&x, 3, 1000, (double[]){333000, 666000}, 2);
    explain_first(fit_all(data, "SVR", ",'target_transform':'yeo-johnson'"), data, 4);
    data = table_from_csv("a,y\n1,no\n2,no\n3,yes\n4,no\n5,yes\n6,yes\n");
    const char *estimators[] = {"LogisticRegression", "LinearSVC", "AdaBoostClassifier",
                                "DecisionTreeClassifier"};
    for (size_t i = 0; i < COUNT_OF(estimators); i++) {
        ck_assert(explain_first(fit_all(data, estimators[i], ",'positive':'no'"), data, 6).contributions[0] >
                  0);
        ck_assert(explain_first(fit_all(data, estimators[i], ",'positive':'yes'"), data, 6).contributions[0] <
                  0);
    }
}

TEST(a_value_that_one_class_never_had_has_a_bounded_contribution) {
    const table *data = table_from_csv("a,b,y\n9,1,yes\n0,2,yes\n0,3,no\n0,5,no\n");
    explained x = explain_first(fit_all(data, "GaussianNB", ",'positive':'yes'"), data, 4);
    ck_assert_int_eq(x.explainer.scale, SCALE_LOG_ODDS);
    ASSERT_CLOSE(x.base[0] + x.contributions[0] + x.contributions[1], 52 * M_LN2, 1e-9);
}

LOOP_TEST(reasons_are_the_largest_contributions, 3) {
    enum { COLUMNS = 20, ROWS = 30 };
    size_t count = (size_t[]){1, 5, COLUMNS}[_i], faults = 0;
    const table *data = synthetic_table((synthetic){ROWS, COLUMNS});
    explained x = explain_first(fit_all(data, "Ridge", ""), data, ROWS);
    uint32_t *inputs = NEW(uint32_t, count * ROWS);
    double *found = NEW(double, count * ROWS);
    MUST(reasons_find(test_cx, &x.explainer, &x.bound, rows_all(ROWS), x.outputs, count, inputs, found));
    for (size_t at = 0; at < count * ROWS; at++) {
        const double *row = x.contributions + at / count * COLUMNS;
        size_t larger = 0;
        for (size_t j = 0; j < COLUMNS; j++)
            larger += fabs(row[j]) > fabs(found[at]);
        faults += larger != at % count || row[inputs[at]] != found[at];
    }
    ck_assert_uint_eq(faults, 0);
}
