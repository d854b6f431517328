"""Training: split, fit and score both parts, against the fastest peer, at an equal test score."""
import json
import os
import signal
import subprocess
import sys
from functools import partial
from typing import Any, Callable, NamedTuple

import numpy as np
from scipy import sparse

import tables
from harness import HERE, Daemon, Races, Result, duration, fastest, scratch

FOREST, BOOSTING, TREE = "RandomForest", "HistGradientBoosting", "DecisionTree"
LINEAR = ["LogisticRegression", "LinearSVC", "SGDClassifier"]
CLASSIFIERS = [{"estimator": name} for name in ("LogisticRegression", f"{FOREST}Classifier", "GaussianNB")]
REGRESSORS = [{"estimator": name} for name in ("Ridge", f"{FOREST}Regressor")]
PARAMS: dict[str, dict[str, Any]] = {
    "VotingClassifier": {"estimators": CLASSIFIERS, "voting": "soft"}, "StackingRegressor": {"estimators": REGRESSORS},
    "Lasso": {"alpha": 0.1}, "ElasticNet": {"alpha": 0.1}, "QuantileRegressor": {"alpha": 0.01},
    "TweedieRegressor": {"power": 1.5}, "MLPClassifier": {"max_iter": 20}, "MLPRegressor": {"max_iter": 20},
    f"{BOOSTING}Classifier": {"early_stopping": False}, f"{BOOSTING}Regressor": {"early_stopping": False},
}

# For a workload such as "PCA+Ridge", which is a step and then an estimator.
STEP_PARAMS: dict[str, dict[str, Any]] = {"PCA": {"n_components": 10}}

