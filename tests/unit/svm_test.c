#include "core/learn/platt.h"
#include "core/math/simd.h"
#include "core/model/kernel/kernel.h"
#include "tests/support/fitting.h"

static const char *request(const char *name, const char *params) {
    return format("{'target':'y','estimator':'%s','params':{%s},'split':{'test_size':0}}", name, params);
}

/* Noisy classes, or a quantity. The first column is scaled and shifted; any others are standard normal. */
typedef struct {
    size_t rows, columns, classes;
    double scale, offset;
} cloud;

static const table *cloud_table(cloud c) {
    BUFFER(csv, test_cx);
    rng r = {c.rows};
    for (size_t j = 0; j < c.columns; j++)
        buffer_format(&csv, "x%zu,", j);
    buffer_text(&csv, "y\n");
    for (size_t i = 0; i < c.rows; i++) {
        double signal = normal_draw(&r);
        for (size_t j = 0; j < c.columns; j++) {
            double value = normal_draw(&r);
            signal += j < 2 ? value : 0;
            buffer_format(&csv, "%.17g,", j ? value : value * c.scale + c.offset);
        }
        buffer_format(&csv, "%.17g\n", c.classes ? floor((double)c.classes / (1 + exp(-signal))) : signal);
    }
    return table_from_csv(buffer_string(&csv));
}

/* The primal objective less the dual, as a share of the first: zero only at the optimum. */
static double duality_gap(const model *m, const table *data) {
    const cJSON *document = document_of(m), *fitted = at(document, "fitted");
    const double *outputs = outputs_for(m, data), *y = data->columns[data->count - 1].values;
    size_t width = output_width(&m->pipeline.format);
    double epsilon = width == 1 ? number_at(document, "params.epsilon") : 0;
    double loss = 0, squared_norm = 0, gain = 0, intercept = number_at(fitted, "intercept.0");
    for (size_t i = 0; i < data->rows; i++)
        loss += fmax(width == 1 ? fabs(outputs[i] - y[i]) - epsilon : 1 - outputs[2 * i + (size_t)y[i]], 0);
    for (const cJSON *row = at(fitted, "support")->child, *b = at(fitted, "dual_coef.0")->child; row;
         row = row->next, b = b->next) {
        size_t i = (size_t)row->valuedouble;
        squared_norm += b->valuedouble * (outputs[(i + 1) * width - 1] - intercept);
        gain += b->valuedouble * (width == 1 ? y[i] : 2 * y[i] - 1) - epsilon * fabs(b->valuedouble);
    }
    double primal = squared_norm / 2 + number_at(document, "params.C") * loss;
    return (primal - (gain - squared_norm / 2)) / primal;
}

static const struct {
    cloud data;
    const char *params;
} hard_cases[] = {
    {{1500, 3, 2, 1, 0}, ""},
    {{1500, 3, 0, 1, 0}, ""},
    {{700, 50, 2, 1, 0}, "'cache_size':2.2"},
    {{300, 2, 2, 1, 0}, "'C':1e5"},
    {{300, 2, 0, 1, 0}, "'C':1000,'kernel':'poly','coef0':1"},
    {{600, 4, 2, 1e4, 0}, "'kernel':'linear','C':1000"},
    {{600, 4, 2, 3e7, 1.7e9}, "'kernel':'linear'"},
    {{600, 4, 0, 3e7, 1.7e9}, "'kernel':'linear','C':1000,'epsilon':0"},
    {{120, 60, 2, 1e3, 0}, "'kernel':'linear','C':100"},
    {{600, 3, 2, 1, 1.7e9}, "'gamma':0.5"},
    {{600, 3, 2, 3e7, 1.7e9}, "'gamma':0.5"},
    {{600, 3, 2, 1, 0}, "'kernel':'sigmoid','gamma':1,'coef0':-1,'C':1000"},
};

LOOP_TEST(default_settings_close_the_duality_gap, COUNT_OF(hard_cases)) {
    const table *data = cloud_table(hard_cases[_i].data);
    const model *m = fit(data, request(hard_cases[_i].data.classes ? "SVC" : "SVR", hard_cases[_i].params));
    ASSERT_JSON(at(document_of(m), "fitted.converged"), "true");
    ASSERT_CLOSE(duality_gap(m, data), 0, 2e-5);
}

