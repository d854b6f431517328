/* The linear solvers, checked against their optimality conditions and against one another. */
#include <math.h>

#include "core/estimators/linear/linear_fit.h"
#include "core/estimators/registry.h"
#include "core/learn/learner.h"
#include "core/math/products.h"
#include "tests/support/fitting.h"

typedef struct {
    size_t rows, width, classes;
    double density; /* below 1, the features are one sparse block */
    double shared;  /* how much of each column is common to all */
    double offset;  /* added to the first column */
} shape;

typedef struct {
    samples samples;
    double *x; /* row by row */
} dataset;

static design dense_design(const double *x, size_t rows, size_t width) {
    feature *features = NEW(feature, width);
    for (size_t j = 0; j < width; j++) {
        double *values = NEW(double, rows), sum = 0;
        for (size_t i = 0; i < rows; i++)
            sum += values[i] = x[i * width + j];
        features[j] =
            (feature){.offset = (uint32_t)j, .width = 1, .values = values, .mean = sum / (double)rows};
    }
    return (design){features, width, width, rows_all(rows)};
}

static design sparse_design(const design *dense) {
    sparse_matrix *matrix = NEW(sparse_matrix, 1);
    MUST(design_compress(test_cx, dense, true, test_memory, matrix));
    feature *block = NEW(feature, 1);
    *block = (feature){.kind = FEATURE_SPARSE, .width = (uint32_t)dense->width, .sparse = matrix};
    return (design){block, 1, dense->width, dense->rows};
}

static dataset make_dataset(shape s) {
    rng random = rng_stream(s.rows, s.width);
    double *x = NEW(double, s.rows * s.width), *y = NEW(double, s.rows), *weights = NEW(double, s.rows);
    for (size_t i = 0; i < s.rows; i++) {
        double common = s.shared * normal_draw(&random), signal = normal_draw(&random) / 2;
        for (size_t j = 0; j < s.width; j++) {
            double value = rng_uniform(&random) < s.density ? common + normal_draw(&random) : 0;
            signal += j % 4 < 2 ? (j % 2 ? value : -value) / sqrt(s.density * (double)s.width) : 0;
            x[i * s.width + j] = value + (j == 0 ? s.offset : 0);
        }
        y[i] = s.classes ? floor((double)s.classes / (1 + exp(-3 * signal))) : signal;
        weights[i] = 1 + (double)(i % 3);
    }
    design d = dense_design(x, s.rows, s.width);
    return (dataset){{.x = s.density < 1 ? sparse_design(&d) : d,
                      .y = y,
                      .weights = s.rows % 2 ? weights : NULL,
                      .classes = s.classes},
                     x};
}

typedef struct {
    size_t classes, width;
    const double *coef, *intercept;
    solver_report report;
} linear_fit;

static status try_linear(const samples *s, const char *name, const char *params, const linear_fit **out) {
    learner_config config;
    predictor fitted;
    TRY(registry_configure(test_cx, name, parse(quoted("%s", params)), test_memory, &config));
    TRY(learner_fit(test_cx, &config, s, test_memory, &fitted));
    const linear_model *m = linear_of(&fitted);
    linear_fit *made = NEW(linear_fit, 1);
    *made = (linear_fit){m->classes, m->width, m->coef, m->intercept, fitted.record.solver};
    *out = made;
    return OK;
}

static const linear_fit *fit_linear(const samples *s, const char *name, const char *params) {
    const linear_fit *m = NULL;
    MUST(try_linear(s, name, params, &m));
    return m;
}

static size_t outputs_of(const linear_fit *m) {
    return m->classes > 2 ? m->classes : 1;
}

/* Each row's weighted slope in each output, for the squared or the log loss. */
static const double *loss_slopes(const samples *s, const linear_fit *m) {
    size_t rows = s->x.rows.count, outputs = outputs_of(m);
    double *slopes = NEW(double, rows * outputs);
    design_multiply(&s->x, m->coef, m->intercept, outputs, slopes);
    for (size_t i = 0; i < rows; i++) {
        double total = m->classes == 2;
        for (size_t k = 0; m->classes && k < outputs; k++)
            total += slopes[k * rows + i] = exp(slopes[k * rows + i]);
        for (size_t k = 0; k < outputs; k++) {
            double wanted = outputs > 1 ? s->y[i] == (double)k : s->y[i];
            slopes[k * rows + i] =
                sample_weight(s, i) * (slopes[k * rows + i] / (m->classes ? total : 1) - wanted);
        }
    }
    return slopes;
}

