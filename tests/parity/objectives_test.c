/* On hard tables, each solver converges and does as well as scikit-learn; see make_objectives.py. */
#include "tests/support/fitting.h"

static double loss_of(const char *kind, double y, double score) {
    double error = fabs(y - score), margin = (2 * y - 1) * score, hinge = fmax(0, 1 - margin);
    return text_equal(kind, "pinball")   ? error / 2
           : text_equal(kind, "squared") ? error * error / 2
           : text_equal(kind, "tube")    ? fmax(0, error - 0.1)
           : text_equal(kind, "log")     ? log1p(exp(-margin))
           : text_equal(kind, "hinge")   ? hinge
                                         : hinge * hinge;
}

/* The first member of a nested list, for the estimators that have a row for each output. */
static const cJSON *only_row(const cJSON *list) {
    return cJSON_IsArray(list->child) ? list->child : list;
}

static double objective_of(const cJSON *problem, const table *data, const double *y, const cJSON *fitted) {
    const cJSON *intercept = at(fitted, "intercept");
    double value = 0, *scores = NEW(double, data->rows);
    const column *c = data->columns;
    for (const cJSON *coef = only_row(at(fitted, "coef"))->child; coef; coef = coef->next, c++) {
        double w = coef->valuedouble;
        value += number_at(problem, "l1") * fabs(w) + number_at(problem, "l2") * w * w / 2;
        for (size_t i = 0; i < data->rows; i++)
            scores[i] += w * c->values[i];
    }
    double constant = (intercept->child ? intercept->child : intercept)->valuedouble;
    for (size_t i = 0; i < data->rows; i++)
        value += loss_of(text_at(problem, "loss"), y[i], scores[i] + constant);
    return value;
}

TEST(solvers_do_as_well_as_scikit_learn_on_hard_tables) {
    const cJSON *problems = parse(read_file("tests/parity/objectives.json").data);
    ck_assert_ptr_nonnull(problems->child);
    for (const cJSON *p = problems->child; p; p = p->next) {
        const table *data = table_from_csv(read_file(text_at(p, "table")).data);
        const char *features = "'x0'";
        for (size_t j = 1; j + 2 < data->count; j++)
            features = format("%s,'x%zu'", features, j);
        const char *request =
            format("{'target':'%s','features':[%s],'estimator':'%s','params':%s,'split':{'test_size':0}}",
                   text_at(p, "target"), features, text_at(p, "estimator"), json_string(at(p, "params")));
        const cJSON *fitted = at(document_of(fit(data, request)), "fitted");
        const double *y = data->columns[data->count - 1 - text_equal(text_at(p, "target"), "y")].values;
        double value = objective_of(p, data, y, fitted);
        /* The kernel machines stop at a margin error of 1e-5, whatever the objective. */
        double slack = (json_get(fitted, "support") ? 1e-5 : 1e-12) * number_at(p, "at_zero");
        ck_assert_msg(value <= 1.001 * number_at(p, "objective") + slack, "%g for %s", value, json_string(p));
        ck_assert_msg(!cJSON_IsFalse(json_get(fitted, "converged")), "not converged: %s", json_string(p));
    }
}