LOOP_TEST(duplicates_with_opposite_labels_cancel_out, 2) {
    const table *data = table_from_csv("a,y\n1,0\n1,1\n5,0\n5,1\n9,0\n9,1\n");
    const model *m = fit(data, request("SVC", _i ? "'C':1000" : "'C':1000,'kernel':'linear'"));
    for (size_t i = 0; i < 2 * data->rows; i++)
        ASSERT_CLOSE(outputs_for(m, data)[i], 0, 1e-6);
}

TEST(the_margin_is_half_the_street) {
    const model *m = fit(table_from_csv("a,y\n0,0\n1,0\n5,1\n9,1\n"), request("SVC", "'kernel':'linear'"));
    ASSERT_CLOSE(number_at(document_of(m), "fitted.margin.0"), 2, 1e-9);
    ASSERT_JSON(at(document_of(m), "fitted.support_vectors"), "[[1],[5]]");
}

TEST(scores_for_pairs_of_classes_are_refused) {
    const char *pairs = request("SVC", "'decision_function_shape':'ovo'");
    fit(cloud_table((cloud){60, 2, 2, 1, 0}), pairs);
    MUST_FAIL(try_fit(test_cx, cloud_table((cloud){60, 2, 3, 1, 0}), pairs, test_memory, &(model *){NULL}),
              E_INVALID, "ovr");
}

TEST(an_unfinished_fit_says_so) {
    const table *data = cloud_table((cloud){200, 3, 2, 1, 0}),
                *far = cloud_table((cloud){200, 1, 2, 1, 1.7e9});
    const model *models[] = {fit(data, request("SVC", "'max_iter':3")),
                             fit(data, request("SVC", "'max_iter':3,'kernel':'linear'")),
                             fit(far, request("SVC", "'kernel':'poly'"))};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        ASSERT_JSON(at(document_of(models[i]), "fitted.converged"), "false");
        ASSERT_CONTAINS(warning_of(document_of(models[i]), "not_converged"), "StandardScaler");
    }
    model *m;
    MUST_FAIL(try_fit(test_cx, far, request("SVC", "'kernel':'poly','degree':50"), test_memory, &m),
              E_NUMERIC, "Scale the features");
}

TEST(a_tight_budget_shrinks_the_cache_and_changes_nothing) {
    const table *data = cloud_table((cloud){1500, 3, 2, 1, 0});
    const double *roomy = outputs_for(fit(data, request("SVC", "")), data);
    for (size_t spare = 6; spare <= 36; spare += 30) { /* no cache, and a part of the 18 MB matrix */
        test_cx->budget->limit = atomic_load(&test_cx->budget->used) + spare * MIB;
        const double *tight = outputs_for(fit(data, request("SVC", "")), data);
        ck_assert_mem_eq(tight, roomy, 2 * data->rows * sizeof *tight);
    }
}

TEST(a_kernel_matrix_filled_by_symmetry_changes_nothing) {
    const table *data = cloud_table((cloud){550, 128, 2, 1, 0});
    ck_assert_mem_eq(outputs_for(fit(data, request("SVC", "")), data),
                     outputs_for(fit(data, request("SVC", "'cache_size':0.1,'shrinking':false")), data),
                     2 * data->rows * sizeof(double));
}

TEST(a_tied_vote_goes_to_the_first_class_unless_ties_are_broken) {
    const table *data = cloud_table((cloud){300, 3, 6, 1, 0});
    const model *m = fit(data, request("SVC", ""));
    const double *plain = outputs_for(m, data);
    const double *broken = outputs_for(fit(data, request("SVC", "'break_ties':true")), data);
    size_t differences = 0;
    for (size_t i = 0; i < 6 * data->rows; i += 6) {
        size_t first = 0;
        for (size_t k = 1; k < 6; k++)
            first = round(broken[i + k]) > round(broken[i + first]) ? k : first;
        ck_assert_uint_eq(output_class(&m->pipeline.format, plain + i, NAN), first);
        differences += output_class(&m->pipeline.format, broken + i, NAN) != first;
    }
    ck_assert_uint_gt(differences, 0);
}

TEST(tiny_classes_are_calibrated_the_right_way_round) {
    const table *data = table_from_csv("a,y\n0,0\n5,1\n6,1\n10,2\n11,2\n");
    const model *m = fit(data, request("SVC", "'probability':true,'C':100"));
    ASSERT_CLOSE(number_at(m->summary, "metrics.train.accuracy"), 1, 0);
}