/* The largest violation of the optimality conditions, for each row. */
static double violation(const dataset *d, const linear_fit *m, double l1, double l2, double offset) {
    size_t rows = d->samples.x.rows.count;
    const double *slopes = loss_slopes(&d->samples, m);
    double worst = 0;
    for (size_t k = 0; k < outputs_of(m); k++) {
        for (size_t j = 0; j <= m->width; j++) {
            double coef = j < m->width ? m->coef[k * m->width + j] : 0, slope = l2 * coef;
            for (size_t i = 0; i < rows; i++)
                slope +=
                    slopes[k * rows + i] * (j < m->width ? d->x[i * m->width + j] - (j ? 0 : offset) : 1);
            worst =
                fmax(worst, coef != 0 ? fabs(slope + copysign(l1, coef)) : fabs(slope) - (j < m->width) * l1);
        }
    }
    return worst / (double)rows;
}

/* Between them, these reach every kind of Hessian and of coordinate descent. */
static const shape SHAPES[] = {
    {41, 5, .density = 1},
    {200, 12, .density = 1, .shared = 30},
    {201, 6, .density = 1, .offset = 1.7e9},
    {40, 400, .density = 1, .shared = 1},
    {61, 700, .density = 1, .offset = 1.7e9},
    {34001, 3, .density = 1},
    {601, 1200, .density = 0.01},
};

LOOP_TEST(squared_losses_end_at_their_optimum, COUNT_OF(SHAPES)) {
    shape s = SHAPES[_i];
    dataset d = make_dataset(s);
    double total = 0;
    for (size_t i = 0; i < s.rows; i++)
        total += sample_weight(&d.samples, i);
    const linear_fit *ridge = fit_linear(&d.samples, "Ridge", "{}");
    const linear_fit *lasso = fit_linear(&d.samples, "Lasso", "{'alpha':0.001}");
    const linear_fit *net = fit_linear(&d.samples, "ElasticNet", "{'alpha':0.001}");
    ck_assert(ridge->report.converged && lasso->report.converged && net->report.converged);
    ck_assert_double_lt(violation(&d, ridge, 0, 1, s.offset), 1e-6);
    ck_assert_double_lt(violation(&d, lasso, 0.001 * total, 0, s.offset), 1e-6);
    ck_assert_double_lt(violation(&d, net, 0.0005 * total, 0.0005 * total, s.offset), 1e-6);
    ck_assert_double_lt(lasso->report.gap, 1e-4);
}

LOOP_TEST(a_lasso_on_a_rounded_gram_matrix_ends_at_its_optimum, 2) {
    shape s = {1401, 330, .density = 1, .shared = _i ? 3000 : 0};
    dataset d = make_dataset(s);
    const linear_fit *m = fit_linear(&d.samples, "Lasso", "{'alpha':0.001}");
    ck_assert(m->report.converged);
    ck_assert_double_lt(violation(&d, m, 0.001 * 2 * (double)s.rows, 0, 0), 1e-6);
}

/* In the last case the columns are too nearly dependent for it, and take the exact one. */
LOOP_TEST(a_log_loss_on_a_rounded_hessian_ends_at_its_optimum, 3) {
    dataset d = make_dataset((shape){901, 330, _i == 1 ? 3 : 2, .density = 1, .shared = _i == 2 ? 3000 : 1});
    const linear_fit *m = fit_linear(&d.samples, "LogisticRegression", "{}");
    ck_assert(m->report.converged);
    ck_assert_double_lt(violation(&d, m, 0, 1, 0), 1e-5);
}

LOOP_TEST(log_losses_end_at_their_optimum, 2 * COUNT_OF(SHAPES)) {
    shape s = SHAPES[_i / 2];
    s.classes = _i % 2 ? 5 : 2;
    dataset d = make_dataset(s);
    const linear_fit *smooth = fit_linear(&d.samples, "LogisticRegression", "{}");
    const linear_fit *mixed = fit_linear(&d.samples, "LogisticRegression", "{'l1_ratio':0.5}");
    ck_assert(smooth->report.converged && mixed->report.converged);
    ck_assert_double_lt(violation(&d, smooth, 0, 1, s.offset), 1e-5);
    ck_assert_double_lt(violation(&d, mixed, 0.5, 0.5, s.offset), 1e-5);
}

