/* Trees and their ensembles, beyond the contract suite and the parity values. */
#include "core/estimators/meta/row_sampler.h"
#include "core/estimators/registry.h"
#include "core/explain/tree_view.h"
#include "core/math/simd.h"
#include "tests/support/fitting.h"

static const char *request_of(const char *estimator, const char *params) {
    return format("{'target':'y','estimator':'%s','params':%s}", estimator, params);
}

static double figure_of(const table *data, const char *estimator, const char *params, const char *path) {
    return number_at(document_of(fit(data, request_of(estimator, params))), path);
}

static void write_stripes(buffer *csv, rng *r, size_t row) {
    double x = rng_uniform(r);
    buffer_format(csv, "%.7f,%.7f,%d\n", x, rng_uniform(r), (int)(x * 150) % 2);
}

TEST(a_forest_finds_a_signal_finer_than_its_bins) {
    const table *data = made_table("x,noise,y", 8000, write_stripes);
    ck_assert_double_gt(figure_of(data, "RandomForestClassifier", "{'n_estimators':4,'max_features':'all'}",
                                  "metrics.test.accuracy"),
                        0.95);
}

static size_t screened_classes;

static void write_counts(buffer *csv, rng *r, size_t row) {
    double signal = normal_draw(r);
    for (size_t j = 0; j < 11; j++) {
        size_t count = rng_below(r, 2 + 2 * j);
        signal += (double)count / (double)(1 + j);
        buffer_format(csv, "%zu,", count * count);
    }
    buffer_format(csv, "%.6f\n",
                  screened_classes ? fmod(floor(fabs(signal)), (double)screened_classes) : signal);
}

/* Any limit on a leaf turns the screen off. Each stump has its own draw, so it is a case of its own. */
LOOP_TEST(screening_finds_the_column_that_searching_does, 6) {
    screened_classes = (size_t)(_i % 3 * 2);
    const table *data = made_table("a,b,c,d,e,f,g,h,i,j,k,y", _i < 3 ? 24 : 250, write_counts);
    const char *name = screened_classes ? "RandomForestClassifier" : "RandomForestRegressor";
    const char *stumps = "'max_depth':1,'max_features':'all'";
    const double *searched = outputs_for(
        fit(data, request_of(name, format("{%s,'min_weight_fraction_leaf':1e-9}", stumps))), data);
    for (simd_in_use = SIMD_BASELINE;; simd_in_use++) {
        const double *screened = outputs_for(fit(data, request_of(name, format("{%s}", stumps))), data);
        for (size_t i = 0; i < data->rows * MAX(screened_classes, 1); i++)
            ASSERT_CLOSE(screened[i], searched[i], 1e-12);
        if (simd_in_use == simd_supported())
            break;
    }
}

static void write_shops(buffer *csv, rng *r, size_t row) {
    size_t shop = rng_below(r, 300);
    double x = normal_draw(r);
    buffer_format(csv, "s%zu,n%zu,%.3f,%.3f\n", shop, rng_below(r, 1500), x,
                  x + (double)(shop * 7 % 5) + normal_draw(r) / 4);
}

LOOP_TEST(many_levels_are_learned_and_meaningless_ones_are_not, 2) {
    const table *data = made_table("shop,noise,x,y", 8000, write_shops);
    ck_assert_double_gt(
        _i ? figure_of(data, "RandomForestRegressor", "{'n_estimators':8}", "metrics.test.r2")
           : figure_of(data, "HistGradientBoostingRegressor", "{'max_iter':60}", "metrics.test.r2"),
        0.9);
}

static void write_coded_row(buffer *csv, rng *random, size_t row) {
    size_t few = rng_below(random, 5), many = rng_below(random, 200);
    buffer_format(csv, "a%zu,", few);
    if (row % 9)
        buffer_format(csv, "b%zu", many);
    buffer_format(csv, ",%zu,%zu\n", row, few % 2 * 3 + (row % 9 ? many % 7 : 9) + row / 1000);
}

/* Many rows at once are swept with vectors, where there are any; the baseline always walks. The columns
 * are long enough to be ranked in bytes and in shorts. */
