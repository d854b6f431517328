"""peer_fit.py JOB_JSON: prints the seconds and test score of split + fit + scoring both parts, and the fit's share.

It prints nothing if the peer lacks the estimator, and dies if a run outlasts the job's "limit".
"""
import json
import signal
import sys
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np
from scipy import sparse

from harness import fastest, timed

job = json.loads(sys.argv[1])
name, params, coded = job["estimator"], job["params"], list(range(job["categories"]))
MODULES = ["linear_model", "svm", "naive_bayes", "tree", "ensemble", "neural_network", "calibration",
           "neighbors", "preprocessing", "decomposition", "feature_selection", "feature_extraction.text"]


def find(wanted: str) -> Any:
    modules = (import_module(f"sklearn.{m}") for m in MODULES)
    return next(getattr(module, wanted) for module in modules if hasattr(module, wanted))


def estimator() -> Any:
    if job["peer"] == "CatBoost":
        catboost = import_module("catboost")
        kind = catboost.CatBoostClassifier if job["classifies"] else catboost.CatBoostRegressor
        return kind(verbose=False, allow_writing_files=False, cat_features=coded)
    if job["peer"] == "LightGBM":
        lightgbm = import_module("lightgbm")
        kind = lightgbm.LGBMClassifier if "Classifier" in name else lightgbm.LGBMRegressor
        return kind(verbose=-1, n_estimators=params.get("max_iter", 100))
    if job["peer"] == "XGBoost":
        xgboost = import_module("xgboost")
        kind = xgboost.XGBClassifier if "Classifier" in name else xgboost.XGBRegressor
        return kind(n_estimators=params.get("max_iter", 100), learning_rate=0.1, grow_policy="lossguide",
                    max_leaves=31, max_depth=0)
    if job["peer"] == "oneDAL":
        import_module("sklearnex").patch_sklearn(verbose=False)
    model = configured(name, params)
    steps = [find(step["step"])(**step["params"]) for step in job["steps"]]
    members = [member for _, member in getattr(model, "estimators", [])]
    if job["peer"] == "oneDAL" and all(used.__module__.startswith("sklearn.") for used in (model, *steps, *members)):
        sys.exit()
    if coded and model.__module__.split(".")[1] in ("linear_model", "svm"):
        encoder = steps.pop() if steps else find("OneHotEncoder")(handle_unknown="ignore")
        steps = [import_module("sklearn.compose").make_column_transformer((encoder, coded), remainder="passthrough")]
    return import_module("sklearn.pipeline").make_pipeline(*steps, model) if steps else model


def configured(wanted: str, given: dict[str, Any]) -> Any:
    kind, options = find(wanted), dict(given)
    if "estimators" in given:
        options["estimators"] = [(member["estimator"], configured(member["estimator"], {}))
                                 for member in given["estimators"]]
    if any(word in wanted for word in ("Forest", "ExtraTrees", "Bagging", "Neighbors")):
        options["n_jobs"] = -1
    if coded and "Hist" in wanted:
        options["categorical_features"] = coded
    if "random_state" in signature(kind).parameters:
        options["random_state"] = 0  # as fitd is by default
    return kind(**options)


def main() -> None:
    model, split = estimator(), import_module("sklearn.model_selection").train_test_split
    x = sparse.load_npz(f"{job['folder']}/x.npz") if job["sparse"] else np.load(f"{job['folder']}/x.npy")
    x = x[:, 0].astype(object) if x.dtype.kind == "U" else x
    if job["peer"] == "CatBoost":
        x = import_module("pandas").DataFrame(x).astype(dict.fromkeys(coded, int))
    y, scores, fits = np.load(f"{job['folder']}/y.npy"), [], []
    metrics = import_module("sklearn.metrics")  # a generalised linear model's own score is not R²
    score = metrics.accuracy_score if job["classifies"] else metrics.r2_score
    options = {"categorical_feature": coded} if coded and job["peer"] == "LightGBM" else {}

    def run(seed: int) -> None:
        signal.setitimer(signal.ITIMER_REAL, job["limit"])
        x_train, x_test, y_train, y_test = split(x, y, random_state=seed)
        fits.append(timed(lambda: model.fit(x_train, y_train, **options)))
        model.score(x_train, y_train)
        scores.append(score(y_test, model.predict(x_test)))
        signal.setitimer(signal.ITIMER_REAL, 0)

    seconds = fastest(run)
    print(seconds, scores[0], min(fits) / seconds)


main()