/* A repeated row makes XX' singular, so that copy of the table cannot be fitted in its rows' span. */
LOOP_TEST(a_wide_table_gives_one_model_in_and_out_of_its_rows_span, 3) {
    const char *names[] = {"LogisticRegression", "LinearSVC", "LinearRegression"};
    shape s = {41, 600, _i < 2 ? 3 : 0, .density = 1, .shared = 1};
    dataset d = make_dataset(s);
    double *x = NEW(double, (s.rows + 1) * s.width), *y = NEW(double, s.rows + 1);
    double *weights = NEW(double, s.rows + 1);
    for (size_t i = 0; i <= s.rows; i++) {
        memcpy(x + i * s.width, d.x + i % s.rows * s.width, s.width * sizeof *x);
        y[i] = d.samples.y[i % s.rows];
        weights[i] = d.samples.weights[i % s.rows] / (i % s.rows ? 1 : 2);
    }
    samples repeated = {dense_design(x, s.rows + 1, s.width), y, weights, .classes = s.classes};
    const linear_fit *in = fit_linear(&d.samples, names[_i], "{}");
    const linear_fit *out = fit_linear(&repeated, names[_i], "{}");
    for (size_t j = 0; j < outputs_of(in) * s.width; j++)
        ck_assert_double_eq_tol(in->coef[j], out->coef[j], 1e-5);
    ck_assert_double_eq_tol(in->intercept[0], out->intercept[0], 1e-4);
}

static const struct {
    const char *name, *params;
    size_t classes;
} SAME_WHEN_SPARSE[] = {
    {"LinearRegression", "{}"},
    {"QuantileRegressor", "{'alpha':0.002}"},
    {"SGDRegressor", "{'fit_intercept':false,'average':50,'alpha':0.1,'tol':null,'max_iter':9}"},
    {"LinearSVC", "{}", 3},
    {"LinearSVC", "{'loss':'hinge'}", 2},
    {"LinearSVC", "{'penalty':'l1'}", 2},
    {"LogisticRegression", "{'solver':'saga','l1_ratio':0.5,'tol':1e-9,'max_iter':5000}", 3},
    {"LogisticRegression", "{'solver':'sag','tol':1e-9,'max_iter':5000}", 2},
    {"Perceptron", "{'fit_intercept':false}", 3},
};

LOOP_TEST(sparse_and_dense_features_give_one_model, COUNT_OF(SAME_WHEN_SPARSE)) {
    shape s = {101, 500, SAME_WHEN_SPARSE[_i].classes, .density = 0.03};
    dataset d = make_dataset(s);
    const linear_fit *sparse = fit_linear(&d.samples, SAME_WHEN_SPARSE[_i].name, SAME_WHEN_SPARSE[_i].params);
    d.samples.x = dense_design(d.x, s.rows, s.width);
    const linear_fit *dense = fit_linear(&d.samples, SAME_WHEN_SPARSE[_i].name, SAME_WHEN_SPARSE[_i].params);
    ck_assert(sparse->report.converged && dense->report.converged);
    double worst = 0, largest = 0;
    for (size_t j = 0; j < outputs_of(dense) * s.width; j++) {
        worst = fmax(worst, fabs(sparse->coef[j] - dense->coef[j]));
        largest = fmax(largest, fabs(dense->coef[j]));
    }
    ck_assert_double_lt(worst, 1e-4 * largest);
}

/* The last column is the sum of two others: exactly, and then but for a trace that carries the signal. */
LOOP_TEST(dependence_among_columns_is_told_from_near_dependence, 2) {
    shape s = {20001, 6, .density = 1, .offset = 3};
    dataset d = make_dataset(s);
    double *y = NEW(double, s.rows), trace = _i ? 1e-8 : 0;
    for (size_t i = 0; i < s.rows; i++) {
        double *row = d.x + i * s.width;
        y[i] = 1 + 3 * row[0] + (_i ? row[5] : 0);
        row[5] = row[0] + row[1] + trace * row[5];
    }
    d.samples.x = dense_design(d.x, s.rows, s.width);
    d.samples.y = y;
    const linear_fit *m = fit_linear(&d.samples, "LinearRegression", "{}");
    ck_assert_uint_eq(m->report.rank, 5 + _i);
    ASSERT_CLOSE(m->coef[5], _i ? 1e8 : 1, 1e-7);
    ASSERT_CLOSE(m->coef[0] + m->coef[5], 3, 1e-6);
    ASSERT_CLOSE(m->intercept[0], 1, 1e-6);
}

