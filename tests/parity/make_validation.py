"""Folds, searches and learning curves. Equal scores on every fold mean equal rows in every fold."""
from typing import Any

import numpy as np
from reference import Reference
from sklearn import model_selection as ms
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

DIRECT = (1e-9, "both solve Ridge directly")
ITERATED = (1e-5, "scikit-learn stops near the optimum")
ref = Reference("validation")
survey = ref.table("survey")
X = survey[["dose", "mood"]]
RIDGE = {"dataset": "survey", "target": "health", "features": list(X), "estimator": "Ridge", "params": {"alpha": 9},
         "steps": [{"step": "PolynomialFeatures"}, {"step": "StandardScaler"}]}
LOGISTIC = {"dataset": "survey", "target": "site", "features": list(X), "estimator": "LogisticRegression"}
ridge = make_pipeline(PolynomialFeatures(), StandardScaler(), Ridge(alpha=9))
logistic = LogisticRegression(tol=1e-10, max_iter=10000)


def case(name: str, kind: str, request: dict[str, Any], expect: Any, accuracy: tuple[float, str] = DIRECT) -> None:
    ref.case(name, "/v1/analyses?wait=60", {"kind": kind} | request, {"result": expect}, *accuracy)


def fold_scores(metric: str, found: dict[str, np.ndarray], sign: int = 1) -> dict[str, Any]:
    train, test = sign * found["train_score"], sign * found["test_score"]
    return {"folds": [{f"train.{metric}": a, f"test.{metric}": b} for a, b in zip(train, test)],
            f"mean.test.{metric}": test.mean(), f"std.test.{metric}": test.std(), f"mean.train.{metric}": train.mean()}


def folds() -> None:
    for cv, theirs in [(None, ms.KFold(5, shuffle=True, random_state=0)), (7, ms.KFold(7)),
                       ({"n_splits": 4, "shuffle": True, "random_state": 8}, ms.KFold(4, shuffle=True, random_state=8)),
                       ({"test_size": 0.3, "random_state": 2}, ms.ShuffleSplit(1, test_size=0.3, random_state=2))]:
        found = ms.cross_validate(ridge, X, survey.health, cv=theirs, return_train_score=True)
        case(f"folds {cv}", "cross_validation", RIDGE | {"cv": cv}, fold_scores("r2", found))
    for cv, theirs in [(None, ms.StratifiedKFold(5, shuffle=True, random_state=0)), (7, ms.StratifiedKFold(7)),
                       ({"n_splits": 3, "stratify": False}, ms.KFold(3))]:
        found = ms.cross_validate(logistic, X, survey.site, cv=theirs, return_train_score=True, scoring="neg_log_loss")
        case(f"classes {cv}", "cross_validation", LOGISTIC | {"cv": cv}, fold_scores("log_loss", found, -1), ITERATED)


def groups() -> None:
    random = np.random.default_rng(5)
    visits = survey[["dose", "health"]].head(40).assign(patient=random.integers(11, size=40))
    visits = ref.table("visits", visits)
    request = {"dataset": "visits", "target": "health", "estimator": "Ridge"}
    for more, theirs in [({"cv": 4, "split": {"group": "patient"}}, ms.GroupKFold(4)),
                         ({"cv": {"n_splits": 3, "random_state": 1, "group": "patient"}},
                          ms.GroupKFold(3, shuffle=True, random_state=1)),
                         ({"cv": {"test_size": 0.3, "group": "patient"}},
                          ms.GroupShuffleSplit(1, test_size=0.3, random_state=0))]:
        found = ms.cross_validate(Ridge(), visits[["dose"]], visits.health, groups=visits.patient, cv=theirs,
                                  return_train_score=True)
        case(f"groups {more}", "cross_validation", request | more, fold_scores("r2", found))


