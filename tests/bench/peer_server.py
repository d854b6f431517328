"""The fastest Python serving stack we know: uvicorn with uvloop, a bare route, orjson and ONNX Runtime."""
import os

import numpy as np
import onnxruntime
import orjson
import polars
from fastapi import FastAPI, Request, Response

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(os.environ["PEER_MODEL"], options)
names = [f"x{i}" for i in range(session.get_inputs()[0].shape[1])]
outputs = ["predictions", "probabilities"]


def answer(x: np.ndarray) -> Response:
    body = orjson.dumps(dict(zip(outputs, session.run(None, {"X": x}))), option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")


async def from_json(request: Request) -> Response:
    rows = orjson.loads(await request.body())["rows"]
    if isinstance(rows[0], dict):
        rows = [[row[name] for name in names] for row in rows]
    return answer(np.array(rows, np.float32))


async def from_csv(request: Request) -> Response:
    table = polars.read_csv(await request.body(), schema=dict.fromkeys(names, polars.Float32))
    return answer(table.to_numpy(order="c"))


async def from_tensor(request: Request) -> Response:
    body, length = await request.body(), int(request.headers["inference-header-content-length"])
    x = np.frombuffer(body, np.float32, offset=length).reshape(orjson.loads(body[:length])["inputs"][0]["shape"])
    return Response(b"".join(output.tobytes() for output in session.run(None, {"X": x})))


app = FastAPI()
for path, handler in {"/json": from_json, "/csv": from_csv, "/tensor": from_tensor}.items():
    app.add_route(path, handler, methods=["POST"])
