"""Curves, baselines, importance and outside metrics, from scikit-learn."""
from typing import Any

import numpy as np
import pandas as pd
from reference import Reference
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split

SOLVED = (1e-5, "both solvers stop near the optimum")
EXACT = (1e-10, "closed forms, apart from rounding")
reference = Reference("evaluation")
random = np.random.default_rng(0)


def logistic() -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky", tol=1e-12, max_iter=1000)


def roc(truth: Any, scores: Any) -> dict[str, Any]:
    fpr, tpr, thresholds = metrics.roc_curve(truth, scores)
    return {"auc": metrics.roc_auc_score(truth, scores), "fpr": fpr, "tpr": tpr, "thresholds": thresholds}


def precision_recall(truth: Any, scores: Any) -> dict[str, Any]:
    precision, recall, thresholds = metrics.precision_recall_curve(truth, scores)
    return {"average_precision": metrics.average_precision_score(truth, scores),
            "precision": precision, "recall": recall, "thresholds": [*thresholds, None]}


def calibration(truth: Any, scores: Any, bins: int, strategy: str) -> dict[str, Any]:
    observed, promised = calibration_curve(truth, scores, n_bins=bins, strategy=strategy)
    return {"prob_true": observed, "prob_pred": promised, "brier": metrics.brier_score_loss(truth, scores)}


def importances(model: Any, x: pd.DataFrame, y: Any, **options: Any) -> dict[str, Any]:
    found = permutation_importance(model, x, y, **options)
    return {"importances": [{"feature": x.columns[j], "mean": found.importances_mean[j],
                             "std": found.importances_std[j], "values": found.importances[j]}
                            for j in np.argsort(-found.importances_mean, kind="stable")]}


def get(model: str, route: str, expect: Any, accuracy: tuple[float, str]) -> None:
    reference.case(f"{model} {route}", f"/v1/models/{model}/{route}", None, expect, *accuracy)


def two_classes() -> None:
    """Whole-number features make ties, and the rare positive label sorts first."""
    made = pd.DataFrame({"amount": random.integers(0, 8, 160), "night": random.integers(0, 2, 160)})
    made["kind"] = np.where(made.amount + 2 * made.night + random.normal(0, 2, 160) > 7.5, "fraud", "ok")
    data = reference.table("payments", made)
    everything = data[["amount", "night"]]
    x, x_test, y, y_test = train_test_split(everything, data.kind, test_size=0.4, random_state=1)
    model, dummy = logistic().fit(x, y), DummyClassifier().fit(x, y)
    truth, scores = y_test == "fraud", model.predict_proba(x_test)[:, 0]
    baseline = {"accuracy": dummy.score(x_test, y_test), "roc_auc": 0.5, "precision": None,
                "log_loss": metrics.log_loss(y_test, dummy.predict_proba(x_test))}
    request = {"dataset": "payments", "target": "kind", "estimator": "LogisticRegression",
               "split": {"test_size": 0.4, "random_state": 1}}
    reference.model("fraud", request, {"metrics.baseline": baseline}, *EXACT)
    get("fraud", "roc", {"curves": [roc(truth, scores)]}, SOLVED)
    get("fraud", "roc?on=train", {"curves": [roc(y == "fraud", model.predict_proba(x)[:, 0])]}, SOLVED)
    get("fraud", "precision-recall", {"curves": [precision_recall(truth, scores)]}, SOLVED)
    get("fraud", "calibration", {"curves": [calibration(truth, scores, 10, "uniform")]}, SOLVED)
    get("fraud", "calibration?bins=4&strategy=quantile",
        {"curves": [calibration(truth, scores, 4, "quantile")]}, SOLVED)
    get("fraud", "importance", importances(model, x_test, y_test, random_state=0), SOLVED)
    get("fraud", "metrics?dataset=payments", {"test.accuracy": model.score(everything, data.kind),
                                              "baseline.accuracy": dummy.score(everything, data.kind)}, EXACT)
    _, fp, fn, _, cuts = metrics.confusion_matrix_at_thresholds(truth, scores)
    best = cuts[np.argmin(fp + 4 * fn)]
    get("fraud", "threshold?cost_fn=4", {
        "threshold": best, "cost": min(fp + 4 * fn),
        "confusion.matrix": metrics.confusion_matrix(y_test, np.where(scores >= best, "fraud", "ok"))}, SOLVED)
    grid = [pd.DataFrame({"amount": [0, 3.5, 7], "night": night}) for night in (0, 0.5, 1)]
    get("fraud", "boundary?x=amount&y=night&resolution=3", {
        "predictions": [model.predict(line) for line in grid],
        "probabilities": [model.predict_proba(line) for line in grid]}, SOLVED)


