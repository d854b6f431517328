"""Every scorer of scikit-learn's for classes and quantities, with and without weights, and the default scorers."""
from typing import Any

import numpy as np
import pandas as pd
from reference import Reference
from sklearn import metrics
from sklearn import model_selection as ms
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.naive_bayes import GaussianNB

DIRECT = (1e-8, "both fit directly")
CLUSTERING = ("mutual_info", "rand_score", "completeness", "homogeneity", "fowlkes", "v_measure")
REGRESSION = ("error", "deviance", "variance", "r2")
TWO_CLASSES = ("f1", "precision", "recall", "jaccard", "roc_auc", "average_precision", "positive_likelihood_ratio",
               "neg_negative_likelihood_ratio")
ref = Reference("scorers")
random = np.random.default_rng(3)
made = pd.DataFrame(random.integers(6, size=(120, 2)), columns=["a", "b"])  # few values, so that scores tie
signal = made.a + made.b + random.normal(size=120) * 2
table = ref.table("scored", made.assign(w=random.integers(1, 5, size=120), amount=(12 + signal).round(2),
                                        two=(signal > 6).astype(int), four=np.digitize(signal, [3, 5, 8])))
X = table[["a", "b"]]


def search(name: str, model: Any, target: str, grid: dict[str, Any], weighted: bool) -> None:
    # scikit-learn averages over samples only with several labels a row. With one, that average is accuracy.
    found = ms.GridSearchCV(model, grid, cv=2, scoring="accuracy" if name.endswith("_samples") else name,
                            error_score="raise")
    score = found.fit(X, table[target], **({"sample_weight": table.w} if weighted else {})).best_score_
    request = {"kind": "search", "dataset": "scored", "target": target, "features": list(X), "cv": 2, "scoring": name,
               "estimator": type(model).__name__, "grid": grid, "split": {"test_size": 0}}
    ref.case(f"{name} of {target}", "/v1/analyses?wait=60", request | ({"weights": "w"} if weighted else {}),
             {"result.best.score": -score if name.startswith("neg_") else score}, *DIRECT)


def scorers() -> None:
    for name in metrics.get_scorer_names():
        if any(word in name for word in CLUSTERING):
            continue
        for weighted in (False, True):
            if weighted and (name == "neg_max_error" or "ratio" in name):
                continue  # these scorers take no weights
            if not any(word in name for word in REGRESSION):
                if name != "top_k_accuracy":
                    search(name, GaussianNB(), "two", {"var_smoothing": [0]}, weighted)
                if name not in TWO_CLASSES and not (weighted and "ovo" in name):  # it has no weights for those
                    search(name, GaussianNB(), "four", {"var_smoothing": [0]}, weighted)
            else:
                search(name, Ridge(), "amount", {"alpha": [1]}, weighted)


def weighted_model() -> None:
    train, test = ms.train_test_split(table, random_state=0)
    model = Ridge().fit(train[list(X)], train.amount, train.w)
    expect = {f"metrics.weighted.{part}.r2": model.score(rows[list(X)], rows.amount, rows.w)
              for part, rows in [("train", train), ("test", test)]}
    ref.model("weighed", {"dataset": "scored", "target": "amount", "features": list(X), "estimator": "Ridge",
                          "weights": "w", "split": {}},
              expect | {"metrics.test.r2": model.score(test[list(X)], test.amount)}, *DIRECT)
    ref.case("weights of a dataset", "/v1/models/weighed/metrics?dataset=scored", None,
             {"weighted.test.r2": model.score(X, table.amount, table.w)}, *DIRECT)


def quantile_model() -> None:
    model = QuantileRegressor(quantile=0.9, alpha=0).fit(X, table.amount)
    loss = metrics.mean_pinball_loss(table.amount, model.predict(X), alpha=0.9)
    why = (1e-6, "an interior point method stops near the optimum")
    ref.model("upper", {"dataset": "scored", "target": "amount", "features": list(X), "estimator": "QuantileRegressor",
                        "params": {"quantile": 0.9, "alpha": 0}}, {"metrics.train.pinball": loss}, *why)
    ref.case("pinball again", "/v1/models/upper/metrics?on=train", None, {"train.pinball": loss}, *why)


scorers()
weighted_model()
quantile_model()
ref.save()
