/* PCA's approximation against its exact solver, which tests/parity compares with scikit-learn. */
#include "core/base/random.h"
#include "core/math/linalg.h"
#include "tests/support/fitting.h"

enum { COMPONENTS = 6 };

/* Column j is `scale` times hidden factor j % factors, plus noise. The last is the target. */
static const table *factor_table(size_t rows, size_t width, size_t factors, double noise, double scale) {
    rng random = {1};
    double *hidden = NEW(double, factors + 1);
    BUFFER(csv, test_cx);
    for (size_t j = 0; j < width; j++)
        buffer_format(&csv, "x%zu,", j);
    buffer_text(&csv, "y\n");
    for (size_t row = 0; row < rows; row++) {
        for (size_t k = 0; k < factors; k++)
            hidden[k] = (double)(1 + k) * (rng_uniform(&random) - 0.5);
        for (size_t j = 0; j < width; j++) {
            if (!noise || rng_below(&random, 100))
                buffer_number(&csv, scale * (5 + hidden[j % (factors + 1)] + noise * rng_uniform(&random)));
            buffer_char(&csv, ',');
        }
        buffer_format(&csv, "%zu.5\n", row % 7);
    }
    return table_from_csv(buffer_string(&csv));
}

static const cJSON *pca_of(const table *data, const char *solver) {
    const model *m = fit(data, format("{'target':'y','estimator':'Ridge','split':{'test_size':0},'steps':[{"
                                      "'step':'PCA','params':{'n_components':%d,'svd_solver':'%s'}}]}",
                                      COMPONENTS, solver));
    return at(document_of(m), "fitted.steps.0");
}

static double overlap(const cJSON *a, const cJSON *b) {
    double sum = 0;
    for (a = a->child, b = b->child; a; a = a->next, b = b->next)
        sum += a->valuedouble * b->valuedouble;
    return sum;
}

LOOP_TEST(approximate_components_that_stand_out_are_the_exact_ones, 5) {
    static const struct {
        size_t rows, width, factors;
        double noise, scale;
    } cases[] = {{600, 510, 4, 1, 1},
                 {510, 600, 4, 1, 1},
                 {600, 510, 3, 0, 1},
                 {600, 510, 4, 1, 1e-70},
                 {600, 510, 9, 1, 1}};
    const table *data =
        factor_table(cases[_i].rows, cases[_i].width, cases[_i].factors, cases[_i].noise, cases[_i].scale);
    const cJSON *exact = pca_of(data, "full"), *rough = pca_of(data, "auto");
    for (size_t k = 0; k < COMPONENTS; k++) {
        const char *ratio = format("explained_variance_ratio.%zu", k), *row = format("components.%zu", k);
        bool stands_out = k < cases[_i].factors;
        double share = number_at(exact, ratio);
        ck_assert_double_eq_tol(number_at(rough, ratio), share, (stands_out ? 1e-8 : 0.2) * share + 1e-13);
        if (stands_out)
            ASSERT_CLOSE(overlap(at(rough, row), at(exact, row)), 1, 1e-8);
        for (size_t other = 0; other <= k && cases[_i].rows > cases[_i].width; other++)
            ASSERT_CLOSE(overlap(at(rough, row), at(rough, format("components.%zu", other))), other == k,
                         1e-12);
    }
    ck_assert_str_ne(json_string(at(rough, "components")), json_string(at(exact, "components")));
}

TEST(constant_columns_have_approximate_components_of_no_variance) {
    ASSERT_JSON(at(pca_of(factor_table(600, 510, 0, 0, 0.07), "auto"), "explained_variance"),
                "[0,0,0,0,0,0]");
}

/* As a balanced design or whitened columns give. */
TEST(eigenvalues_that_tie_but_for_rounding_are_all_found) {
    enum { SIZE = 24 };
    rng random = {1};
    for (size_t trial = 0; trial < 400; trial++) {
        double matrix[SIZE][SIZE] = {0}, values[SIZE], vectors[SIZE][SIZE];
        size_t count = 2 + trial % (SIZE - 2);
        for (size_t j = 0; j < SIZE; j++)
            for (size_t i = 0; i <= j; i++)
                matrix[j][i] = (i == j) + 4e-16 * (rng_uniform(&random) - 0.5);
        matrix[5][2] = 0.5; /* which parts two of them into 1.5 and 0.5 */
        MUST(largest_eigenvectors(test_cx, SIZE, *matrix, count, values, *vectors));
        ASSERT_CLOSE(values[0], 1.5, 1e-13);
        ASSERT_CLOSE(vectors[0][2] * vectors[0][5], 0.5, 1e-13);
        ASSERT_CLOSE(values[count - 1], 1, 1e-13);
        ASSERT_CLOSE(vectors[count - 1][2], 0, 1e-13);
    }
}
