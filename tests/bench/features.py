"""What surrounds a model, from validation to monitoring, against the same work done in a Python process."""
import json
import os
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Callable

import lightgbm
import numpy as np
import polars
from scipy import stats
from skl2onnx import to_onnx
from sklearn import metrics, model_selection
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LogisticRegression, Ridge

import tables
from harness import Daemon, Races, Result, scratch
from routes import compare, loaded

COLUMNS = 20
ALL_ROWS = {"test_size": 0}


def rows_of(table: tables.Table, count: int) -> bytes:
    return json.dumps({"rows": table.x[:count].round(5).tolist()}).encode()


def keyed_folds(rows: int, key: str) -> Result:
    """`key` is "time" or "group"."""
    table, fitd = tables.plain(rows, COLUMNS, 2), Daemon()
    keys = np.arange(rows) // (1 if key == "time" else 20)
    fitd.upload(table.frame().with_columns(key=keys).write_csv().encode())
    folds = model_selection.TimeSeriesSplit() if key == "time" else model_selection.GroupKFold()
    request = {"kind": "cross_validation", "estimator": "LogisticRegression", "exclude": ["key"],
               "split": ALL_ROWS, "cv": {"n_splits": 5, key: "key"}}
    return compare(fitd, lambda: fitd.job("/v1/analyses", **request), "scikit-learn",
                   lambda: model_selection.cross_validate(LogisticRegression(), table.x, table.y, cv=folds,
                                                          groups=keys if key == "group" else None,
                                                          return_train_score=True), 2)


def threshold(rows: int) -> Result:
    table, fitd = loaded(rows, COLUMNS, 2)
    tuned = model_selection.TunedThresholdClassifierCV(LogisticRegression(), scoring="f1")
    return compare(fitd, lambda: fitd.train("LogisticRegression", threshold={"maximize": "f1"}, split=ALL_ROWS),
                   "scikit-learn", lambda: tuned.fit(table.x, table.y), 2)


def intervals(rows: int) -> Result:
    """The peer also starts from JSON, and ends with it."""
    table, fitd = loaded(100_000, COLUMNS, 0)
    x_train, x_test, y_train, y_test = model_selection.train_test_split(table.x, table.y)
    model, body = Ridge().fit(x_train, y_train), rows_of(table, rows)
    reach = np.quantile(abs(model.predict(x_test) - y_test), 0.9)

    def theirs() -> str:
        middle = model.predict(np.array(json.loads(body)["rows"]))
        return json.dumps([(middle + shift).tolist() for shift in (-reach, 0, reach)])

    return compare(fitd, lambda: fitd.send("/v1/models/model/predict?interval=0.9", body), "scikit-learn", theirs, 2,
                   lambda: fitd.train("Ridge"))


def dependence(rows: int) -> Result:
    """Both average over the same number of rows and values."""
    table, fitd = loaded(rows, COLUMNS, 2)
    model, sample = HistGradientBoostingClassifier(early_stopping=False).fit(table.x, table.y), table.x[:500]
    path = "/v1/models/model/dependence?x=x0&on=train&resolution=50&max_rows=500"
    return compare(fitd, lambda: fitd.send(path), "scikit-learn",
                   lambda: partial_dependence(model, sample, [0], grid_resolution=50, method="brute"), 2,
                   lambda: fitd.train("HistGradientBoostingClassifier", params={"early_stopping": False}))


def drift(rows: int) -> Result:
    """The peer counts each column and the predictions into ten bins, and tests the counts."""
    table, fitd = loaded(rows, COLUMNS, 2)
    model = LogisticRegression().fit(table.x, table.y)

    def columns() -> list[Any]:
        return [*table.x.T, model.predict_proba(table.x)[:, 1]]

    edges = [np.quantile(column, np.linspace(0, 1, 11)) for column in columns()]
    return compare(fitd, lambda: fitd.send("/v1/models/model/drift?dataset=table"), "NumPy and SciPy",
                   lambda: [stats.chisquare(np.histogram(*pair)[0]) for pair in zip(columns(), edges)], 2,
                   lambda: fitd.train("LogisticRegression"))


