"""What counting live rows for drift costs. A model of release 0.1.0 is not counted, so it is served beside its twin."""
import json
import statistics
import tarfile
from functools import partial

import polars as pl

from harness import HERE, Daemon, Races, Result, scratch
from serve import BATCH, SERVER_CORE, requests_per_second

FIXTURES = HERE.parent / "fixtures"
LIMIT, ROUNDS = 0.1, 5


def counting_cost(rows: int) -> Result:
    requests = map(json.loads, (FIXTURES / "models.jsonl").read_text().splitlines())
    request = next(request for request in requests if request["name"] == "logistic")
    table = pl.read_csv(FIXTURES / "shop.csv").select(request["features"]).drop_nulls()
    with Daemon(SERVER_CORE) as fitd, scratch() as folder, tarfile.open(FIXTURES / "0.1.0.tar.xz") as release:
        exported = release.extractfile("models/logistic.fitd")
        assert exported
        fitd.send("/v1/models/import?name=uncounted", exported.read())
        fitd.upload((FIXTURES / "shop.csv").read_bytes())
        fitd.train(**request | {"name": "counted", "dataset": "table"})
        files = [folder / str(seed) for seed in range(50)]
        for seed, file in enumerate(files):
            file.write_text(json.dumps({"rows": table.sample(rows, with_replacement=True, seed=seed).rows()}))
        rates = [[requests_per_second(f"http://127.0.0.1:{fitd.port}/v1/models/{name}/predict", files, False)
                  for name in ("counted", "uncounted")] for _ in range(ROUNDS)]
    share = statistics.median(counted / uncounted for counted, uncounted in rates)
    return Result(f"{share:.1%} of the uncounted rate", f"limit {1 - LIMIT:.0%}", share / (1 - LIMIT), 1)


def races() -> Races:
    for rows in (1, BATCH):
        yield f"limit: serving with drift counts, {rows} a request", partial(counting_cost, rows)