LOOP_TEST(sweeping_and_walking_agree_on_levels, 2) {
    const table *data = made_table("a,b,c,y", 6000, write_coded_row);
    const model *m = fit(data, _i ? request_of("HistGradientBoostingRegressor", "{'max_iter':60}")
                                  : request_of("DecisionTreeRegressor", "{'max_leaf_nodes':60}"));
    ck_assert_double_gt(number_at(document_of(m), "metrics.test.r2"), 0.9);
    const double *swept = outputs_for(m, data);
    simd_in_use = SIMD_BASELINE;
    const double *walked = outputs_for(m, data);
    simd_in_use = simd_supported();
    ck_assert_mem_eq(swept, walked, data->rows * sizeof *swept);
}

enum { WIDE_NUMBERS = 40 };

static void write_wide_row(buffer *csv, rng *r, size_t row) {
    for (size_t j = 0; j < WIDE_NUMBERS; j++)
        buffer_format(csv, j % 4 || rng_below(r, 5) ? "%zu," : ",", rng_below(r, 5 + j * j));
    size_t level = rng_below(r, 20);
    buffer_format(csv, "c%zu,%zu.5\n", level, level % 3 * 40 + rng_below(r, 100));
}

LOOP_TEST(a_full_tree_gives_back_every_training_target, 2) {
    const char *header = "c,y";
    for (size_t j = 0; j < WIDE_NUMBERS; j++)
        header = format("x%zu,%s", j, header);
    const char *params = format("{'splitter':'%s','max_features':'sqrt'}", _i ? "best" : "random");
    const table *data = made_table(header, 5000, write_wide_row);
    ASSERT_CLOSE(figure_of(data, "DecisionTreeRegressor", params, "metrics.train.rmse"), 0, 0);
}

TEST(the_best_set_of_levels_is_found_for_several_classes) {
    const table *data = table_from_csv("c,y\na,p\nb,q\nc,p\nd,r\ne,q\nf,r\na,p\nc,p\nc,p\nb,q\n");
    const model *m = fit(data, "{'target':'y','estimator':'DecisionTreeClassifier','params':{'max_depth':1},'"
                               "split':{'test_size':0}}");
    const double *outputs = outputs_for(m, table_from_csv("c\na\nc\nb\nd\n"));
    const double expected[] = {1, 0, 0, 1, 0, 0, 0, 0.6, 0.4, 0, 0.6, 0.4};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ASSERT_CLOSE(outputs[i], expected[i], 1e-15);
}

LOOP_TEST(gaps_learn_a_direction_and_unseen_levels_follow_them, 3) {
    const char *names[] = {"DecisionTreeRegressor", "ExtraTreesRegressor", "HistGradientBoostingRegressor"};
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x,c,y\n");
    for (size_t i = 0; i < 960; i++)
        buffer_format(&csv, "%s,%s,%d\n", i % 3 ? format("%zu", i % 3) : "",
                      i % 4 == 0 ? ""
                      : i % 2    ? "a"
                                 : "b",
                      10 * (i % 3 == 0) + (i % 4 == 0));
    const model *m = fit(table_from_csv(buffer_string(&csv)), request_of(names[_i], "{}"));
    const double *outputs = outputs_for(m, table_from_csv("x,c\n,a\n1,new\n2,b\n"));
    ASSERT_CLOSE(outputs[0], 10, 0.01);
    ASSERT_CLOSE(outputs[1], 1, 0.01);
    ASSERT_CLOSE(outputs[2], 0, 0.01);
}

TEST(neighbouring_doubles_are_told_apart) {
    const table *data =
        table_from_csv("t,y\n1,0\n1.0000000000000002,1\n1.0000000000000004,2\n-0,3\n-1e308,4\n1e308,5\n");
    const double *outputs = outputs_for(
        fit(data, "{'target':'y','estimator':'DecisionTreeRegressor','split':{'test_size':0}}"), data);
    for (size_t i = 0; i < data->rows; i++)
        ASSERT_CLOSE(outputs[i], (double)i, 0);
}

LOOP_TEST(the_out_of_bag_score_is_near_the_held_out_one, 2) {
    const char *params =
        _i ? "{'oob_score':true,'n_estimators':25,'estimator':{'estimator':'Ridge'},'max_features':0.9}"
           : "{'oob_score':true,'n_estimators':25}";
    const table *data = synthetic_table((synthetic){2000, 4, .seed = 3, .untidy = true});
    const cJSON *document =
        document_of(fit(data, request_of(_i ? "BaggingRegressor" : "RandomForestRegressor", params)));
    ASSERT_CLOSE(number_at(document, "fitted.oob_score"), number_at(document, "metrics.test.r2"), 0.05);
}

