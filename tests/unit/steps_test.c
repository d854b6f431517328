/* Steps inside a model. Their values are compared with scikit-learn's in tests/parity. */
#include "tests/support/fitting.h"

static const char QUADRATIC[] = "x,y\n-2,9\n-1,2\n0,1\n1,6\n2,17\n3,34\n4,57\n5,86\n";

TEST(steps_run_in_order_and_are_stored) {
    const model *m = fit(table_from_csv(QUADRATIC),
                         "{'target':'y','estimator':'LinearRegression','split':{'shuffle':false},'steps':["
                         "{'step':'standard_scaler'},{'step':'PolynomialFeatures'}]}");
    const cJSON *document = document_of(m);
    ASSERT_JSON(at(document, "fitted.feature_names"), "['1','x','x^2']");
    ASSERT_CLOSE(number_at(document, "fitted.steps.0.mean.0"), 0.5, 1e-15); /* of the first six rows */
    model *loaded;
    MUST(model_load(test_cx, stored_form(m), test_memory, &loaded));
    ASSERT_CLOSE(outputs_for(loaded, table_from_csv("x\n10\n"))[0], 321, 1e-12);
}
