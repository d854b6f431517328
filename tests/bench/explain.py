"""Contributions against XGBoost's pred_contribs. fitd imports XGBoost's model, so the trees are the same."""
import json
from functools import partial

import numpy as np
import xgboost

import tables
from harness import Daemon, Races, Result, duration, fastest


def contributions(trees: int, depth: int, columns: int, rows: int) -> Result:
    table, _ = tables.make("plain", 20_000, columns, 2)
    settings = {"objective": "binary:logistic", "max_depth": depth, "eta": 0.05, "min_child_weight": 0.2}
    booster = xgboost.train(settings, xgboost.DMatrix(table.x, table.y), trees)
    batch = table.x[:rows].round(4)
    body = json.dumps({"rows": batch.tolist()}).encode()
    theirs = lambda _: booster.predict(xgboost.DMatrix(batch), pred_contribs=True)  # noqa: E731
    with Daemon() as fitd:
        fitd.send("/v1/models/import?name=model", bytes(booster.save_raw("json")))
        ours = lambda _: fitd.send("/v1/models/model/predict?explain=true", body)  # noqa: E731
        np.testing.assert_allclose(json.loads(ours(0))["explanations"]["contributions"], theirs(0)[:, :-1], atol=1e-3)
        our_time, their_time = fastest(ours), fastest(theirs)
    return Result(duration(our_time), f"XGBoost {duration(their_time)}", their_time / our_time, 2)


def races() -> Races:
    for trees, depth, columns, rows in [(100, 3, 30, 10_000), (100, 6, 30, 1), (100, 6, 30, 10_000),
                                        (100, 6, 200, 1000), (30, 16, 30, 1), (30, 16, 30, 200)]:
        yield f"explain {trees} trees of depth {depth}, {rows}x{columns}", partial(
            contributions, trees, depth, columns, rows)
