"""Predictions a second. Each server has one core and wrk another; rows differ from request to request."""
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Iterator

import numpy as np
from skl2onnx import to_onnx
from sklearn.utils import all_estimators

import tables
from harness import HERE, Daemon, Races, Result, free_port, scratch

SERVER_CORE, CLIENT_CORE = (["taskset", "-c", str(core)] for core in sorted(os.sched_getaffinity(0))[:2])
TRAINING_ROWS, BATCH = 10_000, 1000
FORMS = ["1 row by name", f"{BATCH} rows", f"{BATCH} rows of CSV", f"{BATCH} rows as a binary tensor"]
WORKLOADS = {"LogisticRegression": FORMS, "RandomForestClassifier": FORMS, "DecisionTreeClassifier": FORMS[:2],
             "GaussianNB": FORMS[:2], "SVC": FORMS[:2], "HistGradientBoostingClassifier": FORMS[:2]}
TENSOR_HEAD = json.dumps({"parameters": {"binary_data_output": True}, "inputs": [
    {"name": "x", "shape": [BATCH, 30], "datatype": "FP32", "parameters": {"binary_data_size": BATCH * 30 * 4}}]})


def halves() -> tuple[tables.Table, tables.Table]:
    table, _ = tables.make("plain", 2 * TRAINING_ROWS, 30, 2)
    first, second = map(tables.Table, np.split(table.x.round(5), 2), np.split(table.y, 2))
    return first, second


@lru_cache(maxsize=1)
def onnx_model(estimator: str) -> bytes:
    training, _ = halves()
    kind, params = dict(all_estimators())[estimator], {}
    if "Hist" in estimator:  # skl2onnx cannot convert it; these are as many trees, of the same size
        kind, params = dict(all_estimators())["GradientBoostingClassifier"], {
            "max_leaf_nodes": 31, "max_depth": None, "min_samples_leaf": 20, "max_features": "sqrt"}
    fitted = kind(**params).fit(training.x, training.y)
    return to_onnx(fitted, training.x[:1].astype(np.float32), options={"zipmap": False}).SerializeToString()


def bodies(form: str) -> tuple[str, list[bytes]]:
    """The peer's route, and the requests."""
    rows = halves()[1].frame().drop("y")
    batches = list(rows.iter_slices(BATCH))
    if "CSV" in form:
        return "csv", [batch.write_csv().encode() for batch in batches]
    if "tensor" in form:
        return "tensor", [TENSOR_HEAD.encode() + batch.to_numpy().astype(np.float32).tobytes() for batch in batches]
    lists = [[row] for row in rows[:2000].to_dicts()] if "name" in form else [batch.rows() for batch in batches]
    return "json", [json.dumps({"rows": rows}).encode() for rows in lists]


def requests_per_second(url: str, files: list[Path], binary: bool) -> float:
    command = [*CLIENT_CORE, "wrk", "-t1", "-c16", "-d2s", "--timeout", "10s", "-s", HERE / "requests.lua", url, "--"]
    environment = os.environ | ({"TENSOR_HEAD": str(len(TENSOR_HEAD))} if binary else {})
    printed = subprocess.run([*command, *files], env=environment, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in printed and "Socket errors" not in printed, printed
    return float(re.findall(r"Requests/sec:\s*(\S+)", printed)[0])


@contextmanager
def peer_server(model: Path) -> Iterator[int]:
    port = free_port()
    command = [*SERVER_CORE, sys.executable, "-m", "uvicorn", "peer_server:app", "--app-dir", str(HERE),
               "--port", str(port), "--log-level", "error", "--no-access-log"]
    with subprocess.Popen(command, env=os.environ | {"PEER_MODEL": str(model)}) as process:
        try:
            while not is_listening(port):
                assert process.poll() is None, "the peer's server did not start"
                time.sleep(0.05)
            yield port
        finally:
            process.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def race(estimator: str, form: str) -> Result:
    route, requests = bodies(form)
    binary = route == "tensor"
    with scratch() as folder:
        files = [folder / str(i) for i in range(len(requests))]
        for file, body in zip(files, requests):
            file.write_bytes(body)
        (folder / "model").write_bytes(onnx_model(estimator))
        with peer_server(folder / "model") as port:
            theirs = requests_per_second(f"http://127.0.0.1:{port}/{route}", files, binary)
        with Daemon(SERVER_CORE) as fitd:
            fitd.upload(halves()[0].file())
            fitd.train(estimator, split={"test_size": 0})
            path = "v2/models/model/infer" if binary else "v1/models/model/predict"
            ours = requests_per_second(f"http://127.0.0.1:{fitd.port}/{path}", files, binary)
    goal = 3.5 if form.startswith("1 row") else 5
    return Result(f"{ours:,.0f}/s", f"ONNX Runtime {theirs:,.0f}/s", ours / theirs, goal)


def automatic_model() -> Result:
    table = tables.plain(20_000, 30, 2)
    with scratch() as folder, Daemon() as fitd:
        files = [folder / str(i) for i in range(2000)]
        for file, body in zip(files, bodies(FORMS[0])[1]):
            file.write_bytes(body)
        fitd.upload(table.file())
        fitd.train(None)
        fitd.command[:0] = SERVER_CORE
        fitd.restart()
        ours = requests_per_second(f"http://127.0.0.1:{fitd.port}/v1/models/model/predict", files, False)
    return Result(f"{ours:,.0f}/s", "5,000/s", ours / 5000, 1)


def races() -> Races:
    yield "automatic model of 20000x30, serving one row", automatic_model
    for estimator, forms in WORKLOADS.items():
        for form in forms:
            yield f"serve {estimator}, {form}", partial(race, estimator, form)