def stratified_groups() -> None:
    for seed, classes, n_splits in [(None, 2, 3), (4, 2, 5), (None, 3, 4), (7, 3, 3)]:
        random = np.random.default_rng(classes)
        wards = X.head(60).assign(ward=random.integers(17, size=60), y=random.integers(classes, size=60))
        wards = ref.table(f"wards{classes}", wards)
        theirs = ms.StratifiedGroupKFold(n_splits, shuffle=seed is not None, random_state=seed)
        found = ms.cross_validate(logistic, wards[list(X)], wards.y, groups=wards.ward, cv=theirs,
                                  return_train_score=True, scoring="neg_log_loss")
        cv = {"n_splits": n_splits, "group": "ward", "stratify": True, "random_state": seed}
        case(f"stratified groups {cv}", "cross_validation",
             LOGISTIC | {"dataset": f"wards{classes}", "target": "y", "cv": cv}, fold_scores("log_loss", found, -1),
             ITERATED)


def times() -> None:
    for more, rows, theirs in [({"split": {"shuffle": False}}, survey, ms.TimeSeriesSplit(5)),
                               ({"cv": {"time": "$row", "n_splits": 3, "gap": 4}}, survey,
                                ms.TimeSeriesSplit(3, gap=4))]:
        found = ms.cross_validate(ridge, rows[list(X)], rows.health, cv=theirs, return_train_score=True)
        case(f"times {more}", "cross_validation", RIDGE | more, fold_scores("r2", found))
    days = ref.table("days", survey[["dose", "health"]].head(41).assign(day=np.random.default_rng(0).permutation(41)))
    days = days.sort_values("day")
    found = ms.cross_validate(Ridge(), days[["dose", "day"]], days.health, cv=ms.TimeSeriesSplit(4, gap=2),
                              return_train_score=True)
    case("a time column", "cross_validation", {"dataset": "days", "target": "health", "estimator": "Ridge",
                                               "cv": {"time": "day", "n_splits": 4, "gap": 2}},
         fold_scores("r2", found))


def searches() -> None:
    train, test, y_train, y_test = ms.train_test_split(X, survey.health, random_state=0)
    for alphas, n_iter in [([0.1, 30, 3], None), (list(range(1, 9)), 5), (list(range(1, 200)), 4)]:
        grid = {"ridge__alpha": alphas, "polynomialfeatures__degree": [1, 2, 3]}
        options = {"cv": 4, "scoring": "neg_mean_absolute_error"}
        found = (ms.RandomizedSearchCV(ridge, grid, n_iter=n_iter, random_state=6, **options) if n_iter
                 else ms.GridSearchCV(ridge, grid, **options)).fit(train, y_train)
        rows = sorted((alphas.index(p["ridge__alpha"]), p["polynomialfeatures__degree"], -score)
                      for p, score in zip(found.cv_results_["params"], found.cv_results_["mean_test_score"]))
        request = {"grid": {"alpha": alphas, "PolynomialFeatures.degree": [1, 2, 3]}, "cv": 4, "scoring": "mae",
                   "n_iter": n_iter, "random_state": 6}
        case(f"search of {n_iter or 'all'}", "search", RIDGE | request,
             {"candidates": [{"params": {"alpha": alphas[i], "PolynomialFeatures.degree": degree},
                              "mean.test.mae": score} for i, degree, score in rows],
              "best.score": -found.best_score_, "model.params.alpha": found.best_params_["ridge__alpha"],
              "model.metrics.test.mae": -found.score(test, y_test)})


def curves() -> None:
    for request in [{}, {"train_sizes": [60, 12, 30]}, {"train_sizes": [0.3, 1.0], "shuffle": True, "random_state": 4}]:
        sizes, train, test = ms.learning_curve(ridge, X, survey.health, cv=4, **request)
        case(f"curve {request}", "learning_curve", RIDGE | {"cv": 4} | request,
             {"points": [{"train_rows": size, "mean.train.r2": a.mean(), "mean.test.r2": b.mean(),
                          "std.test.r2": b.std()} for size, a, b in zip(sizes, train, test)]})


folds()
groups()
stratified_groups()
times()
searches()
curves()
ref.save()