# The kind of table, its rows, columns and classes, and the estimators. A family gets its suffix from the task.
WORKLOADS = [
    ("plain", 200_000, 100, 0, ["LinearRegression", "Ridge", "Lasso", "ElasticNet", "SGDRegressor"]),
    ("plain", 200_000, 100, 2, [*LINEAR, "Perceptron", "GaussianNB", "BernoulliNB"]),
    ("plain", 5_000, 20, 0, ["QuantileRegressor", "SVR", "AdaBoost", "Bagging"]),
    ("plain", 20_000, 30, 2, ["SVC", "AdaBoost", "Bagging"]),
    ("plain", 100_000, 30, 2, [TREE]),
    ("plain", 50_000, 30, 2, [FOREST, "ExtraTrees"]),
    ("plain", 20_000, 20, 0, [TREE, FOREST, "ExtraTrees"]),
    ("plain", 200_000, 50, 2, [BOOSTING]),
    ("plain", 1_000_000, 10, 0, ["Ridge", "Lasso", BOOSTING]),
    ("plain", 1_000_000, 10, 2, ["LogisticRegression", "GaussianNB"]),
    ("plain", 500, 5_000, 0, ["LinearRegression", "Ridge", "Lasso"]),
    ("plain", 500, 5_000, 2, ["LogisticRegression", "SVC"]),
    ("correlated", 500, 5_000, 2, [FOREST]),  # on the plain one every forest scores at chance
    ("plain", 10_000, 1_000, 0, ["Ridge", "Lasso"]),
    ("correlated", 10_000, 1_000, 0, ["Ridge", "Lasso"]),
    ("plain", 10_000, 1_000, 2, ["LogisticRegression", "LinearSVC"]),
    ("mixed", 20_000, 800, 0, ["Ridge"]),
    ("mixed", 20_000, 800, 2, ["LogisticRegression"]),
    ("mixed", 8_000, 1_000, 2, ["LogisticRegression"]),
    ("plain", 20_000, 40, 20, [*LINEAR, "GaussianNB", FOREST]),
    ("plain", 5_000, 40, 10, ["SVC", BOOSTING]),
    ("skewed", 50_000, 30, 2, ["LogisticRegression", FOREST, BOOSTING]),
    ("discrete", 100_000, 30, 3, ["LogisticRegression", "MultinomialNB", TREE, FOREST, BOOSTING]),
    ("correlated", 50_000, 100, 0, ["LinearRegression", "Lasso"]),
    ("correlated", 50_000, 100, 2, ["LogisticRegression", "LinearSVC"]),
    ("categorical", 100_000, 12, 0, ["Ridge"]),
    ("categorical", 100_000, 12, 2, ["LogisticRegression", FOREST, BOOSTING]),
    ("sparse", 50_000, 50_000, 0, ["Ridge"]),
    ("sparse", 50_000, 50_000, 2, [*LINEAR, "MultinomialNB"]),
    ("amounts", 200_000, 50, 0, ["PoissonRegressor", "GammaRegressor", "TweedieRegressor"]),
    ("amounts", 20_000, 20, 0, [f"{TREE}Regressor:absolute_error", f"{TREE}Regressor:poisson"]),
    ("amounts", 3_000, 10, 0, [f"{FOREST}Regressor:absolute_error", f"{FOREST}Regressor:poisson"]),
    ("plain", 100_000, 4, 0, ["KNeighborsRegressor"]),
    ("plain", 20_000, 30, 2, ["KNeighborsClassifier"]),
    ("plain", 5_000, 300, 2, ["KNeighborsClassifier"]),
    ("plain", 50_000, 30, 2, ["MLPClassifier"]),
    ("plain", 5_000, 300, 0, ["MLPRegressor"]),
    ("correlated", 100_000, 50, 0, ["PCA+Ridge", "QuantileTransformer+Ridge"]),
    ("correlated", 5_000, 1_000, 0, ["PCA+Ridge"]),
    ("mixed", 3_000, 6_000, 0, ["PCA+Ridge"]),
    ("plain", 100_000, 100, 2, ["SelectKBest+GaussianNB"]),
    ("categorical", 100_000, 12, 0, ["TargetEncoder+Ridge"]),
    ("plain", 10_000, 30, 2, ["VotingClassifier", "CalibratedClassifierCV"]),
    ("mixed", 3_000, 12, 0, ["StackingRegressor"]),
    ("text", 20_000, 20_000, 2, ["TfidfVectorizer+LogisticRegression"]),
    ("diabetes", 442, 10, 0, ["Ridge", "Lasso", FOREST]),
    ("cancer", 569, 30, 2, ["LogisticRegression", "SVC", "GaussianNB", TREE, FOREST, BOOSTING]),
    ("digits", 1797, 64, 10, ["LogisticRegression", "SVC", FOREST]),
]


# For the automatic model, which races CatBoost's defaults.
AUTOMATIC_TABLES = [("mixed", 1000, 12, 0), ("categorical", 2000, 8, 2), ("skewed", 10_000, 20, 4),
                    ("amounts", 50_000, 20, 0), ("categorical", 50_000, 12, 2)]


class PeerRun(NamedTuple):
    seconds: float
    score: float
    fit_share: float  # the rest is its split and scoring
    name: str


def full_name(estimator: str, classes: int) -> str:
    family = estimator in (FOREST, BOOSTING, TREE, "ExtraTrees", "AdaBoost", "Bagging")
    return estimator + ("Classifier" if classes else "Regressor") if family else estimator


def recipe(workload: str) -> dict[str, Any]:
    """The request for a workload that is written as [STEP+]ESTIMATOR[:CRITERION]."""
    *steps, last = workload.split("+")
    estimator, _, criterion = last.partition(":")
    # Leaves of one row would leave a lone tree's score to chance.
    params = {"criterion": criterion, "min_samples_leaf": 5} if criterion else PARAMS.get(estimator, {})
    return {"estimator": estimator, "params": params,
            "steps": [{"step": step, "params": STEP_PARAMS.get(step, {})} for step in steps]}


