"""Single trees, AdaBoost and gradient boosting, where no seed and no tie can matter."""
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, tree
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from reference import Reference

EXACT = "the same splits, and only sums differ"
SINGLE = "scikit-learn keeps gradients in single precision"
FEATURES = ["a", "b", "c"]


def made_table() -> pd.DataFrame:
    """Multiples of 1/256, which single precision holds exactly. "gappy" is "a" with gaps that carry a signal."""
    random = np.random.default_rng(5)
    a, b, c = (random.normal(size=(3, 400)) * 256).round() / 256
    signal = a + np.sin(2 * b) + a * c + random.normal(size=400) / 2
    return pd.DataFrame({
        "a": a, "b": b, "c": c, "gappy": np.where(random.random(400) < 0.1 + 0.3 * (signal > 1), np.nan, a),
        "weight": random.uniform(0.5, 2, 400).round(3), "y": signal.round(3), "size": np.exp(signal / 3).round(3),
        "two": (signal > 0).astype(int), "three": np.digitize(signal, [-0.7, 0.7]),
        "coarse_a": (2 * a).round(), "coarse_b": (2 * b).round()})


class Cases:
    def __init__(self) -> None:
        self.values = Reference("trees")
        self.table = self.values.table("branching", made_table())

    def add(self, model: Any, target: str, params: dict[str, Any], attributes: list[str], tolerance: float, why: str,
            features: list[str] = FEATURES, weighted: bool = False) -> None:
        name, x = f"tree{len(self.values.cases)}", self.table[features]
        model.fit(x, self.table[target], self.table.weight if weighted else None)
        request = {"dataset": "branching", "target": target, "features": features, "estimator": type(model).__name__,
                   "params": params} | ({"weights": "weight"} if weighted else {})
        fitted = {key: getattr(model, key + "_") for key in attributes}
        self.values.model(name, request, {"fitted": fitted}, tolerance, why)
        expect = ({"probabilities": model.predict_proba(x[:5])} if hasattr(model, "predict_proba")
                  else {"predictions": model.predict(x[:5])})
        self.values.predictions(name, x[:5], expect, tolerance, why)


def single_trees(cases: Cases) -> None:
    limits: list[dict[str, Any]] = [
        {"max_depth": 4, "min_samples_leaf": 12}, {"max_leaf_nodes": 9, "min_samples_leaf": 0.02},
        {"ccp_alpha": 0.02, "min_samples_leaf": 8}, {"min_impurity_decrease": 0.02, "min_samples_split": 40},
        {"min_weight_fraction_leaf": 0.08}]
    for i, limit in enumerate(limits):
        features = ["gappy", "b", "c"] if i % 2 else FEATURES
        for kind, target, more in [(tree.DecisionTreeRegressor, "y", {}),
                                   (tree.DecisionTreeClassifier, ["two", "three"][i % 2], {"class_weight": {0: 2}}),
                                   (tree.DecisionTreeClassifier, ["three", "two"][i % 2], {"criterion": "entropy"})]:
            cases.add(kind(**limit, **more), target, limit | more, ["feature_importances"], 1e-9, EXACT, features,
                      weighted=True)


def forests_without_chance(cases: Cases) -> None:
    """With every row and column, each member is the same model. A forest bins finer columns than these."""
    limits: dict[str, Any] = {"max_depth": 4, "min_samples_leaf": 12}
    whole: dict[str, Any] = {"n_estimators": 3, "bootstrap": False}
    for kind, target in [(ensemble.RandomForestRegressor, "y"), (ensemble.RandomForestClassifier, "three")]:
        params = whole | limits | {"max_features": None}
        cases.add(kind(**params), target, params, ["feature_importances"], 1e-9, EXACT, ["coarse_a", "coarse_b"],
                  weighted=True)
    for kind, member, params, target in [(ensemble.BaggingRegressor, Ridge, {"alpha": 30}, "y"),
                                         (ensemble.BaggingClassifier, tree.DecisionTreeClassifier, limits, "two")]:
        nested = {"estimator": {"estimator": member.__name__, "params": params}}
        cases.add(kind(member(**params), **whole), target, whole | nested, [], 1e-9, EXACT)


def forests_on_average(cases: Cases) -> None:
    many: dict[str, Any] = {"n_estimators": 4000, "bootstrap": True, "oob_score": True, "random_state": 0}
    why = "the draws differ, and 4,000 members average most of that away"
    for name, target in [("RandomForestRegressor", "y"), ("RandomForestClassifier", "three"),
                         ("ExtraTreesRegressor", "y"), ("ExtraTreesClassifier", "two")]:
        params = many | {"min_samples_leaf": 5}
        cases.add(getattr(ensemble, name)(**params), target, params, ["oob_score", "feature_importances"], 0.06, why)
    params = many | {"max_samples": 0.3}
    cases.add(ensemble.BaggingClassifier(**params), "two", params, ["oob_score"], 0.06, why)


def adaboost(cases: Cases) -> None:
    rounds = ["estimator_weights", "estimator_errors"]
    params: dict[str, Any] = {"n_estimators": 8, "learning_rate": 0.7}
    for target in ("two", "three"):
        cases.add(ensemble.AdaBoostClassifier(**params), target, params, rounds + ["feature_importances"], 1e-9, EXACT,
                  weighted=True)
    cases.add(ensemble.AdaBoostClassifier(GaussianNB(), **params), "three",
              params | {"estimator": {"estimator": "GaussianNB"}}, rounds, 1e-7, "the members are closed forms")


def gradient_boosting(cases: Cases) -> None:
    small: dict[str, Any] = {"max_iter": 8, "max_leaf_nodes": 6, "max_bins": 31}
    watched = small | {"early_stopping": True, "validation_fraction": None, "l2_regularization": 2, "tol": 0.03,
                       "n_iter_no_change": 2, "max_iter": 40}
    for target in ("two", "three"):
        cases.add(ensemble.HistGradientBoostingClassifier(**small), target, small, ["n_iter"], 1e-5, SINGLE,
                  ["gappy", "b", "c"], weighted=True)
        cases.add(ensemble.HistGradientBoostingClassifier(**watched), target, watched, ["n_iter", "train_score"],
                  1e-5, SINGLE)
    losses: list[dict[str, Any]] = [
        {}, {"loss": "poisson"}, {"loss": "gamma"}, {"loss": "absolute_error", "max_iter": 3},
        {"loss": "quantile", "quantile": 0.8, "max_iter": 2, "max_depth": 2}]
    for loss in losses:
        cases.add(ensemble.HistGradientBoostingRegressor(**small | loss), "size", small | loss, ["n_iter"], 1e-5,
                  SINGLE)
    # A weighted median is one of the targets, so some residuals are exactly zero.
    absolute = small | {"loss": "absolute_error"}
    cases.add(ensemble.HistGradientBoostingRegressor(**absolute), "y", absolute, ["n_iter"], 1e-5, SINGLE,
              weighted=True)
    # With 400 rows, every edge of 100 bins falls between two rows, but for rounding.
    on_edges = small | {"max_bins": 100, "max_iter": 20}
    cases.add(ensemble.HistGradientBoostingRegressor(**on_edges), "y", on_edges, ["n_iter"], 1e-5, SINGLE)


def main() -> None:
    cases = Cases()
    single_trees(cases)
    adaboost(cases)
    gradient_boosting(cases)
    forests_without_chance(cases)
    forests_on_average(cases)
    cases.values.save()


if __name__ == "__main__":
    main()
