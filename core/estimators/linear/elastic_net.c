/* The elastic net (Zou and Hastie, 2005): minimises half the mean of (y - x . w - b)^2, plus
 * alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2). The lasso (Tibshirani, 1996) has an l1_ratio of 1. */
#include "core/estimators/linear/solvers/least_squares.h"

typedef struct {
    double alpha;
    bool fit_intercept, positive;
    stopping_rule stopping;
} lasso_params;

typedef struct {
    lasso_params lasso;
    double l1_ratio;
} elastic_net_params;

static const param_spec lasso_specs[] = {
    {REAL(lasso_params, alpha, 1), .range = AT_LEAST(0), .doc = "Strength of the penalty."},
    {FIT_INTERCEPT_PARAM(lasso_params)},
    {POSITIVE_PARAM(lasso_params)},
    {GROUP(lasso_params, stopping, stopping_params)},
    {INERT("selection", FORM_WORD), .words = WORDS("cyclic", "random")},
    {INERT("random_state", FORM_WHOLE)},
    {INERT("precompute", FORM_FLAG)},
    {INERT("copy_X", FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

static const param_spec elastic_net_specs[] = {
    {REAL(elastic_net_params, l1_ratio, 0.5), .range = BETWEEN(0, 1),
     .doc = "The L1 share of the penalty: 1 is the lasso and 0 is ridge."},
    {GROUP(elastic_net_params, lasso, lasso_specs)},
    {0},
};

static status fit_elastic_net(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const elastic_net_params *p = params;
    double total = total_weight(s), strength = fmin(p->lasso.alpha * total, 1e300);
    least_squares_options options = {
        .penalty = {strength * p->l1_ratio, strength * (1 - p->l1_ratio), p->lasso.positive},
        .intercept = p->lasso.fit_intercept,
        .stopping = p->lasso.stopping};
    TRY(least_squares_fit(cx, s, &options, keep, out));
    out->record.solver.gap /= total;
    return OK;
}

static status fit_lasso(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    return fit_elastic_net(cx, &(elastic_net_params){*(const lasso_params *)params, 1}, s, keep, out);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    json_set_number(fitted, "dual_gap", p->record.solver.gap);
    return linear_describe_iterative(cx, p, fitted);
}

static const char DIFFERENCES[] =
    "Without `tol` it reaches the optimum, also on correlated columns where scikit-learn stops early. `tol` "
    "bounds the relative error rather than the duality gap, and `selection` and `precompute` change nothing.";

const estimator lasso_estimator = {
    .name = "Lasso",
    .summary = "Least squares with an L1 penalty, which sets some coefficients to exactly zero.",
    .differences = DIFFERENCES,
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .form = &linear_form,
    .params = lasso_specs,
    .params_size = sizeof(lasso_params),
    .fit = fit_lasso,
    .describe = describe,
};

const estimator elastic_net_estimator = {
    .name = "ElasticNet",
    .summary = "Least squares with a mix of L1 and L2 penalties.",
    .differences = DIFFERENCES,
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .form = &linear_form,
    .params = elastic_net_specs,
    .params_size = sizeof(elastic_net_params),
    .fit = fit_elastic_net,
    .describe = describe,
};
