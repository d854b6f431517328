"""An XGBoost model in its own process, on every core, against the same file behind fitd's HTTP."""
import json
from functools import lru_cache

import numpy as np
import xgboost

import tables
from harness import Daemon, Races, Result, duration, fastest

TRAINING_ROWS, PREDICTED_ROWS = 20_000, 100_000


@lru_cache(maxsize=1)
def trained() -> tuple[xgboost.Booster, np.ndarray]:
    table, _ = tables.make("plain", TRAINING_ROWS, 30, 2)
    return xgboost.XGBClassifier(n_estimators=300, max_depth=7).fit(table.x, table.y).get_booster(), table.x


def against(theirs: float, path: str, body: bytes, **headers: str) -> Result:
    with Daemon() as fitd:
        fitd.send("/v1/models/import?name=m", bytes(trained()[0].save_raw("json")))
        ours = fastest(lambda _: fitd.send(path, body, **headers))
    return Result(duration(ours), f"XGBoost {duration(theirs)}", theirs / ours, 2)


def predict() -> Result:
    booster, x = trained()
    rows = np.tile(x, (PREDICTED_ROWS // TRAINING_ROWS, 1)).astype(np.float32)
    head = json.dumps({
        "inputs": [{"name": "input", "datatype": "FP32", "shape": rows.shape,
                    "parameters": {"binary_data_size": rows.nbytes}}],
        "outputs": [{"name": "predict_proba", "parameters": {"binary_data": True}}]}).encode()
    return against(fastest(lambda _: booster.inplace_predict(rows)), "/v2/models/m/infer", head + rows.tobytes(),
                   **{"Inference-Header-Content-Length": str(len(head))})


def races() -> Races:
    yield f"imported XGBoost model, predict {PREDICTED_ROWS:,} rows", predict