LOOP_TEST(an_out_of_bag_score_says_when_it_ignores_the_split, 2) {
    const char *request = format("{'target':'y','estimator':'RandomForestRegressor','params':{'oob_score':"
                                 "true},'split':{'shuffle':%s}}",
                                 _i ? "false" : "true");
    const cJSON *document = document_of(fit(synthetic_table((synthetic){200, 4, .seed = 3}), request));
    ck_assert_int_eq(strstr(json_string(at(document, "warnings")), "oob_ignores_split") != NULL, _i);
}

TEST(ensembles_nest_any_estimator_and_store_it) {
    const table *classes = synthetic_table((synthetic){200, 3, 3, .seed = 2, .untidy = true});
    const table *amounts = synthetic_table((synthetic){200, 3, .seed = 2, .untidy = true, .positive = true});
    for (size_t i = 0; i < estimator_count; i++) {
        const estimator *e = estimators[i];
        const table *data = needs_positive_target(e) ? amounts : classes;
        const char *small = params_find(e->params, "n_estimators") ? "{'n_estimators':3}"
                            : params_find(e->params, "max_bins")   ? "{'max_iter':3}"
                                                                   : "{}";
        for (size_t boosts = 0; boosts < 2; boosts++) {
            const char *name = format("%s%s", boosts ? "AdaBoost" : "Bagging",
                                      e->kind == CLASSIFIER ? "Classifier" : "Regressor");
            const char *params = format(
                "{'n_estimators':2,%s,'estimator':{'estimator':'%s','params':%s}}",
                boosts ? "'resample':true" : "'max_features':3,'bootstrap_features':true", e->name, small);
            model *m, *loaded;
            status result = try_fit(test_cx, data, request_of(name, params), test_memory, &m);
            if (result == E_INVALID && strstr(test_cx->error.message, "no better than chance"))
                continue;
            ck_assert_msg(result == OK, "%s over %s: %s", name, e->name, test_cx->error.message);
            MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
            ck_assert_mem_eq(outputs_for(m, data), outputs_for(loaded, data), data->rows * sizeof(double));
        }
    }
}

TEST(boosting_stops_once_held_out_rows_stop_gaining) {
    const table *data = synthetic_table((synthetic){600, 3, 2, .seed = 4});
    const char *scorings[] = {"loss", "roc_auc", "neg_log_loss"};
    for (size_t i = 0; i < COUNT_OF(scorings); i++) {
        const char *params = format(
            "{'early_stopping':true,'max_iter':500,'learning_rate':0.5,'n_iter_no_change':3,'scoring':'%s'}",
            scorings[i]);
        const cJSON *fitted =
            at(document_of(fit(data, request_of("HistGradientBoostingClassifier", params))), "fitted");
        ck_assert_double_lt(number_at(fitted, "n_iter"), 60);
        ASSERT_CLOSE((double)count_at(fitted, "validation_score"), number_at(fitted, "n_iter") + 1, 0);
        ck_assert_double_gt(number_at(fitted, "validation_score.1"), number_at(fitted, "validation_score.0"));
    }
}

static void write_flags(buffer *csv, rng *r, size_t row) {
    size_t y = 0;
    for (size_t j = 0; j < 7; j++) {
        size_t value = rng_below(r, j < 5 ? 2 : 3 * j - 10);
        y += value * (j + 1);
        buffer_format(csv, "%zu,", value);
    }
    buffer_format(csv, "%zu\n", y);
}

TEST(columns_that_share_a_byte_are_told_apart) {
    const table *data = made_table("a,b,c,d,e,f,g,y", 3000, write_flags);
    ck_assert_double_lt(figure_of(data, "HistGradientBoostingRegressor", "{'max_depth':1,'learning_rate':1}",
                                  "metrics.test.rmse"),
                        0.2);
}

static void write_wave(buffer *csv, rng *r, size_t row) {
    double x = 10 * rng_uniform(r), z = rng_uniform(r);
    buffer_format(csv, "%.3f,%.3f,%.3f\n", x, z, 2 * sin(2 * x) - x + z + normal_draw(r));
}

