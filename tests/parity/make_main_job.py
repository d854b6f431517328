"""Least squares, logistic regression, splits and metrics, as scikit-learn gives them."""
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import train_test_split

from reference import Reference

DIRECT = "both solve the same system directly"
NEWTON = "both run Newton's method to the optimum"


def awkward_table() -> pd.DataFrame:
    """Scales a million apart, an exact duplicate, a category, and weights."""
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 120)).round(3)
    colour = random.choice(["blue", "green", "red"], 120)
    signal = 2 * a - b + 0.5 * c + (colour == "red") + random.normal(size=120)
    return pd.DataFrame({
        "small": (a / 1000).round(6), "large": (b * 1000).round(), "plain": c, "twin": c, "colour": colour,
        "weight": random.integers(0, 4, 120), "y": signal.round(3), "label": (signal > 0.5).astype(int)})


def fitted(model: Any) -> dict[str, Any]:
    return {"fitted": {"coef": model.coef_, "intercept": model.intercept_, "converged": True}}


def logistic(**params: Any) -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky", tol=1e-13, max_iter=1000, **params)


def weighted_cases(values: Reference) -> None:
    table = values.table("awkward", awkward_table())
    x = pd.get_dummies(table.drop(columns=["weight", "y", "label"]), dtype=float)
    request = {"dataset": "awkward", "weights": "weight", "target": "y", "exclude": ["label"]}
    model = LinearRegression(tol=1e-12).fit(x, table.y, table.weight)
    values.model("least-squares", request | {"estimator": "LinearRegression"}, fitted(model), 1e-6,
                 "scikit-learn's shortest solution carries rounding error from the unscaled columns")
    for i, params in enumerate([{}, {"alpha": 100}, {"fit_intercept": False}]):
        model = Ridge(solver="svd", **params).fit(x, table.y, table.weight)
        values.model(f"ridge{i}", request | {"estimator": "Ridge", "params": params}, fitted(model), 1e-9, DIRECT)
    request |= {"target": "label", "exclude": ["y"], "estimator": "LogisticRegression"}
    for i, params in enumerate([{"C": 10}, {"class_weight": "balanced"}, {"fit_intercept": False}]):
        model = logistic(**params).fit(x, table.label, table.weight)
        values.model(f"logistic{i}", request | {"params": params}, fitted(model), 1e-6, NEWTON)


def judged_case(values: Reference, name: str, target: str, stratify: bool) -> None:
    table = values.table(name)
    x, y = table.drop(columns=target), table[target]
    x_train, x_test, y_train, y_test = train_test_split(
        x, y, test_size=0.3, random_state=42, stratify=y if stratify else None)
    model = logistic().fit(x_train, y_train)
    guess, chances = model.predict(x_test), model.predict_proba(x_test)
    binary = len(model.classes_) == 2
    average, scores = ("binary", chances[:, 1]) if binary else ("macro", chances)
    test = {
        "accuracy": metrics.accuracy_score(y_test, guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(y_test, guess),
        "precision": metrics.precision_score(y_test, guess, average=average),
        "recall": metrics.recall_score(y_test, guess, average=average),
        "f1": metrics.f1_score(y_test, guess, average=average),
        "mcc": metrics.matthews_corrcoef(y_test, guess),
        "roc_auc": metrics.roc_auc_score(y_test, scores, multi_class="ovr"),
        "average_precision": metrics.average_precision_score(y_test, scores),
        "log_loss": metrics.log_loss(y_test, chances)}
    split = {"test_size": 0.3, "random_state": 42, "stratify": stratify}
    request = {"dataset": name, "target": target, "estimator": "LogisticRegression", "split": split}
    values.model(name, request, fitted(model) | {"metrics.test": test}, 1e-5, NEWTON)
    values.predictions(name, x_test[:3], {"predictions": guess[:3], "probabilities": chances[:3]}, 1e-6, NEWTON)
    matrix = metrics.confusion_matrix(y_test, guess)
    values.case(f"{name} confusion", f"/v1/models/{name}/confusion", None, {"matrix": matrix}, 0, "counts")


def regression_case(values: Reference) -> None:
    table = values.table("wave")
    x_train, x_test, y_train, y_test = train_test_split(table[["x"]], table.y, random_state=42)
    guess = LinearRegression().fit(x_train, y_train).predict(x_test)
    test = {"r2": metrics.r2_score(y_test, guess), "mse": metrics.mean_squared_error(y_test, guess),
            "rmse": metrics.root_mean_squared_error(y_test, guess),
            "mae": metrics.mean_absolute_error(y_test, guess)}
    request = {"dataset": "wave", "target": "y", "estimator": "LinearRegression", "split": {"random_state": 42}}
    values.model("wave", request, {"metrics.test": test}, 1e-12, DIRECT)


def main() -> None:
    values = Reference("main_job")
    weighted_cases(values)
    judged_case(values, "breast_cancer", "benign", stratify=False)
    judged_case(values, "iris", "species", stratify=True)
    regression_case(values)
    values.save()


main()