def peers_for(estimator: str, table: tables.Table) -> dict[str, str]:
    """Each with its Python."""
    if estimator == "auto":
        return {"CatBoost": os.environ["CATBOOST_PYTHON"]}
    boosters = ["LightGBM"] if table.categories else ["XGBoost", "LightGBM"]
    peers = dict.fromkeys(boosters if BOOSTING in estimator else [], sys.executable)
    return peers | {"oneDAL": os.environ["INTEL_PYTHON"], "scikit-learn": sys.executable}


def fastest_peer(estimator: str, table: tables.Table) -> PeerRun:
    """A peer is stopped once it is far behind the best so far."""
    results: list[PeerRun] = []
    with scratch() as folder:
        is_sparse = sparse.issparse(table.x)
        (partial(sparse.save_npz, compressed=False) if is_sparse else np.save)(folder / "x", table.x)
        np.save(folder / "y", table.y)
        for peer, python in peers_for(estimator, table).items():
            job = {"peer": peer, **recipe(estimator), "folder": str(folder), "classifies": table.y.dtype.kind == "i",
                   "sparse": is_sparse, "categories": table.categories,
                   "limit": 0.5 + 1.5 * min(results).seconds if results else 0}
            command = [python, "-W", "ignore", str(HERE / "peer_fit.py"), json.dumps(job)]
            ended = subprocess.run(command, stdout=subprocess.PIPE, text=True)
            assert ended.returncode in (0, -signal.SIGALRM), f"{peer} failed"
            if printed := ended.stdout.split():
                results.append(PeerRun(float(printed[0]), float(printed[1]), float(printed[2]), peer))
    return min(results)


def race(estimator: str, make: Callable[[], tuple[tables.Table, bytes]]) -> Result:
    table, file = make()
    peer = fastest_peer(estimator, table)
    is_sparse, replies = sparse.issparse(table.x), []
    request: dict[str, Any] = {"estimator": None} if estimator == "auto" else recipe(estimator)
    request["target"] = "label" if is_sparse else "y"
    with Daemon() as fitd:
        fitd.upload(file, "format=libsvm" if is_sparse else "")
        ours = fastest(lambda seed: replies.append(fitd.train(split={"random_state": seed}, **request)))
    test = json.loads(replies[0])["result"]["metrics"]["test"]
    score = test.get("accuracy", test.get("r2"))
    # Randomised learners differ by chance, the more so on few test rows.
    slack = max(0.03 if "SGD" in estimator or estimator == "Perceptron" else 0.01, 1 / len(table.y) ** 0.5)
    ratio = peer.seconds / ours if score > peer.score - slack else 0
    theirs = f"{peer.name} {duration(peer.seconds)} (fit {peer.fit_share:.0%}), {peer.score:.3f}"
    return Result(f"{duration(ours)}, score {score:.3f}", theirs, ratio, 3 if BOOSTING in estimator else 2)


def describe(kind: str, rows: int, columns: int, classes: int) -> str:
    return f"{kind} {rows}x{columns}" + (f", {classes} classes" if classes > 2 else "")


def races(own_tables: list[str]) -> Races:
    for kind, rows, columns, classes, estimators in WORKLOADS:
        shape = describe(kind, rows, columns, classes)
        for name in (full_name(estimator, classes) for estimator in estimators):
            yield f"train {name}, {shape}", partial(race, name, partial(tables.make, kind, rows, columns, classes))
    for recipe_of_table in AUTOMATIC_TABLES:
        make = partial(tables.make, *recipe_of_table)
        yield f"automatic model, {describe(*recipe_of_table)}", partial(race, "auto", make)
    for own in own_tables:
        table = tables.from_file(*own.rsplit(":", 1))
        classes = table.y.dtype.kind == "i"
        for name in (full_name(e, classes) for e in ("LogisticRegression" if classes else "Ridge", FOREST, BOOSTING)):
            yield f"train {name}, own {os.path.basename(own)}", partial(race, name, lambda t=table: (t, t.file()))