/* The second column is: ordinary; one outlier; the first but for a trace; too small to square. */
LOOP_TEST(a_rounded_gram_matrix_leads_to_the_exact_solution, 4) {
    shape s = {701, 323, .density = 1, .shared = 1, .offset = 5};
    dataset d = make_dataset(s);
    double *y = NEW(double, s.rows), unit = _i == 3 ? 1e-150 : 1;
    for (size_t i = 0; i < s.rows; i++) {
        double *row = d.x + i * s.width;
        row[1] = _i == 1 ? 100.0 * (i == 600) : _i == 2 ? row[0] + 1e-4 * row[1] : row[1];
        for (size_t j = 0; j < s.width; j++)
            y[i] += (double)(j % 3) * row[j];
        row[1] *= unit;
    }
    d.samples.x = dense_design(d.x, s.rows, s.width);
    d.samples.y = y;
    const linear_fit *m = fit_linear(&d.samples, "LinearRegression", "{}");
    for (size_t j = 0; j < s.width; j++)
        ASSERT_CLOSE(m->coef[j] * (j == 1 ? unit : 1), (double)(j % 3), _i == 2 ? 1e-8 : 1e-10);
}

TEST(a_quantile_ignores_a_huge_outlier_and_has_exact_zeros) {
    const table *t = table_from_csv("x,noise,y\n1,1,3\n2,-1,5\n3,0,7\n4,1,1e15\n5,0,11\n6,-1,13\n7,1,15\n");
    const cJSON *m =
        document_of(fit(t, "{'target':'y','estimator':'QuantileRegressor','params':{'alpha':0.1},"
                           "'features':['x','noise'],'split':{'test_size':0}}"));
    ASSERT_CLOSE(number_at(m, "fitted.coef.0"), 2, 1e-8);
    ck_assert_double_eq(number_at(m, "fitted.coef.1"), 0);
    ASSERT_CLOSE(number_at(m, "fitted.intercept"), 1, 1e-8);
}

TEST(separable_classes_need_no_penalty) {
    const table *t = table_from_csv("x,y\n1,a\n2,a\n4,b\n5,b\n");
    const cJSON *m = document_of(fit(
        t,
        "{'target':'y','estimator':'LogisticRegression','params':{'penalty':null},'split':{'test_size':0}}"));
    ASSERT_JSON(at(m, "fitted.converged"), "true");
    ck_assert_double_lt(number_at(m, "metrics.train.log_loss"), 1e-9);
    ASSERT_CLOSE(number_at(m, "fitted.intercept.0") / number_at(m, "fitted.coef.0.0"), -3, 1e-6);
}

LOOP_TEST(running_out_of_iterations_is_reported, 5) {
    const char *names[] = {"Lasso", "SGDRegressor", "LogisticRegression", "LinearSVC", "LinearSVC"};
    const char *more[] = {",'alpha':0.001", "", "", "", ",'loss':'hinge'"};
    dataset d = make_dataset((shape){100, 8, _i < 2 ? 0 : 2, .density = 1, .shared = 1});
    const linear_fit *m = fit_linear(&d.samples, names[_i], format("{'max_iter':2%s}", more[_i]));
    ck_assert(!m->report.converged);
    ck_assert_uint_eq(m->report.iterations, 2);
    ASSERT_CONTAINS(json_string(test_cx->warnings->items), "max_iter");
}

TEST(divergence_fails_the_fit) {
    dataset d = make_dataset((shape){100, 4, .density = 1, .shared = 1000});
    const linear_fit *m;
    MUST_FAIL(try_linear(&d.samples, "SGDRegressor", "{}", &m), E_NUMERIC, "Scale the features");
}

