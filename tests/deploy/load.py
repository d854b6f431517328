"""One client that uploads and trains at a steady rate: load.py URL SECONDS.

Prints the number of rounds, each of which is an upload and a training job. It does not wait for the jobs, which run
at low priority, so that a busy machine slows it less.
"""

import http.client
import json
import os
import random
import sys
import time

ROUNDS_PER_SECOND = 15


def post(connection: http.client.HTTPConnection, path: str, body: str) -> None:
    connection.request("POST", path, body, {"Authorization": f"Bearer {os.environ['FITD_TOKEN']}"})
    reply = connection.getresponse()
    text = reply.read().decode()
    if reply.status >= 300:
        sys.exit(f"{path} gave {reply.status}: {text}")


def main(url: str, seconds: float) -> None:
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    rows = [f"{random.random()},{random.random()}\n" for _ in range(5000)]
    training = json.dumps({"name": "load", "dataset": "load", "target": "b", "estimator": "Ridge"})
    start, rounds = time.monotonic(), 0
    while time.monotonic() < start + seconds:
        table = "".join(random.sample(rows, random.randint(100, len(rows))))
        post(connection, "/v1/datasets?name=load", "a,b\n" + table)
        post(connection, "/v1/models", training)
        rounds += 1
        time.sleep(max(0, start + rounds / ROUNDS_PER_SECOND - time.monotonic()))
    print(rounds)


main(sys.argv[1], float(sys.argv[2]))