def comparison(rows: int) -> Result:
    """Both pool the rows into at most 4,096 units, and take the interval from 1,999 random halves of those."""
    table, fitd = loaded(rows, COLUMNS, 2)
    models = [LogisticRegression(C=c).fit(table.x, table.y) for c in (1, 0.01)]

    def prepare() -> None:
        for model in models:
            fitd.train("LogisticRegression", params={"C": model.C})
        fitd.send("/v1/datasets?name=later", tables.Table(table.x + 0.01, table.y).file())

    def theirs() -> None:
        chances = [model.predict_proba(table.x) for model in models]
        first, second = (np.log(each[np.arange(rows), table.y]) for each in chances)
        units = np.arange(rows) % 4096
        sums = np.column_stack([np.bincount(units, second - first), np.bincount(units)])
        halves = np.random.default_rng(0).integers(2, size=(1999, len(sums)), dtype=bool) @ sums
        np.quantile(halves[:, 0] / halves[:, 1], [0.025, 0.975])
        [metrics.log_loss(table.y, each) for each in chances]

    request = json.dumps({"kind": "compare", "models": ["model@1", "model@2"], "dataset": "later"}).encode()
    return compare(fitd, lambda: fitd.send("/v1/analyses?wait=600", request), "NumPy", theirs, 2, prepare)


def save(path: Path, write: Callable[[BinaryIO], Any]) -> None:
    with open(path, "wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())


def append(rows: int) -> Result:
    """The peer keeps each part as an Arrow file of its own."""
    table, fitd = loaded(200_000, COLUMNS, 2)
    body = table.frame().head(rows).write_csv().encode()
    with scratch() as folder:
        return compare(fitd, lambda: fitd.send("/v1/datasets/table/append", body), "polars",
                       lambda: save(folder / "part", polars.read_csv(body).write_ipc), 1)


def summary(rows: int) -> Result:
    table, fitd = loaded(rows, COLUMNS, 2)
    frame = table.frame()
    return compare(fitd, lambda: fitd.send("/v1/datasets/table/summary"), "polars",
                   lambda: (frame.describe(percentiles=[0.5]), frame.select(polars.all().n_unique())), 1)


def onnx_export(rows: int) -> Result:
    table, fitd = loaded(rows, COLUMNS, 2)
    forest = RandomForestClassifier(n_jobs=-1).fit(table.x, table.y)
    return compare(fitd, lambda: fitd.send("/v1/models/model/export?format=onnx"), "skl2onnx",
                   lambda: to_onnx(forest, table.x[:1].astype(np.float32)).SerializeToString(), 2,
                   lambda: fitd.train("RandomForestClassifier", split=ALL_ROWS))


def lightgbm_import(trees: int) -> Result:
    """Both read the model and store it durably."""
    table, fitd = tables.plain(5000, COLUMNS, 2), Daemon()
    text = lightgbm.LGBMClassifier(n_estimators=trees, verbose=-1).fit(table.x, table.y).booster_.model_to_string()
    body = text.encode()
    with scratch() as folder:
        return compare(fitd, lambda: fitd.send("/v1/models/import", body), "LightGBM",
                       lambda: (lightgbm.Booster(model_str=text), save(folder / "model", lambda f: f.write(body))), 1)


def races() -> Races:
    for rows in (1000, 200_000):
        shape = f"{rows}x{COLUMNS}"
        for key in ("time", "group"):
            yield f"analysis cross-validation by {key}, {shape}", partial(keyed_folds, rows, key)
        yield f"analysis out-of-fold threshold, {shape}", partial(threshold, rows)
        yield f"analysis comparison of two models, {shape}", partial(comparison, rows)
        yield f"route drift of a dataset, {shape}", partial(drift, rows)
        yield f"route summary of all columns, {shape}", partial(summary, rows)
    for rows in (100, 20_000):
        yield f"route prediction intervals, {rows}x{COLUMNS}", partial(intervals, rows)
    for rows in (100, 200_000):
        yield f"route append, {rows}x{COLUMNS}", partial(append, rows)
    for rows in (1000, 10_000):
        yield f"route partial dependence, boosting, {rows}x{COLUMNS}", partial(dependence, rows)
        yield f"route ONNX export, forest, {rows}x{COLUMNS}", partial(onnx_export, rows)
    for trees in (100, 2000):
        yield f"route LightGBM import, {trees} trees", partial(lightgbm_import, trees)
