/* Stochastic gradient descent, for SGDClassifier, SGDRegressor and Perceptron. */
#pragma once

#include "core/estimators/linear/linear_fit.h"

/* In the order of SGD_LOSS_WORDS. */
typedef enum {
    SGD_SQUARED_ERROR,
    SGD_HUBER,
    SGD_EPSILON_INSENSITIVE,
    SGD_SQUARED_EPSILON_INSENSITIVE,
    SGD_HINGE,
    SGD_LOG_LOSS,
    SGD_MODIFIED_HUBER,
    SGD_SQUARED_HINGE,
    SGD_PERCEPTRON,
} sgd_loss;

#define SGD_REGRESSION_LOSS_WORDS                                                                            \
    "squared_error", "huber", "epsilon_insensitive", "squared_epsilon_insensitive"
#define SGD_LOSS_WORDS                                                                                       \
    SGD_REGRESSION_LOSS_WORDS, "hinge", "log_loss", "modified_huber", "squared_hinge", "perceptron"

typedef enum { RATE_CONSTANT, RATE_OPTIMAL, RATE_INVSCALING, RATE_ADAPTIVE, RATE_PA1, RATE_PA2 } sgd_schedule;
typedef enum { SGD_L2, SGD_L1, SGD_ELASTIC_NET } sgd_penalty;

typedef struct {
    int loss, learning_rate;
    param_value penalty, l1_ratio, tol, average;
    double alpha, epsilon, eta0, power_t, validation_fraction;
    size_t max_iter, n_iter_no_change;
    bool fit_intercept, shuffle, early_stopping;
} sgd_params;

/* Rows whose defaults differ from one estimator to another. */
#define SGD_PENALTY_PARAM                                                                                    \
    MIXED(sgd_params, penalty, FORM_WORD | FORM_NULL), .words = WORDS("l2", "l1", "elasticnet"),             \
                                                       .doc = "The kind of penalty, or null for none."
#define SGD_ETA0_PARAM(value)                                                                                \
    REAL(sgd_params, eta0, value), .range = ABOVE(0), .doc = "The learning rate, or where it starts."
#define SGD_SCHEDULE_PARAM(value)                                                                            \
    CHOICE(sgd_params, learning_rate, value),                                                                \
        .words = WORDS("constant", "optimal", "invscaling", "adaptive", "pa1", "pa2"),                       \
        .doc = "The schedule: eta0; 1 / (alpha (t + t0)); eta0 / t^power_t; eta0, divided by 5 whenever "    \
               "progress stops; or passive-aggressive steps."
#define SGD_POWER_PARAM(value) REAL(sgd_params, power_t, value), .doc = "The exponent for \"invscaling\"."

#define SGD_DIFFERENCES "Rows of zero weight take no step, so with any the shuffles are not scikit-learn's."

/* Rows of `sgd_params`: those that all three share, and those that Perceptron lacks. */
extern const param_spec sgd_shared_params[], sgd_tuning_params[];
#define SGD_ROWS(table) .name = "", .storage = STORE_GROUP, .members = (table)

status sgd_check(ctx *, const sgd_params *, bool classifier);
status sgd_fit(ctx *, const void *params, const samples *, arena *keep, predictor *out);
status sgd_describe(ctx *, const predictor *p, cJSON *fitted);
