"""Penalised, quantile and large-margin linear models, as scikit-learn gives them at a tight tolerance."""
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model, svm
from sklearn.model_selection import train_test_split

from reference import Reference

OPTIMUM = "both reach the optimum; scikit-learn's iterations leave this much error"
SAME_STEPS = "without shuffling, both take the same steps"
TIGHT = {"tol": 1e-12, "max_iter": 1000000}
IN_ORDER = {"shuffle": False, "max_iter": 4, "tol": None}

Case = tuple[str, dict[str, Any], dict[str, Any]]  # estimator, parameters, those for scikit-learn alone

REGRESSORS: list[Case] = [
    ("LinearRegression", {"positive": True}, {}),
    ("Ridge", {"alpha": 5, "positive": True}, TIGHT),
    ("Ridge", {"solver": "sag"}, {"solver": "svd"}),
    ("Ridge", {"solver": "saga", "tol": 1e-10}, {"solver": "svd"}),
    ("Lasso", {"alpha": 0.1}, TIGHT),
    ("Lasso", {"alpha": 0.01, "positive": True, "fit_intercept": False}, TIGHT),
    ("ElasticNet", {"alpha": 0.2, "l1_ratio": 0.3}, TIGHT),
    ("QuantileRegressor", {"alpha": 0.03, "quantile": 0.83}, {}),
    ("QuantileRegressor", {"alpha": 0, "quantile": 0.21, "fit_intercept": False}, {}),
]
BINARY: list[Case] = [
    ("LogisticRegression", {"penalty": None}, TIGHT | {"solver": "newton-cholesky"}),
    ("LogisticRegression", {"penalty": "l1", "solver": "liblinear", "C": 0.1}, TIGHT | {"tol": 1e-9}),
    ("LogisticRegression", {"solver": "liblinear", "intercept_scaling": 0.2}, TIGHT),
    ("LogisticRegression", {"solver": "sag", "tol": 1e-10}, TIGHT),
    ("LogisticRegression", {"l1_ratio": 0.5, "C": 0.1}, TIGHT | {"solver": "saga"}),
]
MANY_CLASSES: list[Case] = [
    ("LogisticRegression", {"l1_ratio": 1, "C": 0.2}, TIGHT | {"solver": "saga"}),
    ("LogisticRegression", {"l1_ratio": 0.7, "C": 0.2, "solver": "saga", "tol": 1e-10}, TIGHT),
    ("LinearSVC", {}, TIGHT),
    ("LinearSVC", {"class_weight": "balanced", "intercept_scaling": 3}, TIGHT),
    ("LinearSVC", {"penalty": "l1", "C": 0.05}, TIGHT | {"tol": 1e-9}),
    ("LinearSVC", {"loss": "hinge", "C": 0.3}, TIGHT | {"tol": 1e-10}),
]
SGD_REGRESSORS: list[dict[str, Any]] = [
    {}, {"loss": "huber", "penalty": "l1", "alpha": 0.01},
    {"loss": "epsilon_insensitive", "learning_rate": "pa1", "eta0": 0.05},
    {"loss": "squared_epsilon_insensitive", "learning_rate": "constant", "average": 100, "penalty": None}]
SGD_CLASSIFIERS: list[dict[str, Any]] = [
    {}, {"loss": "log_loss", "alpha": 0.05, "average": True},
    {"loss": "modified_huber", "alpha": 0.3, "penalty": "elasticnet"},
    {"loss": "squared_hinge", "learning_rate": "invscaling", "class_weight": {1: 2.5}},
    {"learning_rate": "pa2", "fit_intercept": False}]

SHUFFLED: list[tuple[str, str, dict[str, Any]]] = [  # target, estimator, parameters
    ("y", "SGDRegressor", {}), ("y", "SGDRegressor", {"early_stopping": True, "random_state": 7}),
    ("y", "SGDRegressor", {"penalty": "elasticnet", "alpha": 0.1, "shuffle": False}),
    ("two", "SGDClassifier", {}), ("two", "SGDClassifier", {"penalty": "l1", "alpha": 0.01, "random_state": 3}),
    ("two", "SGDClassifier", {"early_stopping": True, "validation_fraction": 0.3, "class_weight": {1: 3}}),
    ("three", "SGDClassifier", {"loss": "log_loss", "alpha": 0.01, "random_state": 1}),
    ("three", "Perceptron", {"early_stopping": True, "validation_fraction": 0.2})]


def correlated_table() -> pd.DataFrame:
    random = np.random.default_rng(1)
    x = (random.normal(size=(90, 6)) + random.normal(size=(90, 1)) + 0.3).round(3)
    y = (x @ [2, -1, 0.5, 0, 0, 0.1] + 1 + random.normal(size=90)).round(3)
    table = pd.DataFrame(x, columns=list("abcdef"))
    return table.assign(weight=random.integers(1, 4, 90), y=y, two=(y > 2).astype(int), three=np.digitize(y, [0, 2]))


def add_cases(values: Reference, table: pd.DataFrame, target: str, cases: list[Case], tolerance: float,
              why: str) -> None:
    x = table[list("abcdef")]
    for estimator, params, theirs in cases:
        kind = getattr(linear_model, estimator, None) or getattr(svm, estimator)
        model = kind(**params | theirs).fit(x, table[target], sample_weight=table.weight)
        name = f"linear{len(values.cases)}"
        request = {"dataset": "correlated", "target": target, "features": list(x), "weights": "weight",
                   "estimator": estimator, "params": params}
        fitted = {"coef": model.coef_.round(12), "intercept": model.intercept_, "converged": True}
        if hasattr(model, "t_"):
            fitted |= {"t": model.t_, "n_iter": model.n_iter_}
        values.model(name, request, {"fitted": fitted}, tolerance, why)
        if estimator == "SGDClassifier" and hasattr(model, "predict_proba"):
            values.predictions(name, x[:3], {"probabilities": model.predict_proba(x[:3])}, tolerance, why)


def add_shuffled_cases(values: Reference, table: pd.DataFrame) -> None:
    train = train_test_split(table, random_state=5)[0]
    for target, estimator, params in SHUFFLED:
        model = getattr(linear_model, estimator)(**{"random_state": 0} | params)
        model.fit(train[list("abcdef")], train[target])
        request = {"dataset": "correlated", "target": target, "features": list("abcdef"), "estimator": estimator,
                   "params": params, "split": {"random_state": 5}}
        fitted = {"coef": model.coef_.round(12), "intercept": model.intercept_, "n_iter": model.n_iter_}
        values.model(f"linear{len(values.cases)}", request, {"fitted": fitted}, 1e-8, "both draw the same shuffles")


def main() -> None:
    warnings.simplefilter("ignore")
    values = Reference("linear")
    table = values.table("correlated", correlated_table())
    for target, cases in [("y", REGRESSORS), ("two", BINARY), ("three", MANY_CLASSES)]:
        add_cases(values, table, target, cases, 2e-6, OPTIMUM)
    for target, estimator, choices in [("y", "SGDRegressor", SGD_REGRESSORS), ("two", "SGDClassifier", SGD_CLASSIFIERS),
                                       ("three", "SGDClassifier", SGD_CLASSIFIERS[1:4]), ("three", "Perceptron", [{}])]:
        add_cases(values, table, target, [(estimator, params | IN_ORDER, {}) for params in choices], 1e-8, SAME_STEPS)
    add_shuffled_cases(values, table)
    values.save()


main()
