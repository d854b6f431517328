/* Networks, target encoding and ensembles of pipelines, beyond the contract suite and the parity values. */
#include "core/estimators/neural/backprop.h"
#include "core/model/forest/forest.h"
#include "tests/support/fitting.h"

static double figure_of(const table *data, const char *request, const char *path) {
    return number_at(document_of(fit(data, format("{'target':'y',%s}", request))), path);
}

LOOP_TEST(backpropagation_gives_the_slope_of_the_loss, 4) {
    static const link_function links[] = {LINK_LOGIT, LINK_LOGIT, LINK_LOG, LINK_IDENTITY};
    rng r = {(uint64_t)_i};
    training_network n = {3,
                          {{.units = 5}, {.units = 4}, {.units = _i == 0 ? 3 : 1}},
                          (activation)_i,
                          links[_i],
                          .batch_rows = 2};
    MUST(training_network_start(test_cx, &n, 2, &r, test_memory));
    dense_rows rows = {3, 2, (float[]){0.5F, -1, 2, 0.3F, -0.7F, 0.9F}, (float[]){1, 0, 1},
                       (float[]){0.5F, 1, 1.5F}};
    double above, below, worst = 0;
    MUST(mean_loss(test_cx, &n, &rows, true, &above));
    for (size_t i = 0; i < n.parameter_count; i++) {
        float kept = n.parameters[i], step = 2e-3F;
        n.parameters[i] = kept + step;
        MUST(mean_loss(test_cx, &n, &rows, false, &above));
        n.parameters[i] = kept - step;
        MUST(mean_loss(test_cx, &n, &rows, false, &below));
        n.parameters[i] = kept;
        worst = fmax(worst, fabs((above - below) / (2 * step) - n.gradient[i]));
    }
    ck_assert_double_lt(worst, 2e-3);
}

LOOP_TEST(a_batch_shared_between_threads_has_the_gradient_of_its_rows, 4) {
    enum { ROWS = 401, WIDTH = 67 };
    float *x = NEW(float, ROWS * WIDTH), *y = NEW(float, ROWS), *weights = NEW(float, ROWS);
    rng r = {1};
    for (size_t i = 0; i < (size_t)ROWS * WIDTH; i++)
        x[i] = (float)normal_draw(&r);
    for (size_t i = 0; i < ROWS; i++)
        y[i] = (float)rng_below(&r, 3), weights[i] = (float)rng_below(&r, 4);
    training_network n[2];
    double losses[2];
    for (size_t k = 0; k < 2; k++) {
        n[k] = (training_network){3,
                                  {{.units = 129}, {.units = 33}, {.units = 3}},
                                  (activation)_i,
                                  LINK_LOGIT,
                                  .batch_rows = k ? ROWS : 1};
        MUST(training_network_start(test_cx, &n[k], WIDTH, &(rng){2}, test_memory));
        MUST(mean_loss(test_cx, &n[k], &(dense_rows){ROWS, WIDTH, x, y, weights}, true, &losses[k]));
    }
    double worst = 0;
    for (size_t i = 0; i < n[0].parameter_count; i++)
        worst = fmax(worst, fabsf(n[0].gradient[i] - n[1].gradient[i]));
    ck_assert_double_eq_tol(losses[0], losses[1], 1e-5);
    ck_assert_double_lt(worst, 1e-5);
}

static void write_saddle(buffer *csv, rng *r, size_t row) {
    double a = normal_draw(r), b = normal_draw(r);
    buffer_format(csv, "%.3f,%.3f,%.1f\n", a, b, 1e6 + 1e4 * a * b);
}

LOOP_TEST(a_network_learns_a_saddle_whatever_the_targets_units, 4) {
    static const char *const settings[] = {
        "'learning_rate_init':0.01", "'solver':'lbfgs','activation':'tanh'",
        "'solver':'sgd','learning_rate_init':0.05",
        "'learning_rate':'cosine','learning_rate_init':0.02,'dropout':0.05,'early_stopping':true"};
    const char *request = format(
        "'estimator':'MLPRegressor','params':{'hidden_layer_sizes':[24],'max_iter':120,%s}", settings[_i]);
    ck_assert_double_gt(figure_of(made_table("a,b,y", 1000, write_saddle), request, "metrics.test.r2"), 0.9);
}

static void write_meaningless_levels(buffer *csv, rng *r, size_t row) {
    double x = normal_draw(r);
    buffer_format(csv, "z%zu,%.3f,%.3f\n", rng_below(r, 800), x, x + normal_draw(r));
}

