"""What the make_*.py scripts share. Each writes one file of values/, which parity_test.c replays.

Run one from the repository's root, with scikit-learn 1.9 and pandas: python tests/parity/make_NAME.py
"""
import json
from pathlib import Path
from typing import Any, Optional

import numpy as np
import pandas as pd
import sklearn

HERE = Path("tests/parity")
SAMPLES = Path("core/data/samples")


def plain(value: Any) -> Any:
    """NumPy values as JSON ones, with null for NaN."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, np.ndarray, pd.Series, pd.Index)):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value


class Reference:
    """Requests, each with the part of its reply that the reference library fixes."""

    def __init__(self, name: str) -> None:
        self.path = HERE / "values" / f"{name}.json"
        self.tables: dict[str, str] = {}
        self.cases: list[dict[str, Any]] = []

    def table(self, name: str, made: Optional[pd.DataFrame] = None) -> pd.DataFrame:
        """A sample or a table of tables/, uploaded as `name`. `made` is first saved there."""
        path = SAMPLES / f"{name}.csv"
        if not path.exists():
            path = HERE / "tables" / f"{name}.csv"
        if made is not None:
            made.to_csv(path, index=False)
        self.tables[f"name={name}"] = str(path)
        return pd.read_csv(path, float_precision="round_trip")

    def case(self, name: str, path: str, body: Any, expect: Any, tolerance: float, why: str) -> None:
        """A POST, or a GET if `body` is None. Keys of `expect` may be paths, such as "fitted.coef".

        The tolerance is absolute below 1 and relative above; `why` is the reason for its size.
        """
        request = {"name": name, "path": path} | ({} if body is None else {"body": body})
        self.cases.append(plain(request | {"expect": expect, "tolerance": tolerance, "why": why}))

    def model(self, name: str, request: dict[str, Any], expect: Any, tolerance: float, why: str) -> None:
        """Trains a model called `name`, by default on every row, and checks its document."""
        body = {"name": name, "split": {"test_size": 0}} | request
        self.case(name, "/v1/models?wait=240", body, {"result": expect}, tolerance, why)

    def predictions(self, name: str, rows: pd.DataFrame, expect: Any, tolerance: float, why: str) -> None:
        body = {"rows": rows.to_dict("records")}
        self.case(f"{name} predictions", f"/v1/models/{name}/predict", body, expect, tolerance, why)

    def save(self, made_with: str = f"scikit-learn {sklearn.__version__}") -> None:
        head = json.dumps({"made_with": made_with, "tables": self.tables})[:-1]
        cases = ",\n".join(json.dumps(case, separators=(",", ":")) for case in self.cases)
        self.path.write_text(f'{head}, "cases": [\n{cases}\n]}}\n')
