"""Start-up, memory, latency under load and growth with size, each against a stated limit."""
import gc
import http.client
import json
import time
from functools import partial

import numpy as np

import tables
from harness import Daemon, Races, Result, duration, fastest


def with_a_thousand_models() -> Daemon:
    fitd = Daemon()
    fitd.upload(tables.make("cancer", 569, 30, 2)[1])
    for i in range(1000):
        fitd.train("GaussianNB", name=f"model{i}")
    return fitd


def start_up() -> Result:
    with with_a_thousand_models() as fitd:
        ours = float(np.median([fitd.restart() for _ in range(5)]))
    return Result(duration(ours), "limit 50 ms", 0.05 / ours, 1)


def idle_memory() -> Result:
    with with_a_thousand_models() as fitd:
        fitd.restart()
        ours = fitd.memory("VmRSS") / 1e6
    return Result(f"{ours:.1f} MB", "limit 25 MB", 25 / ours, 1)


def peak_memory(estimator: str) -> Result:
    table, file = tables.make("plain", 200_000, 100, 2)
    with Daemon() as fitd:
        fitd.upload(file)
        fitd.restart()
        fitd.train(estimator)
        ours = fitd.memory("VmHWM") / table.x.nbytes
    return Result(f"{ours:.2f} tables", "limit 2.5 tables", 2.5 / ours, 1)


def latency_while_training() -> Result:
    """Each request is timed from when it was due, so one stall counts against all that it delays."""
    table, file = tables.make("plain", 100_000, 30, 2)
    body, waits = json.dumps({"rows": table.x[:1].tolist()}), []
    endless = {"dataset": "table", "target": "y", "estimator": "RandomForestClassifier",
               "params": {"n_estimators": 5000}}
    with Daemon() as fitd:
        fitd.upload(file)
        fitd.train("LogisticRegression")
        job = json.loads(fitd.send("/v1/models", json.dumps(endless).encode()))
        gc.disable()  # with the peers imported, one full collection stalls this client for a tenth of a second
        connection, start = http.client.HTTPConnection("127.0.0.1", fitd.port), time.perf_counter()
        for due in start + np.arange(4000) / 1000:
            time.sleep(max(0, due - time.perf_counter()))
            connection.request("POST", "/v1/models/model/predict", body.encode())
            assert b"predictions" in connection.getresponse().read()
            waits.append(time.perf_counter() - due)
        gc.enable()
        assert json.loads(fitd.send(f"/v1/jobs/{job['id']}"))["status"] == "running"
    ours = float(np.quantile(waits, 0.99))
    return Result(duration(ours), "limit 5 ms", 0.005 / ours, 1)


def growth(estimator: str, rows: int) -> Result:
    """The limit allows for a logarithm, and for a table that has left the processor's caches."""
    table, times = tables.plain(10 * rows, 20, 2), []
    for count in (rows, 10 * rows):
        with Daemon() as fitd:
            fitd.upload(tables.Table(table.x[:count], table.y[:count]).file())
            times.append(fastest(lambda _: fitd.train(estimator)))
    return Result(f"{times[1] / times[0]:.1f} times as long", "limit 15 times", 15 * times[0] / times[1], 1)


def latency_races(when: str) -> Races:
    yield f"limit: p99 of 1000 predictions a second while training, run {when}", latency_while_training


def races() -> Races:
    yield "limit: ready, with 1000 models", start_up
    yield "limit: resident when idle", idle_memory
    for estimator in ("Ridge", "LogisticRegression", "SGDClassifier"):
        yield f"limit: peak memory, {estimator}", partial(peak_memory, estimator)
    for estimator, rows in {"LogisticRegression": 100_000, "RandomForestClassifier": 20_000,
                            "HistGradientBoostingClassifier": 100_000}.items():
        yield f"limit: ten times {rows} rows, {estimator}", partial(growth, estimator, rows)