static void write_claims(buffer *csv, rng *r, size_t row) {
    double x = normal_draw(r);
    buffer_format(csv, "%.3f,%.3f\n", x, fmax(0, 3 * x - 1 + normal_draw(r) / 4));
}

LOOP_TEST(a_quantile_of_mostly_zeros_is_learned, 2) {
    const char *params = _i ? "{'loss':'absolute_error'}" : "{'loss':'quantile','quantile':0.3}";
    const table *data = made_table("x,y", 1000, write_claims);
    ck_assert_double_gt(figure_of(data, "HistGradientBoostingRegressor", params, "metrics.test.r2"), 0.9);
}

static void write_sweep(buffer *csv, rng *r, size_t row) {
    buffer_format(csv, "%.1f,0.%zu\n", (double)(row % 100) / 10, row / 100);
}

LOOP_TEST(a_monotonic_constraint_holds_everywhere, 2) {
    const char *params = format("{'monotonic_cst':{'x':-1},'max_iter':30,'loss':'%s'}",
                                _i ? "absolute_error" : "squared_error");
    const model *m =
        fit(made_table("x,z,y", 1500, write_wave), request_of("HistGradientBoostingRegressor", params));
    const double *outputs = outputs_for(m, made_table("x,z", 1000, write_sweep));
    size_t rises = 0;
    for (size_t i = 1; i < 1000; i++)
        rises += i % 100 && outputs[i] > outputs[i - 1] + 1e-12;
    ck_assert_uint_eq(rises, 0);
    ck_assert_double_gt(outputs[0] - outputs[99], 5);
}

