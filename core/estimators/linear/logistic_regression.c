/* Logistic regression: minimises C times the weighted log loss, plus l1_ratio |w|_1 +
 * (1 - l1_ratio) |w|^2 / 2. With more than two classes the loss is multinomial (Hastie, Tibshirani and
 * Friedman, 2009, section 4.4). */
#include "core/estimators/linear/solvers/row_span.h"
#include "core/estimators/linear/solvers/sag.h"
#include "core/model/outputs.h"

typedef struct {
    param_value penalty, l1_ratio;
    double C, intercept_scaling;
    bool fit_intercept;
    int solver;
    stopping_rule stopping;
} logistic_params;

enum { PENALTY_BY_RATIO, PENALTY_L2, PENALTY_L1, PENALTY_ELASTIC_NET, PENALTY_NONE };
enum { SOLVER_LBFGS, SOLVER_LIBLINEAR, SOLVER_SAG, SOLVER_SAGA };

static const param_spec specs[] = {
    {REAL(logistic_params, C, 1), .range = ABOVE(0), .doc = "Inverse strength of the penalty."},
    {MIXED(logistic_params, l1_ratio, FORM_REAL | FORM_NULL), .fallback = {FORM_REAL}, .range = BETWEEN(0, 1),
     .doc = "The L1 share of the penalty: 0 is L2, 1 is L1, and anything between is an elastic net."},
    {MIXED(logistic_params, penalty, FORM_WORD | FORM_NULL),
     .fallback = {FORM_WORD, .word = PENALTY_BY_RATIO},
     .words = WORDS("deprecated", "l2", "l1", "elasticnet", "none"),
     .doc = "The kind of penalty, or null for none. The default leaves it to \"l1_ratio\"."},
    {FIT_INTERCEPT_PARAM(logistic_params)},
    {REAL(logistic_params, intercept_scaling, 1), .range = ABOVE(0),
     .doc = "For \"liblinear\": the larger this is, the less the intercept is penalised."},
    {CLASS_WEIGHT_PARAM},
    {CHOICE(logistic_params, solver, SOLVER_LBFGS),
     .words = WORDS("lbfgs", "liblinear", "sag", "saga", "newton-cg", "newton-cholesky"),
     .doc = "\"liblinear\" penalises the intercept too. \"sag\" and \"saga\" use stochastic average "
            "gradients. Every other name means the fastest way to the optimum."},
    {GROUP(logistic_params, stopping, stopping_params)},
    {RANDOM_STATE_PARAM},
    {INERT("dual", FORM_FLAG)},
    {INERT("n_jobs", FORM_WHOLE)},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

static penalty penalty_of(const logistic_params *p) {
    int kind = param_is_set(p->penalty) ? p->penalty.word : PENALTY_NONE;
    double share = kind == PENALTY_L2 ? 0 : kind == PENALTY_L1 ? 1 : param_number_or(p->l1_ratio, 0);
    double strength = kind == PENALTY_NONE ? 0 : fmin(1 / p->C, 1e300);
    return (penalty){.l1 = strength * share, .l2 = strength * (1 - share)};
}

static bool is_stochastic(const logistic_params *p) {
    return p->solver == SOLVER_SAG || p->solver == SOLVER_SAGA;
}

static status check(ctx *cx, const void *params) {
    const logistic_params *p = params;
    if (param_is_set(p->penalty) && p->penalty.word == PENALTY_ELASTIC_NET && !param_is_set(p->l1_ratio))
        return fail_at(cx, "l1_ratio", "An \"elasticnet\" penalty needs a number for \"l1_ratio\".");
    if (p->solver == SOLVER_SAG && penalty_of(p).l1 > 0)
        return fail_at(cx, "solver",
                       "\"sag\" cannot take an L1 penalty. Use \"saga\", or leave \"solver\" out.");
    return OK;
}

static unsigned tags_for(const void *params) {
    return HAS_PROBABILITIES | TAKES_SPARSE | (is_stochastic(params) ? RANDOMISED : 0);
}

/* What one fit of a series hands to the next. */
typedef struct {
    linear_data data;
    double *point;
    newton_history history;
} shared_state;

static status start_series(ctx *cx, const logistic_params *p, const samples *s, fit_series *series) {
    shared_state *shared = TRY_NEW(cx, series->memory, shared_state, 1);
    intercept_rule intercept = p->solver == SOLVER_LIBLINEAR
                                   ? penalised_intercept(p->fit_intercept, p->intercept_scaling)
                                   : free_intercept(p->fit_intercept);
    TRY(linear_data_build(cx, s, intercept, series->memory, &shared->data));
    if (!is_stochastic(p) && is_smooth(penalty_of(p)) && penalty_of(p).l2 > 0)
        TRY(row_span_narrow(cx, score_count(s->classes), series->memory, &shared->data));
    if (!is_stochastic(p))
        TRY(linear_data_pack(cx, series->memory, &shared->data));
    shared->point = TRY_RAW(cx, series->memory, double, shared->data.size * score_count(s->classes));
    shared->history.memory = series->memory;
    series->state = shared;
    return OK;
}

/* Only a fit that runs to a single optimum may start from the one before. */
static bool ignores_its_start(const logistic_params *p) {
    return !is_stochastic(p) && penalty_of(p).l2 > 0 && !param_is_set(p->stopping.tol) &&
           !param_is_set(p->stopping.max_iter);
}

static status fit_next(ctx *cx, const void *params, const samples *s, fit_series *series, arena *keep,
                       predictor *out) {
    const logistic_params *p = params;
    linear_model *m = out->model;
    bool warm = series->state && ignores_its_start(p);
    TRY(linear_model_start(cx, s, keep, out));
    m->link = LINK_LOGIT;
    if (!series->state)
        TRY(start_series(cx, p, s, series));
    shared_state *shared = series->state;
    shared->data.samples = s;
    objective o = {.data = &shared->data,
                   .y = s->y,
                   .loss = s->classes == 2 ? SMOOTH_LOGISTIC : SMOOTH_SOFTMAX,
                   .outputs = score_count(s->classes),
                   .penalty = penalty_of(p)};
    if (!warm)
        memset(shared->point, 0, objective_size(&o) * sizeof *shared->point);
    if (is_stochastic(p))
        TRY(sag_minimise(cx, &o, p->solver == SOLVER_SAGA, &p->stopping, shared->point, &out->record.solver));
    else if (warm)
        TRY(newton_continue(cx, &o, &p->stopping, &shared->history, shared->point, &out->record.solver));
    else
        TRY(newton_minimise(cx, &o, &p->stopping, shared->point, &out->record.solver));
    TRY(row_span_export(cx, &shared->data, shared->point, o.outputs, 0, m));
    /* Softmax leaves free intercepts open by a constant; scikit-learn's add up to zero. */
    centre_outputs(m->intercept, has_free_intercept(&shared->data), o.outputs);
    return linear_model_finish(cx, out);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    SCRATCH(tmp, cx);
    return fit_next(cx, params, s, &(fit_series){tmp}, keep, out);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    TRY(json_set_reals(cx, fitted, "n_iter", &(double){(double)p->record.solver.iterations}, 1));
    return linear_describe(cx, p, fitted);
}

const estimator logistic_regression_estimator = {
    .name = "LogisticRegression",
    .summary = "A linear classifier with probabilities, binary or multinomial.",
    .differences = "Without `tol` it reaches the optimum, also on unscaled columns where scikit-learn stops "
                   "early: `sag` and `saga` then hand over to Newton's method after at most ten passes. For "
                   "the other solvers `tol` bounds the relative error rather than the gradient. Every solver "
                   "but `sag` takes every penalty, and `liblinear` takes many classes, as a multinomial. "
                   "JSON has no infinite `C`, so no penalty is a null `penalty`.",
    .kind = CLASSIFIER,
    .tags = HAS_PROBABILITIES | TAKES_SPARSE,
    .form = &linear_form,
    .params = specs,
    .balances_by_weight = true,
    .params_size = sizeof(logistic_params),
    .check = check,
    .tags_for = tags_for,
    .fit = fit,
    .series_param = "C",
    .fit_next = fit_next,
    .describe = describe,
};
