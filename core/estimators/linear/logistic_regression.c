/* Logistic regression: minimises C times the weighted log loss, plus |w|^2 / 2. With more than two
 * classes the loss is multinomial (Hastie, Tibshirani and Friedman, 2009, section 4.4). */
#include "core/estimators/linear/newton.h"
#include "core/learn/outputs.h"

typedef struct {
    double C;
    bool fit_intercept;
    int penalty, solver;
    stopping_rule stopping;
} logistic_params;

static const param_spec specs[] = {
    {REAL(logistic_params, C, 1), .range = ABOVE(0), .doc = "Inverse strength of the penalty."},
    {CHOICE(logistic_params, penalty, 0), .words = WORDS("l2"), .doc = "The kind of penalty."},
    {FLAG(logistic_params, fit_intercept, true), .doc = "Learn a constant term."},
    {CLASS_WEIGHT_PARAM},
    {CHOICE(logistic_params, solver, 0), .words = WORDS("lbfgs", "newton-cg", "newton-cholesky"),
     .doc = "Every name gives the same optimum."},
    {GROUP(logistic_params, stopping, stopping_params)},
    {RANDOM_STATE_PARAM},
    {INERT("n_jobs", FORM_WHOLE)},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    const logistic_params *p = params;
    SCRATCH(tmp, cx);
    linear_data data;
    TRY(linear_data_build(cx, s, p->fit_intercept, tmp, &data));
    TRY(linear_model_start(cx, s, keep, model));
    objective o = {.data = &data,
                   .y = s->y,
                   .loss = s->classes == 2 ? losses()->logistic : losses()->softmax,
                   .outputs = score_count(s->classes),
                   .l2 = 1 / p->C};
    TRY(newton_fit(cx, &o, &p->stopping, 0, model));
    return linear_model_finish(cx, model);
}

const estimator logistic_regression_estimator = {
    .name = "LogisticRegression",
    .summary = "A linear classifier with probabilities, binary or multinomial.",
    .differences = "Without `tol` or `max_iter` it reaches the optimum, also on unscaled columns where "
                   "scikit-learn stops early.",
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_SPARSE,
    .version = 1,
    .params = specs,
    .params_size = sizeof(logistic_params),
    .model_size = sizeof(linear_model),
    .fit = fit,
    .predict = linear_predict_probabilities,
    .persist = linear_persist,
    .describe = linear_describe,
};
