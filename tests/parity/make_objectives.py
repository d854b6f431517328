"""The objectives that scikit-learn reaches on badly scaled, wide and degenerate tables.

Coefficients there are too ill-determined to compare, so objectives_test.c asks only that fitd does as well.
Run it from the repository's root, with scikit-learn 1.9 and pandas.
"""
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model, svm

# Each objective is the sum of the losses, plus l1 |w|_1 + l2 |w|^2 / 2. Here, for 30 rows:
ROWS = 30
CASES: list[tuple[str, dict[str, Any], dict[str, Any], str, float, float]] = [
    # estimator, parameters, those for scikit-learn alone, loss, l1, l2
    ("QuantileRegressor", {"alpha": 0.001}, {}, "pinball", 0.001 * ROWS, 0),
    ("QuantileRegressor", {"alpha": 1}, {}, "pinball", ROWS, 0),
    ("QuantileRegressor", {"alpha": 0}, {}, "pinball", 0, 0),
    ("LinearRegression", {}, {}, "squared", 0, 0),
    ("Ridge", {}, {"solver": "svd"}, "squared", 0, 1),
    ("Ridge", {"solver": "sag", "tol": 0.01}, {"solver": "svd"}, "squared", 0, 1),
    ("Lasso", {"alpha": 0.01}, {"max_iter": 100000}, "squared", 0.01 * ROWS, 0),
    ("ElasticNet", {"alpha": 0.01}, {"max_iter": 100000}, "squared", 0.005 * ROWS, 0.005 * ROWS),
    ("LogisticRegression", {}, {"solver": "newton-cholesky"}, "log", 0, 1),
    ("LinearSVC", {"fit_intercept": False}, {"dual": False}, "squared_hinge", 0, 1),
    ("LinearSVC", {"fit_intercept": False, "loss": "hinge"}, {"random_state": 0}, "hinge", 0, 1),
    ("SVC", {"kernel": "linear"}, {"max_iter": 1000000}, "hinge", 0, 1),
    ("SVR", {"kernel": "linear"}, {"max_iter": 1000000}, "tube", 0, 1),
]


def make_table(name: str, columns: int) -> pd.DataFrame:
    random = np.random.default_rng(4)
    x = random.normal(size=(ROWS, columns)).round(2)
    y = (x[:, :3].sum(1) + random.normal(size=ROWS)).round(2)
    if name == "degenerate":
        x[:, 4], x[:, 5], x[:, 6], x[20:25] = x[:, 0], x[:, 1] + x[:, 2], 7, x[:5]
    if name == "outliers":
        y[:2] *= 1e5
    x *= 10.0 ** random.integers(-3, 7, columns)
    return pd.DataFrame(x).add_prefix("x").assign(y=y, label=(y > 0).astype(int))


def losses(kind: str, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    error, margin = np.abs(y - scores), (2 * y - 1) * scores
    hinge = np.maximum(0, 1 - margin)
    return {"pinball": error / 2, "squared": error**2 / 2, "tube": np.maximum(0, error - 0.1),
            "log": np.logaddexp(0, -margin), "hinge": hinge, "squared_hinge": hinge**2}[kind]


def main() -> None:
    warnings.simplefilter("ignore")
    lines = []
    for name, columns in [("outliers", 60), ("degenerate", 60), ("unscaled", 6)]:
        path = f"tests/parity/tables/{name}.csv"
        make_table(name, columns).to_csv(path, index=False, float_format="%.6g")
        table = pd.read_csv(path, float_precision="round_trip")
        x = table.filter(like="x").to_numpy()
        for estimator, params, theirs, loss, l1, l2 in CASES:
            target = "label" if loss in ("log", "hinge", "squared_hinge") else "y"
            kind = getattr(linear_model, estimator, None) or getattr(svm, estimator)
            model = kind(**params | theirs).fit(x, table[target])
            y, w = table[target].to_numpy(), np.ravel(model.coef_)
            value = losses(loss, y, x @ w + model.intercept_).sum() + l1 * np.abs(w).sum() + l2 * w @ w / 2
            at_zero = float(losses(loss, y, 0 * y).sum())
            lines.append(json.dumps({"table": path, "target": target, "estimator": estimator, "params": params,
                                     "loss": loss, "l1": l1, "l2": l2, "objective": min(value, at_zero),
                                     "at_zero": at_zero}))
    Path("tests/parity/objectives.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


main()