TEST(parameters_that_conflict_are_refused_by_name) {
    static const char *const cases[][3] = {
        {"RandomForestClassifier", "{'max_features':1.5}", "params.max_features"},
        {"RandomForestClassifier", "{'max_samples':0.5,'bootstrap':false}", "params.max_samples"},
        {"ExtraTreesRegressor", "{'oob_score':true}", "params.oob_score"},
        {"DecisionTreeRegressor", "{'criterion':'huber'}", "params.criterion"},
        {"DecisionTreeRegressor", "{'min_samples_leaf':2.5}", "params.min_samples_leaf"},
        {"BaggingClassifier", "{'estimator':{'estimator':'Ridge'}}", "params.estimator.estimator"},
        {"AdaBoostRegressor", "{'estimator':{'estimator':'Ridge','params':{'alpha':-1}}}",
         "params.estimator.params.alpha"},
        {"HistGradientBoostingRegressor", "{'loss':'quantile'}", "params.quantile"},
        {"HistGradientBoostingRegressor", "{'scoring':'accuracy'}", "params.scoring"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        learner_config config;
        ck_assert_int_eq(
            registry_configure(test_cx, cases[i][0], parse(quoted("%s", cases[i][1])), test_memory, &config),
            E_INVALID);
        ck_assert_str_eq(test_cx->error.field, cases[i][2]);
    }
}

TEST(rows_are_drawn_in_proportion_to_their_weights) {
    const double weights[] = {1, 6, 0.5, 2.5};
    double counts[4];
    row_sampler sampler;
    MUST(row_sampler_make(test_cx, weights, 4, test_memory, &sampler));
    MUST(row_sampler_draw(test_cx, &sampler, 100000, true, &(rng){1}, counts));
    for (size_t i = 0; i < 4; i++)
        ASSERT_CLOSE(counts[i] / 100000, weights[i] / 10, 0.005);
}

/* The same rows as one sparse block and as plain columns must give the same tree. */
LOOP_TEST(sparse_columns_split_as_dense_ones_do, 6) {
    enum { ROWS = 400, WIDTH = 12 };
    size_t *starts = NEW(size_t, ROWS + 1);
    uint32_t *indices = NEW(uint32_t, ROWS * WIDTH);
    double *entries = NEW(double, ROWS * WIDTH), *dense = NEW(double, ROWS * WIDTH), *y = NEW(double, ROWS);
    feature plain[WIDTH];
    rng r = {3};
    for (size_t i = 0, at = 0; i < ROWS; starts[++i] = at) {
        for (uint32_t j = 0; j < WIDTH; j++) {
            plain[j] = (feature){.offset = j, .width = 1, .values = dense + j * ROWS, .fill = NAN};
            if (rng_below(&r, j % 3 ? 30 : 3))
                continue;
            indices[at] = j;
            y[i] += (j + 1) * (dense[j * ROWS + i] = entries[at++] = normal_draw(&r));
        }
    }
    feature block = {.kind = FEATURE_SPARSE,
                     .width = WIDTH,
                     .sparse = &(sparse_matrix){ROWS, WIDTH, starts, indices, entries}};
    design designs[] = {{plain, WIDTH, WIDTH, rows_all(ROWS)}, {&block, 1, WIDTH, rows_all(ROWS)}};
    const char *names[] = {"ExtraTreesRegressor", "RandomForestRegressor", "ExtraTreesClassifier"};
    size_t classes = _i % 3 == 2 ? 3 : 0;
    for (size_t i = 0; classes && i < ROWS; i++)
        y[i] = (y[i] > 1) + (y[i] > -1);
    double outputs[2][3 * ROWS] = {0};
    learner_config config;
    MUST(registry_configure(
        test_cx, names[_i % 3],
        parse(quoted("{'n_estimators':3,'max_depth':8,'min_samples_leaf':%d}", 1 + _i / 3)), test_memory,
        &config));
    for (size_t k = 0; k < 2; k++) {
        predictor l;
        MUST(learner_fit(test_cx, &config, &(samples){.x = designs[k], .y = y, .classes = classes},
                         test_memory, &l));
        MUST(predictor_predict(test_cx, &l, &designs[k], outputs[k]));
    }
    ck_assert_mem_eq(outputs[0], outputs[1], sizeof outputs[0]);
}

/* Growing one takes time in the square of its depth, so this chain is laid out directly. */
static tree chain_of(size_t depth) {
    tree t = {.node_count = 2 * depth + 1, .nodes = NEW(tree_node, 2 * depth + 1)};
    leaf_record *leaves = NEW(leaf_record, depth + 1);
    for (size_t i = 0; i <= depth; i++) {
        leaves[i] = (leaf_record){1, 1, 0};
        t.nodes[MIN(2 * i + 1, 2 * depth)].value = (double)i;
        if (i < depth)
            t.nodes[2 * i] =
                (tree_node){.threshold = key_of_number((double)i), .test = test_of_input(0, 0), .skip = 1};
    }
    t.leaves = leaves;
    return t;
}

TEST(a_chain_100000_deep_is_stored_walked_and_printed) {
    enum { DEPTH = 100000 };
    model *m =
        (model *)fit(table_from_csv("x,y\n1,1\n2,2\n3,3\n4,4\n"), request_of("DecisionTreeRegressor", "{}"));
    const predictor *l = &m->pipeline.predictor;
    forest_of(l)->trees.trees[0] = chain_of(DEPTH);
    MUST(model_load(test_cx, stored_form(m), test_memory, &m));
    ASSERT_CLOSE(outputs_for(m, table_from_csv("x\n99998.5\n"))[0], DEPTH - 1, 0);
    l = &m->pipeline.predictor;
    tree_view view = {
        l, &forest_of(l)->trees, 0, &m->pipeline.inputs.schema, &m->pipeline.steps, .max_depth = SIZE_MAX};
    for (tree_format as = VIEW_JSON; as <= VIEW_DOT; as++) {
        BUFFER(text, test_cx);
        MUST(tree_view_write(test_cx, &view, as, &text));
        ASSERT_CONTAINS(buffer_string(&text), as == VIEW_TEXT ? "[depth 100000] " : "200000");
        ck_assert_uint_lt(text.size, 1000 * DEPTH);
    }
}

static void write_alternating(buffer *csv, rng *r, size_t row) {
    buffer_format(csv, "%zu,%zu\n", row, row % 2);
}

TEST(alternating_classes_grow_a_chain) {
    const model *m = fit(made_table("x,y", 3000, write_alternating),
                         "{'target':'y','estimator':'DecisionTreeClassifier','split':{'test_size':0}}");
    ASSERT_CLOSE(number_at(document_of(m), "fitted.depth"), 2999, 0);
    ASSERT_CLOSE(number_at(document_of(m), "metrics.train.accuracy"), 1, 0);
}
