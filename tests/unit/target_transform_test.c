#include "tests/support/fitting.h"

#define SKEWED "x,y\n1,-1\n2,0\n3,1\n4,2\n5,5\n6,20\n7,2000\n"

static const char *request_for(const char *transform) {
    return format("{'target':'y','estimator':'Ridge','target_transform':'%s','split':{'test_size':0}}",
                  transform);
}

/* The values are those of scikit-learn's TransformedTargetRegressor(Ridge(), transformer=PowerTransformer()).
 */
TEST(yeo_johnson_predicts_as_scikit_learn_does) {
    const model *m = fit(table_from_csv(SKEWED), request_for("yeo-johnson"));
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    const double *outputs = outputs_for(loaded, table_from_csv("x\n1\n4\n7\n1000\n"));
    const double expected[] = {-0.805246505, 2.58193848, 263.049947};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ASSERT_CLOSE(outputs[i], expected[i], 1e-5);
    /* The power is negative, and this output is past its bound, where scikit-learn gives NaN. */
    ck_assert(number_at(document_of(m), "fitted.target_lambda") < 0 && outputs[3] > 2000);
}

LOOP_TEST(inverting_a_target_gives_it_back, 60) {
    enum { ROWS = 50 };
    rng random = rng_stream(_i, 0);
    target_transform_kind kind = _i < 2 ? TARGET_LOG + _i : TARGET_YEO_JOHNSON;
    double y[ROWS], back[ROWS], centre = (double[]){0, 0, -3, 2000, -1e6}[_i % 5], spread = _i % 7 ? 1 : 0;
    for (size_t i = 0; i < ROWS; i++)
        back[i] = y[i] = centre + (_i % 3 == 2 ? -1 : 1) * exp(spread * normal_draw(&random));
    target_transform t;
    MUST(target_transform_fit(test_cx, kind, back, ROWS, &t));
    target_transform_invert(&t, back, ROWS);
    for (size_t i = 0; i < ROWS; i++)
        ASSERT_CLOSE(back[i], y[i], 1e-8);
}

TEST(a_target_that_cannot_be_transformed_is_refused) {
    model *m;
    MUST_FAIL(try_fit(test_cx, table_from_csv(SKEWED), request_for("log1p"), test_memory, &m), E_INVALID,
              "is -1 in row 1");
    MUST_FAIL(try_fit(test_cx, table_from_csv("x,y\n1,2\n2,0\n"), request_for("log"), test_memory, &m),
              E_INVALID, "Use \"log1p\"");
    MUST_FAIL(try_fit(test_cx, sample_table("iris"),
                      "{'target':'species','estimator':'SVC','target_transform':'log'}", test_memory, &m),
              E_INVALID, "Classes");
}