TEST(target_encoding_does_not_hand_a_row_its_own_target) {
    const char *request =
        "'estimator':'LinearRegression','features':['zip','x'],'steps':[{'step':'TargetEncoder'}]";
    const table *data = made_table("zip,x,y", 2000, write_meaningless_levels);
    ck_assert_double_lt(fabs(figure_of(data, request, "fitted.coef.0")), 0.1);
    ck_assert_double_gt(figure_of(data, request, "metrics.test.r2"), 0.4);
}

static void write_crossed_levels(buffer *csv, rng *r, size_t row) {
    size_t a = rng_below(r, 6), b = rng_below(r, 6);
    buffer_format(csv, "a%zu,n%zu,b%zu,%zu.5\n", a, rng_below(r, 7), b, (a + b) % 6);
}

TEST(target_encoding_finds_the_pair_that_matters) {
    const model *m = fit(made_table("a,noise,b,y", 1500, write_crossed_levels),
                         "{'target':'y','estimator':'Ridge','steps':[{'step':'TargetEncoder','params':{'"
                         "pairs':1,'counts':true,'keep_columns':true}}]}");
    ASSERT_JSON(at(document_of(m), "fitted.steps.0.pairs"), "[['a','b']]");
    ck_assert_double_gt(number_at(document_of(m), "metrics.test.r2"), 0.99);
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    const double *outputs = outputs_for(loaded, table_from_csv("a,noise,b\na1,n0,b4\nnew,n0,b4\n"));
    ASSERT_CLOSE(outputs[0], 5.5, 0.05);
    ASSERT_CLOSE(outputs[1], 3, 0.1);
}

TEST(members_with_steps_survive_storage_inside_other_ensembles) {
    const table *data = synthetic_table((synthetic){200, 4, 3, .untidy = true});
    const model *m = fit(
        data,
        "{'target':'y','estimator':'BaggingClassifier','params':{'n_estimators':2,'max_features':4,'"
        "estimator':"
        "{'estimator':'StackingClassifier','params':{'passthrough':true,'estimators':[{'estimator':'"
        "LinearSVC','steps':"
        "[{'step':'TargetEncoder'},{'step':'StandardScaler'}]},{'estimator':'CalibratedClassifierCV'}]}}}}");
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    ck_assert_mem_eq(outputs_for(loaded, data), outputs_for(m, data), 3 * data->rows * sizeof(double));
    ck_assert_double_gt(number_at(document_of(m), "metrics.test.accuracy"), 0.5);
}

TEST(a_members_mistake_is_named_by_its_place) {
    model *m;
    MUST_FAIL(try_fit(test_cx, made_table("a,b,y", 30, write_saddle),
                      "{'target':'y','estimator':'VotingRegressor','params':{'estimators':[{'estimator':'"
                      "Ridge'},{'estimator':'Ridge','params':{'alpha':-1}}]}}",
                      test_memory, &m),
              E_INVALID, "alpha");
    ck_assert_str_eq(test_cx->error.field, "params.estimators[1].params.alpha");
}

TEST(a_blend_goes_on_without_a_candidate_that_fails_or_costs_too_much) {
    const cJSON *document =
        document_of(fit(made_table("a,b,y", 400, write_saddle),
                        "{'target':'y','estimator':'BlendRegressor','params':{'max_row_microseconds':10,'"
                        "estimators':[{'estimator':'Ridge','steps':[{'step':'Log1p'}]},"
                        "{'estimator':'ExtraTreesRegressor'},{'estimator':'DecisionTreeRegressor'}]}}"));
    ASSERT_JSON(at(document, "fitted.weights"), "[0,0,1]");
    ck_assert_str_eq(text_at(document, "leaderboard.0.estimator"), "ExtraTreesRegressor");
    ASSERT_CONTAINS(text_at(document, "leaderboard.2.error"), "Log1p needs values above -1");
}

LOOP_TEST(boosting_learns_from_some_rows_and_random_cuts, 2) {
    const table *data = made_table("a,b,y", 2000, write_saddle);
    const char *request =
        format("'estimator':'HistGradientBoostingRegressor','params':{'min_samples_leaf':3,%s}",
               _i ? "'subsample':0.5" : "'splitter':'random'");
    const model *m = fit(data, format("{'target':'y',%s}", request));
    ck_assert_double_gt(number_at(document_of(m), "metrics.test.r2"), 0.9);
    const tree *first = forest_of(&m->pipeline.predictor)->trees.trees;
    size_t rows = 0;
    for (size_t leaf = 0; leaf < tree_leaf_count(first); leaf++)
        rows += first->leaves[leaf].rows;
    ASSERT_CLOSE((double)rows, _i ? 750 : 1500, _i ? 0.1 : 0);
}
