/* Every registered estimator's contributions add up, which explain_first checks. `_i` is its place. */
#include "core/estimators/registry.h"
#include "tests/support/explaining.h"

static const char *request_for(const estimator *e, const char *steps) {
    const char *size = params_find(e->params, "n_estimators") ? "'n_estimators':12"
                       : params_find(e->params, "max_bins")   ? "'max_iter':25"
                                                              : "";
    return format("{'target':'y','estimator':'%s','params':{%s},'steps':[%s],'split':{'test_size':0}}",
                  e->name, size, steps);
}

static void assert_same_alone(const explained *x, size_t row) {
    size_t inputs = x->bound.count, width = output_width(&x->explainer.pipeline->format);
    ctx one_thread = {.budget = test_cx->budget};
    double base, *alone = NEW(double, inputs);
    MUST(explain_rows(&one_thread, &x->explainer, &x->bound, (row_set){.first = row, .count = 1},
                      x->outputs + row * width, &base, alone));
    ASSERT_CLOSE(base, x->base[row], 1e-9);
    for (size_t j = 0; j < inputs; j++)
        ASSERT_CLOSE(alone[j], x->contributions[row * inputs + j], 1e-9);
}

LOOP_TEST(contributions_add_up_alone_or_in_a_batch, estimator_count) {
    enum { ROWS = 35 };
    static const struct {
        size_t columns, classes;
        const char *steps;
    } cases[] = {
        {4, 2, ""},
        {12, 3, "{'step':'OneHotEncoder'},{'step':'MinMaxScaler'}"},
        {3, 2, "{'step':'PolynomialFeatures'},{'step':'MinMaxScaler'}"},
    };
    const estimator *e = estimators[_i];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const table *data =
            synthetic_table((synthetic){120, cases[i].columns, e->kind == CLASSIFIER ? cases[i].classes : 0,
                                        i, .untidy = true, .positive = needs_positive_target(e)});
        explained x = explain_first(fit(data, request_for(e, cases[i].steps)), data, ROWS);
        assert_same_alone(&x, 1);
        assert_same_alone(&x, ROWS - 1);
    }
}
