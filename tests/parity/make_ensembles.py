"""Voting, stacking, calibration, target encoding and networks."""
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, neural_network
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, TargetEncoder
from sklearn.tree import DecisionTreeRegressor

from reference import Reference

FEATURES = ["a", "b", "c"]
SAME_FOLDS = "the folds are the same, and the solvers stop at slightly different points"
FOLDS, STRATIFIED = KFold(5, shuffle=True, random_state=0), StratifiedKFold(5, shuffle=True, random_state=0)
STUMPY: dict[str, Any] = {"max_depth": 3, "min_samples_leaf": 20}


def logistic() -> LogisticRegression:
    return LogisticRegression(tol=1e-10, max_iter=10_000)


class Cases:
    def __init__(self) -> None:
        self.values = Reference("ensembles")
        self.tables = {"branching": self.values.table("branching")}
        random = np.random.default_rng(1)
        zone = random.integers(0, 25, 200)
        signal = np.sin(zone) + random.normal(size=200)
        self.tables["zones"] = self.values.table("zones", pd.DataFrame({
            "zone": [f"z{z}" for z in zone], "a": random.normal(size=200).round(2), "y": signal.round(3),
            "two": (signal > 0) * 1, "three": np.digitize(signal, [-0.6, 0.6])}))

    def add(self, model: Any, target: str, request: dict[str, Any], tolerance: float = 1e-4, why: str = SAME_FOLDS,
            dataset: str = "branching", features: list[str] = FEATURES) -> None:
        name, x = f"ensemble{len(self.values.cases)}", self.tables[dataset][features]
        model.fit(x, self.tables[dataset][target])
        usual = {"dataset": dataset, "target": target, "features": features, "estimator": type(model).__name__}
        self.values.model(name, usual | request, {}, tolerance, why)
        expect = ({"probabilities": model.predict_proba(x[:8])} if hasattr(model, "predict_proba")
                  else {"predictions": model.predict(x[:8])})
        self.values.predictions(name, x[:8], expect, tolerance, why)


def voting_and_stacking(cases: Cases) -> None:
    classifiers = [("linear", logistic()), ("bayes", GaussianNB())]
    listed: list[dict[str, Any]] = [{"estimator": "LogisticRegression"}, {"estimator": "GaussianNB"}]
    for more in [{"voting": "soft", "weights": [1, 3]}, {"voting": "hard", "weights": [2, 1]}]:
        cases.add(ensemble.VotingClassifier(classifiers, **more), "three", {"params": {"estimators": listed} | more})
    for target in "two", "three":
        cases.add(ensemble.StackingClassifier(classifiers, logistic(), cv=STRATIFIED, passthrough=target == "two"),
                  target, {"params": {"estimators": listed, "passthrough": target == "two"}})
    regressors = [("curve", make_pipeline(PolynomialFeatures(), Ridge())), ("tree", DecisionTreeRegressor(**STUMPY))]
    listed = [{"estimator": "Ridge", "steps": [{"step": "PolynomialFeatures"}]},
              {"estimator": "DecisionTreeRegressor", "params": STUMPY}]
    cases.add(ensemble.VotingRegressor(regressors), "y", {"params": {"estimators": listed}})
    cases.add(ensemble.StackingRegressor(regressors, Ridge(), cv=FOLDS), "y", {"params": {"estimators": listed}})


def calibration(cases: Cases) -> None:
    for method in "sigmoid", "isotonic", "temperature":
        for member, target, averages in (GaussianNB(), "three", True), (logistic(), "two", False):
            params = {"estimator": {"estimator": type(member).__name__}, "method": method, "ensemble": averages}
            cases.add(CalibratedClassifierCV(member, method=method, cv=STRATIFIED, ensemble=averages), target,
                      {"params": params}, 2e-3)


def target_encoding(cases: Cases) -> None:
    for target, smooth in ("y", "auto"), ("y", 4), ("two", "auto"), ("three", 2):
        estimator = LinearRegression() if target == "y" else logistic()
        encoder = TargetEncoder(smooth=smooth, cv=FOLDS if target == "y" else STRATIFIED)
        model = make_pipeline(make_column_transformer((encoder, ["zone"]), remainder="passthrough"), estimator)
        steps = [{"step": "TargetEncoder", "params": {"smooth": smooth}}]
        request = {"estimator": type(estimator).__name__, "steps": steps}
        cases.add(model, target, request, dataset="zones", features=["zone", "a"])


def networks(cases: Cases) -> None:
    """With no activation and one optimum, the starting point cannot matter."""
    params: dict[str, Any] = {"solver": "lbfgs", "activation": "identity", "hidden_layer_sizes": [6], "tol": 1e-7}
    why = "fitd trains in single precision"
    cases.add(neural_network.MLPRegressor(alpha=0, **params), "y", {"params": params | {"alpha": 0}}, 2e-3, why)
    for target in "two", "three":
        cases.add(neural_network.MLPClassifier(alpha=5, **params), target, {"params": params | {"alpha": 5}}, 2e-3, why)


def main() -> None:
    cases = Cases()
    voting_and_stacking(cases)
    calibration(cases)
    target_encoding(cases)
    networks(cases)
    cases.values.save()


if __name__ == "__main__":
    main()
