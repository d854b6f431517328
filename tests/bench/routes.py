"""Every other route that does real work, against the same work done in a Python process."""
import json
import pickle
import subprocess
from functools import partial
from typing import Any, Callable, Optional

import numpy as np
import polars
import statsmodels.api as sm
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import PolynomialFeatures, PowerTransformer, StandardScaler
from sklearn.pipeline import make_pipeline

import tables
from harness import Daemon, Races, Result, duration, fastest, scratch, timed

Work = Callable[[], Any]


def loaded(rows: int, columns: int, classes: int) -> tuple[tables.Table, Daemon]:
    table, file = tables.make("plain", rows, columns, classes)
    fitd = Daemon()
    fitd.upload(file)
    return table, fitd


def compare(fitd: Daemon, ours: Work, peer: str, theirs: Work, goal: int, first: Optional[Work] = None) -> Result:
    with fitd:
        if first:
            first()
        our_time, their_time = fastest(lambda _: ours()), fastest(lambda _: theirs())
    return Result(duration(our_time), f"{peer} {duration(their_time)}", their_time / our_time, goal)


def profile() -> Result:
    table, fitd = loaded(1_000_000, 10, 2)
    column = polars.Series(table.x[:, 0])
    return compare(fitd, lambda: fitd.send("/v1/datasets/table/columns/x0"), "polars",
                   lambda: (column.describe(), column.n_unique(), column.hist(bin_count=20)), 1)


def correlations() -> Result:
    table, fitd = loaded(200_000, 100, 2)
    return compare(fitd, lambda: fitd.send("/v1/datasets/table/correlations"), "NumPy",
                   lambda: np.corrcoef(table.x, rowvar=False), 1)


def csv_export() -> Result:
    """Both end with a file. Python's own client would take longer to read the stream than either takes to write it."""
    table, fitd = loaded(1_000_000, 10, 2)
    frame, url = table.frame(), f"http://127.0.0.1:{fitd.port}/v1/datasets/table/rows"
    with scratch() as folder:
        download = ["curl", "-fsS", "-H", "Accept: text/csv", "-o", str(folder / "ours"), url]
        return compare(fitd, lambda: subprocess.run(download, check=True), "polars",
                       lambda: frame.write_csv(folder / "theirs"), 1)


def roc() -> Result:
    table, fitd = loaded(1_000_000, 10, 2)
    scores, actual = table.x[:250_000, 0].copy(), table.y[:250_000]
    return compare(fitd, lambda: fitd.send("/v1/models/model/roc"), "scikit-learn",
                   lambda: metrics.auc(*metrics.roc_curve(actual, scores)[:2]), 2,
                   lambda: fitd.train("LogisticRegression"))


def importance() -> Result:
    table, fitd = loaded(10_000, 20, 2)
    x_train, x_test, y_train, y_test = train_test_split(table.x, table.y)
    forest = RandomForestClassifier(n_jobs=-1).fit(x_train, y_train)
    return compare(fitd, lambda: fitd.send("/v1/models/model/importance"), "scikit-learn",
                   lambda: permutation_importance(forest, x_test, y_test), 2,
                   lambda: fitd.train("RandomForestClassifier"))


def steps(*chain: Any) -> Result:
    table, fitd = loaded(200_000, 10, 0)
    named = [{"step": step.__name__} for step in chain]

    def theirs() -> None:
        x_train, x_test, y_train, y_test = train_test_split(table.x, table.y)
        model = make_pipeline(*(step() for step in chain), Ridge()).fit(x_train, y_train)
        model.score(x_train, y_train), model.score(x_test, y_test)

    return compare(fitd, lambda: fitd.train("Ridge", steps=named), "scikit-learn", theirs, 2)


def search(kind: Any, rows: int, columns: int, grid: dict[str, list[float]]) -> Result:
    table, fitd = loaded(rows, columns, 0 if kind is Ridge else 2)
    request = {"kind": "search", "estimator": kind.__name__, "grid": grid, "cv": 5, "split": {"test_size": 0}}
    return compare(fitd, lambda: fitd.job("/v1/analyses", **request), "GridSearchCV",
                   lambda: GridSearchCV(kind(), grid, n_jobs=-1).fit(table.x, table.y), 2)


def regression_table() -> Result:
    table, fitd = loaded(200_000, 20, 0)
    return compare(fitd, lambda: fitd.job("/v1/analyses", kind="regression"), "statsmodels",
                   lambda: sm.OLS(table.y, sm.add_constant(table.x)).fit().conf_int(), 2)


def cold_model() -> Result:
    table, fitd = loaded(20_000, 20, 2)
    stored = pickle.dumps(RandomForestClassifier(n_jobs=-1).fit(table.x, table.y).set_params(n_jobs=None))
    body, times = json.dumps({"rows": table.x[:1].tolist()}).encode(), []
    with fitd:
        fitd.train("RandomForestClassifier", split={"test_size": 0})
        for _ in range(3):
            fitd.restart()
            times.append(timed(lambda: fitd.send("/v1/models/model/predict", body)))
    theirs = fastest(lambda _: pickle.loads(stored).predict_proba(table.x[:1]))
    return Result(duration(min(times)), f"unpickling {duration(theirs)}", theirs / min(times), 1)


def races() -> Races:
    penalties = np.logspace(-3, 3, 20).tolist()
    yield "route column profile, 1000000 rows", profile
    yield "route CSV export, 1000000x11", csv_export
    yield "route ROC curve, 250000 rows", roc
    yield "route correlations, 200000x101", correlations
    yield "route importance, forest, 2500x20", importance
    yield "route first prediction of a stored forest", cold_model
    yield "steps StandardScaler, PolynomialFeatures, Ridge, 200000x10", partial(
        steps, StandardScaler, PolynomialFeatures)
    yield "steps PowerTransformer, Ridge, 200000x10", partial(steps, PowerTransformer)
    yield "analysis regression table, 200000x20", regression_table
    yield "search Ridge, 5x20 fits, 50000x50", partial(search, Ridge, 50_000, 50, {"alpha": penalties})
    yield "search LogisticRegression, 5x20 fits, 50000x50", partial(
        search, LogisticRegression, 50_000, 50, {"C": penalties})
    yield "search RandomForestClassifier, 5x20 fits, 1000x20", partial(
        search, RandomForestClassifier, 1000, 20, {"min_samples_leaf": list(range(1, 21))})
