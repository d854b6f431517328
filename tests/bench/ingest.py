"""From a file to typed columns that survive a power cut, against polars with an Arrow file and fsync.

polars reads a workbook with openpyxl."""
import gzip
import io
import os
from functools import partial
from typing import Any, Callable

import numpy as np
import polars

import tables
from harness import Daemon, Races, Result, duration, fastest, scratch


def numbers(rows: int, columns: int) -> polars.DataFrame:
    return polars.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(6))


def dated(rows: int) -> polars.DataFrame:
    seconds = np.random.default_rng(0).integers(1_500_000_000, 1_700_000_000, rows)
    return numbers(rows, 2).with_columns(moment=seconds.astype("datetime64[s]").astype(str),
                                         day=(seconds // 86400).astype("datetime64[D]").astype(str))


def levels() -> polars.DataFrame:
    return tables.categorical(1_000_000, 12, 2).frame()


def with_ids(rows: int) -> polars.DataFrame:
    ids = polars.Series(np.random.default_rng(0).integers(1 << 40, size=rows)).cast(str)
    return numbers(rows, 5).with_columns(id="customer " + ids)


def written(write: Callable[..., Any], **options: Any) -> bytes:
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


FILES: dict[str, Callable[[], bytes]] = {
    "numbers, 1000000x20": lambda: numbers(1_000_000, 20).write_csv().encode(),
    "narrow, 5000000x2": lambda: numbers(5_000_000, 2).write_csv().encode(),
    "wide, 2000x5000": lambda: numbers(2000, 5000).write_csv().encode(),
    "levels, 1000000x13": lambda: levels().write_csv().encode(),
    "all quoted, 1000000x13": lambda: levels().write_csv(quote_style="always").encode(),
    "distinct text, 1000000x6": lambda: with_ids(1_000_000).write_csv().encode(),
    "dates, 1000000x4": lambda: dated(1_000_000).write_csv().encode(),
    "gzip, 300000x20": lambda: gzip.compress(numbers(300_000, 20).write_csv().encode(), 1),
    "JSON Lines, 300000x20": lambda: numbers(300_000, 20).write_ndjson().encode(),
    "Parquet, Snappy, 1000000x20": lambda: written(numbers(1_000_000, 20).to_pandas().to_parquet),
    "Parquet, zstd, 1000000x20": lambda: written(numbers(1_000_000, 20).write_parquet),
    "Parquet, levels, 1000000x13": lambda: written(levels().to_pandas().to_parquet),
    "Parquet, distinct text, 1000000x6": lambda: written(with_ids(1_000_000).write_parquet),
    "workbook, 30000x10": lambda: written(numbers(30_000, 10).to_pandas().to_excel, index=False),
}


def read_with_polars(name: str, body: bytes) -> polars.DataFrame:
    if "Parquet" in name:
        return polars.read_parquet(body)
    if "workbook" in name:
        return polars.read_excel(io.BytesIO(body), engine="openpyxl")
    read = polars.read_ndjson if "JSON" in name else partial(polars.read_csv, try_parse_dates="dates" in name)
    return read(body, infer_schema_length=10000)


def race(name: str) -> Result:
    body = FILES[name]()
    with scratch() as folder, Daemon() as fitd:
        def with_polars(_: int) -> None:
            with open(folder / "table.arrow", "wb") as file:
                read_with_polars(name, body).write_ipc(file)
                file.flush()
                os.fsync(file.fileno())

        theirs, ours = fastest(with_polars), fastest(lambda _: fitd.upload(body))
    return Result(duration(ours), f"polars {duration(theirs)}", theirs / ours, 2)


def races() -> Races:
    for name in FILES:
        yield f"ingest {name}", partial(race, name)
