"""The prediction log: what recording costs, and evaluation on live rows. Ids are random, the worst case for a log."""
import io
import json
import time
from functools import partial

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score, roc_curve

from harness import Daemon, Races, Result, duration, fastest, scratch, timed
from serve import SERVER_CORE, requests_per_second

FEATURES, PAIRS, PAIRS_AT_ONCE, WANTED_RATE = 30, 10_000_000, 1_000_000, 50_000


def customers(rows: int, features: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features)).round(5)
    return pl.DataFrame(x).with_columns(y=(x[:, 0] + rng.logistic(size=rows) > 0).astype(int),
                                        id="c" + pl.lit(pl.Series(rng.integers(0, 2**62, rows))).cast(pl.String))


def csv(frame: pl.DataFrame) -> bytes:
    return frame.write_csv().encode()


def deploy(fitd: Daemon, features: int) -> None:
    fitd.upload(csv(customers(10_000, features, 0).drop("id")))
    fitd.train("LogisticRegression")


def dropped(fitd: Daemon) -> int:
    return int(fitd.send("/metrics").decode().split("\nfitd_prediction_records_dropped_total ")[1].split()[0])


def overhead(batch: int) -> Result:
    """The log's thread shares the server's one core, so its work counts."""
    rows = customers(2000 if batch == 1 else 10 * batch, FEATURES, 1).drop("y")
    with scratch() as folder, Daemon(SERVER_CORE) as fitd:
        files = [folder / str(i) for i in range(len(rows) // batch)]
        for file, part in zip(files, rows.iter_slices(batch)):
            file.write_bytes(json.dumps({"rows": part.to_dicts()}).encode() if batch == 1 else csv(part))
        deploy(fitd, FEATURES)
        url = f"http://127.0.0.1:{fitd.port}/v1/models/model/predict"
        plain, recorded = (batch * requests_per_second(url + query, files, False) for query in ("", "?id=id"))
        time.sleep(1)
        assert dropped(fitd) == 0
    return Result(f"{recorded:,.0f} rows/s", f"{WANTED_RATE:,}/s; with no id, {plain:,.0f}/s", recorded / WANTED_RATE,
                  1)


def live_roc() -> Result:
    """The peer is given the pairs already joined, in memory."""
    actual, scores, reporting = [], [], 0.0
    with Daemon() as fitd:
        deploy(fitd, 2)
        for part in range(PAIRS // PAIRS_AT_ONCE):
            rows = customers(PAIRS_AT_ONCE, 2, part + 1)
            reply = fitd.send("/v1/models/model/predict?id=id", csv(rows.drop("y")), Accept="text/csv")
            scores.append(pl.read_csv(io.BytesIO(reply))["probability_1"].to_numpy())
            actual.append(rows["y"].to_numpy())
            outcomes = csv(rows.select("id", "y").sample(fraction=1, shuffle=True, seed=0))
            reporting += timed(partial(fitd.send, "/v1/models/model/outcomes?id=id", outcomes))
        one = fastest(lambda _: fitd.send("/v1/models/model/outcomes?id=id", csv(rows.select("id", "y")[:1])))
        ours = fastest(lambda _: fitd.send("/v1/models/model/roc?on=live"))
        live = json.loads(fitd.send("/v1/models/model/roc?on=live"))
    y, score = np.concatenate(actual), np.concatenate(scores)
    theirs = timed(lambda: roc_curve(y, score))
    assert live["rows"] == PAIRS and abs(live["auc"] - roc_auc_score(y, score)) < 1e-9
    reports = f"outcomes at {PAIRS / reporting:,.0f}/s, or one in {duration(one)}"
    return Result(f"{duration(ours)} ({reports})", f"scikit-learn {duration(theirs)}", theirs / ours, 1)


def races() -> Races:
    yield "record predictions, 1 row by name", partial(overhead, 1)
    yield "record predictions, 1000 rows of CSV", partial(overhead, 1000)
    yield "live ROC of ten million pairs", live_roc