def three_classes() -> None:
    data = reference.table("iris")
    x, x_test, y, y_test = train_test_split(data.iloc[:, :2], data.species, test_size=20, random_state=2)
    model = logistic().fit(x, y)
    each = [(y_test == label, scores) for label, scores in zip(model.classes_, model.predict_proba(x_test).T)]
    request = {"dataset": "iris", "target": "species", "estimator": "LogisticRegression",
               "features": list(x.columns), "split": {"test_size": 20, "random_state": 2}}
    guess = DummyClassifier().fit(x, y).predict(x_test)
    reference.model("iris", request, {"metrics.baseline.f1": metrics.f1_score(y_test, guess, average="macro")}, *EXACT)
    get("iris", "roc", {"curves": [roc(*one) for one in each]}, SOLVED)
    get("iris", "precision-recall", {"curves": [precision_recall(*one) for one in each]}, SOLVED)
    get("iris", "calibration?bins=5", {"curves": [calibration(*one, 5, "uniform") for one in each]}, SOLVED)
    get("iris", "importance?scoring=log_loss&n_repeats=3&random_state=7",
        importances(model, x_test, y_test, scoring="neg_log_loss", n_repeats=3, random_state=7), SOLVED)


def quantity() -> None:
    data = reference.table("iris")
    x, x_test, y, y_test = train_test_split(data.iloc[:, :3], data.iloc[:, 3], test_size=20, random_state=0)
    model = Ridge().fit(x, y)
    request = {"dataset": "iris", "target": y.name, "estimator": "Ridge", "features": list(x.columns),
               "split": {"test_size": 20}}
    reference.model("width", request, {"metrics.baseline.r2": DummyRegressor().fit(x, y).score(x_test, y_test)}, *EXACT)
    residuals = (y_test - model.predict(x_test)).sort_index()
    counts, edges = np.histogram(residuals, 5)
    get("width", "residuals?bins=5", {"residuals": residuals, "std": residuals.std(), "q25": residuals.quantile(0.25),
                                      "histogram": {"edges": edges, "counts": counts}}, EXACT)
    get("width", "importance", importances(model, x_test, y_test, random_state=0), EXACT)
    name = x.columns[2]
    line = pd.DataFrame([x.mean()] * 4).assign(**{name: np.linspace(x[name].min(), x[name].max(), 4)})
    get("width", f"boundary?x={name}&resolution=4", {"x.values": line[name], "predictions": model.predict(line)}, EXACT)


def outside() -> None:
    actual, scores = random.integers(0, 3, 30), random.multinomial(8, [1 / 3] * 3, 30) / 8
    predicted = scores.argmax(1)
    decisions = {"accuracy": metrics.accuracy_score(actual, predicted),
                 "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
                 "precision": metrics.precision_score(actual, predicted, average="macro"),
                 "f1": metrics.f1_score(actual, predicted, average="macro"),
                 "mcc": metrics.matthews_corrcoef(actual, predicted)}
    ranked = {"roc_auc": metrics.roc_auc_score(actual, scores, multi_class="ovr"),
              "average_precision": metrics.average_precision_score(actual, scores),
              "log_loss": metrics.log_loss(actual, scores)}
    margins, amounts = random.integers(-4, 5, 30), random.normal(size=30).round(2)
    for name, body, expect in [
        ("labels", {"actual": actual, "predicted": predicted},
         {"metrics": decisions, "confusion.matrix": metrics.confusion_matrix(actual, predicted), "roc": None}),
        ("probabilities", {"actual": actual, "scores": scores}, {"metrics": decisions | ranked}),
        ("margins", {"actual": actual == 1, "scores": margins},
         {"roc.curves": [roc(actual == 1, margins)], "metrics.log_loss": None,
          "metrics.recall": metrics.recall_score(actual == 1, margins >= 0)}),
        ("quantities", {"actual": margins, "predicted": amounts},
         {"metrics.r2": metrics.r2_score(margins, amounts),
          "metrics.mae": metrics.mean_absolute_error(margins, amounts)}),
    ]:
        reference.case(f"outside {name}", "/v1/metrics", body, expect, *EXACT)


two_classes()
three_classes()
quantity()
outside()
reference.save()
