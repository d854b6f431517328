"""SVC and SVR, as scikit-learn gives them when run to a tight tolerance."""
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC, SVR

from reference import Reference

OPTIMUM = "both reach the optimum, but scikit-learn rounds kernel values to single precision"


def compare(values: Reference, name: str, request: dict[str, Any], x: pd.DataFrame, model: Any,
            rows: pd.DataFrame, attributes: tuple[str, ...] = ()) -> None:
    """`rows` are the first of `x`, before any coding."""
    names = ("intercept", *attributes, *(["coef"] if model.kernel == "linear" else []))
    fitted = {key: getattr(model, f"{key}_") for key in names} | {"converged": True}
    values.model(name, request, {"fitted": fitted}, 1e-3, OPTIMUM)
    expect = {"predictions": model.predict(x[:len(rows)])}
    if isinstance(model, SVC):
        expect["scores"] = model.decision_function(x[:len(rows)])
    values.predictions(name, rows, expect, 1e-3, OPTIMUM)


def kernel_cases(values: Reference) -> None:
    every = ("n_support", "support", "support_vectors", "dual_coef")
    kernels: list[dict[str, Any]] = [
        {}, {"kernel": "linear"}, {"kernel": "poly", "coef0": 1, "degree": 2, "gamma": "auto", "C": 0.1},
        {"kernel": "sigmoid", "gamma": 0.01, "C": 5}]
    for dataset, target, kind in [("forge", "y", SVC), ("iris", "species", SVC), ("wave", "y", SVR)]:
        table = values.table(dataset)
        x = table.drop(columns=target)
        for i, params in enumerate(kernels[:3] if dataset == "iris" else kernels):
            request = {"dataset": dataset, "target": target, "estimator": kind.__name__, "params": params}
            model = kind(tol=1e-9, **params).fit(x, table[target])
            compare(values, f"{dataset}{i}", request, x, model, x[:3], every if i == 0 else ("n_support",))


def weighted_cases(values: Reference) -> None:
    table = values.table("awkward")
    features = ["plain", "small", "colour"]
    x = pd.get_dummies(table[features], dtype=float)
    for kind, target, params in [(SVC, "label", {"class_weight": {0: 2, 1: 0.5}}), (SVR, "y", {"epsilon": 0.5})]:
        params = params | {"gamma": 0.3}
        request = {"dataset": "awkward", "target": target, "features": features, "weights": "weight",
                   "estimator": kind.__name__, "params": params}
        model = kind(tol=1e-9, **params).fit(x, table[target], table.weight)
        compare(values, f"weighted-{target}", request, x, model, table[features][:4])


def probability_cases(values: Reference) -> None:
    warnings.simplefilter("ignore", FutureWarning)
    for dataset, target in [("iris", "species"), ("breast_cancer", "benign")]:
        table = values.table(dataset)
        x = table.drop(columns=target)
        rows = x[5::len(x) // 5]
        draws = [SVC(probability=True, random_state=seed).fit(x, table[target]) for seed in range(10)]
        request = {"dataset": dataset, "target": target, "estimator": "SVC", "params": {"probability": True}}
        values.model(f"{dataset}-chances", request, {"fitted.converged": True}, 0, "a flag")
        chances = np.mean([model.predict_proba(rows) for model in draws], axis=0)
        values.predictions(f"{dataset}-chances", rows, {"probabilities": chances}, 0.04, "the folds are random")


def main() -> None:
    values = Reference("svm")
    kernel_cases(values)
    weighted_cases(values)
    probability_cases(values)
    values.save()


main()