TEST(consistent_pairs_couple_to_their_probabilities) {
    const double chances[] = {0.1, 0.6, 0.05, 0.25};
    sigmoid sigmoids[6];
    double decisions[6], scratch[20], out[4];
    for (size_t a = 0, pair = 0; a < 4; a++) {
        for (size_t b = a + 1; b < 4; b++, pair++) {
            sigmoids[pair] = (sigmoid){-1, 0};
            decisions[pair] = log(chances[a] / chances[b]);
        }
    }
    couple_probabilities(sigmoids, decisions, 4, scratch, out);
    for (size_t k = 0; k < 4; k++)
        ASSERT_CLOSE(out[k], chances[k], 1e-12);
}

/* One table with a category of 100 levels, kept sparse, or with its indicators as dense numbers. */
static const table *levels_table(bool coded) {
    BUFFER(csv, test_cx);
    rng r = {1};
    for (size_t j = 0; j < (coded ? 100 : 1); j++)
        buffer_format(&csv, "c%zu,", j);
    buffer_text(&csv, "x,y\n");
    for (size_t i = 0; i < 700; i++) {
        for (size_t j = 0; coded && j < 100; j++)
            buffer_text(&csv, j == i % 100 ? "1," : "0,");
        if (!coded)
            buffer_format(&csv, "level%03zu,", i % 100);
        double x = normal_draw(&r);
        buffer_format(&csv, "%.4f,%d\n", x, x + normal_draw(&r) + (double)(i % 2) > 0.5);
    }
    return table_from_csv(buffer_string(&csv));
}

LOOP_TEST(sparse_points_give_the_dense_model, 3) {
    static const char *const params[] = {"", "'kernel':'linear'", "'gamma':1e5"};
    const table *sparse = levels_table(false), *dense = levels_table(true);
    model *loaded;
    MUST(model_load(test_cx, stored_form(fit(sparse, request("SVC", params[_i]))), test_memory, &loaded));
    const double *a = outputs_for(loaded, sparse),
                 *b = outputs_for(fit(dense, request("SVC", params[_i])), dense);
    for (size_t i = 0; i < 2 * dense->rows; i++)
        ASSERT_CLOSE(a[i], b[i], 1e-3);
}

static double plain_kernel(const kernel_function *k, const double *a, const double *b, size_t width) {
    double dot = 0, distance = 0;
    for (size_t j = 0; j < width; j++) {
        dot += a[j] * b[j];
        distance += (a[j] - b[j]) * (a[j] - b[j]);
    }
    double argument = k->gamma * dot + k->coef0;
    const double values[] = {dot, pow(argument, (double)k->degree), exp(-k->gamma * distance),
                             tanh(argument)};
    return values[k->kind];
}

LOOP_TEST(kernels_match_their_formulas_at_every_vector_width, 6) {
    enum { COUNT = 21, WIDTH = 5, QUERIES = 10 };
    static const kernel_function functions[] = {{KERNEL_LINEAR},
                                                {KERNEL_POLY, .degree = 5, .gamma = 0.3, .coef0 = -1},
                                                {KERNEL_RBF, .gamma = 0.7},
                                                {KERNEL_RBF, .gamma = 100},
                                                {KERNEL_RBF, .by_differences = true, .gamma = 0.7},
                                                {KERNEL_SIGMOID, .gamma = 2, .coef0 = 0.5}};
    const kernel_function *k = &functions[_i];
    point_set points = {COUNT, WIDTH, NEW(double, (size_t)COUNT *WIDTH)};
    rng r = {1};
    for (size_t i = 0; i < (size_t)COUNT * WIDTH; i++)
        points.dense[i] = normal_draw(&r);
    packed_points packed;
    MUST(points_prepare(test_cx, &(point_layout){.center = (double[WIDTH]){0}}, k, test_memory, &points));
    MUST(points_pack(test_cx, &points, NULL, COUNT, test_memory, &packed));
    uint32_t ids[QUERIES];
    double *rows[QUERIES];
    for (uint32_t q = 0; q < QUERIES; q++) {
        ids[q] = 2 * q;
        rows[q] = NEW(double, round_up(COUNT, PANEL));
    }
    for (unsigned level = SIMD_BASELINE; level <= simd_supported(); level++) {
        simd_in_use = level;
        kernel_evaluate(&(kernel_request){k, &points, ids, QUERIES, &packed, 0, COUNT, rows});
        for (size_t q = 0; q < QUERIES; q++)
            for (size_t i = 0; i < COUNT; i++)
                ASSERT_CLOSE(rows[q][i],
                             plain_kernel(k, points.dense + 2 * q * WIDTH, points.dense + i * WIDTH, WIDTH),
                             1e-12);
    }
}
