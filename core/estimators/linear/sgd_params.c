#include "core/estimators/linear/sgd.h"

const param_spec sgd_shared_params[] = {
    {REAL(sgd_params, alpha, 1e-4), .range = AT_LEAST(0), .doc = "Strength of the penalty."},
    {MIXED(sgd_params, l1_ratio, FORM_REAL | FORM_NULL), .fallback = {FORM_REAL, .number = 0.15},
     .range = BETWEEN(0, 1), .doc = "The L1 share of an \"elasticnet\" penalty."},
    {FIT_INTERCEPT_PARAM(sgd_params)},
    {WHOLE(sgd_params, max_iter, 1000), .range = AT_LEAST(1), .doc = "The most passes over the rows."},
    {MIXED(sgd_params, tol, FORM_REAL | FORM_NULL), .fallback = {FORM_REAL, .number = 1e-3},
     .range = AT_LEAST(0), .doc = "The least improvement that counts as one. Null takes every pass."},
    {FLAG(sgd_params, shuffle, true), .doc = "Shuffle the rows before each pass."},
    {FLAG(sgd_params, early_stopping, false),
     .doc = "Judge improvement by the score on rows set aside, rather than by the objective."},
    {REAL(sgd_params, validation_fraction, 0.1), .range = INSIDE(0, 1),
     .doc = "The share of rows that early stopping sets aside."},
    {WHOLE(sgd_params, n_iter_no_change, 5), .range = AT_LEAST(1),
     .doc = "Stop after this many passes in a row without improvement."},
    {RANDOM_STATE_PARAM},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

const param_spec sgd_tuning_params[] = {
    {SGD_PENALTY_PARAM, .fallback = {FORM_WORD, .word = SGD_L2}},
    {SGD_ETA0_PARAM(0.01)},
    {REAL(sgd_params, epsilon, 0.1), .range = AT_LEAST(0),
     .doc = "Where \"huber\" turns linear, and the error that the epsilon-insensitive losses ignore."},
    {MIXED(sgd_params, average, FORM_FLAG | FORM_WHOLE), .fallback = {FORM_FLAG}, .range = AT_LEAST(0),
     .doc = "Give the mean of the coefficients over all steps, or over those from this number on."},
    {0},
};

status sgd_check(ctx *cx, const sgd_params *p, bool classifier) {
    if (p->learning_rate == RATE_OPTIMAL && p->alpha == 0)
        return fail_at(cx, "alpha",
                       "The \"optimal\" learning rate divides by \"alpha\". Make it above 0, or choose "
                       "another \"learning_rate\".");
    if (p->learning_rate >= RATE_PA1 && p->loss != (classifier ? SGD_HINGE : SGD_EPSILON_INSENSITIVE))
        return fail_at(cx, "learning_rate", "A passive-aggressive \"learning_rate\" needs \"loss\": \"%s\".",
                       classifier ? "hinge" : "epsilon_insensitive");
    if (param_is_set(p->penalty) && p->penalty.word == SGD_ELASTIC_NET && !param_is_set(p->l1_ratio))
        return fail_at(cx, "l1_ratio", "An \"elasticnet\" penalty needs a number for \"l1_ratio\".");
    return OK;
}

status sgd_describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const linear_model *m = p->model;
    TRY(linear_describe_iterative(cx, p, fitted));
    json_set_count(fitted, "t", p->record.solver.steps + 1);
    return m->classes ? OK : json_set_reals(cx, fitted, "intercept", m->intercept, 1);
}