TEST(early_stopping_and_the_adaptive_rate_end_by_themselves) {
    dataset d = make_dataset((shape){400, 4, .density = 1});
    const linear_fit *exact = fit_linear(&d.samples, "LinearRegression", "{}");
    const linear_fit *early = fit_linear(&d.samples, "SGDRegressor", "{'early_stopping':true}");
    const linear_fit *adaptive = fit_linear(&d.samples, "SGDRegressor", "{'learning_rate':'adaptive'}");
    ck_assert(early->report.converged && adaptive->report.converged);
    ck_assert_uint_gt(adaptive->report.iterations, 30);
    ASSERT_CLOSE(early->coef[1], exact->coef[1], 0.05);
    ASSERT_CLOSE(adaptive->coef[1], exact->coef[1], 0.002);
}

TEST(parameters_that_clash_are_refused) {
    const char *cases[][3] = {
        {"LinearSVC", "{'penalty':'l1','loss':'hinge'}", "squared_hinge"},
        {"LinearSVC", "{'multi_class':'crammer_singer'}", "ovr"},
        {"LogisticRegression", "{'l1_ratio':1,'solver':'sag'}", "saga"},
        {"Ridge", "{'positive':true,'solver':'saga'}", "positive"},
        {"SGDClassifier", "{'alpha':0}", "learning_rate"},
        {"SGDRegressor", "{'learning_rate':'pa1'}", "epsilon_insensitive"},
    };
    const linear_fit *m;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        MUST_FAIL(try_linear(NULL, cases[i][0], cases[i][1], &m), E_INVALID, cases[i][2]);
}

LOOP_TEST(block_products_match_plain_loops, simd_supported() + 1) {
    enum { STRIDE = 31, COUNT = 101, OUTPUTS = 6 };
    simd_in_use = _i;
    const double *x = make_dataset((shape){COUNT, STRIDE, .density = 1}).x, *columns[COUNT];
    for (size_t j = 0; j < COUNT; j++)
        columns[j] = x + j * STRIDE;
    size_t wrong = 0;
    for (size_t n = 1; n <= STRIDE; n += 5) {
        double *gram = NEW(double, COUNT * COUNT), *scores = NEW(double, OUTPUTS * STRIDE);
        column_run run = {x, COUNT, STRIDE};
        products()->cross(gram, COUNT, run, run, n, true);
        products()->combine(scores, STRIDE, columns, COUNT, (weight_matrix){x, OUTPUTS, 1, COUNT}, n);
        for (size_t at = 0; at < COUNT * COUNT; at++) {
            double sum = 0;
            for (size_t i = 0; at % COUNT <= at / COUNT && i < n; i++)
                sum += columns[at % COUNT][i] * columns[at / COUNT][i];
            wrong += !is_close(gram[at], sum, 1e-12);
        }
        for (size_t at = 0; at < OUTPUTS * STRIDE; at++) {
            double sum = 0;
            for (size_t j = 0; at % STRIDE < n && j < COUNT; j++)
                sum += columns[j][at % STRIDE] * x[at / STRIDE * COUNT + j];
            wrong += !is_close(scores[at], sum, 1e-12);
        }
    }
    ck_assert_uint_eq(wrong, 0);
}

LOOP_TEST(rounded_products_are_close_to_exact_ones, simd_supported() + 1) {
    enum { ROWS = 45, STRIDE = 2 * ROUNDED_STEP, COUNT = 11 };
    simd_in_use = _i;
    double *x = make_dataset((shape){COUNT, ROWS, .density = 1}).x, units[COUNT];
    double *exact = NEW(double, COUNT * COUNT), *rough = NEW(double, COUNT * COUNT);
    int16_t *values = NEW(int16_t, COUNT * STRIDE);
    x[0] = -1e3;
    for (size_t j = 0; j < COUNT; j++)
        units[j] = products()->round_column(values + j * STRIDE, x + j * ROWS, ROWS);
    column_run run = {x, COUNT, ROWS};
    products()->cross(exact, COUNT, run, run, ROWS, true);
    products()->cross_rounded(rough, COUNT, (rounded_columns){values, units, STRIDE}, 0, 4, ROWS);
    products()->cross_rounded(rough, COUNT, (rounded_columns){values, units, STRIDE}, 4, COUNT, ROWS);
    for (size_t at = 0; at < COUNT * COUNT; at++)
        ck_assert_double_eq_tol(rough[at], exact[at],
                                1e-4 *
                                    sqrt(exact[at % COUNT * (COUNT + 1)] * exact[at / COUNT * (COUNT + 1)]));
}
