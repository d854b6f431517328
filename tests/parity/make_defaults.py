"""Each estimator's and step's get_params(), as Python's json module writes it: with 1.0 and a bare NaN.

Run it from the repository's root, with scikit-learn 1.9. tests/contract/defaults_test.c sends each to fitd.
"""
import inspect
import json
import re
from pathlib import Path

from sklearn.utils import all_estimators

REGISTRY = Path("core/estimators/registry.def").read_text() + Path("core/steps/registry.def").read_text()
NAMES = {name.replace("_", "") for name in re.findall(r"^[A-Z]+\((\w+)\)", REGISTRY, re.MULTILINE)}


def defaults_of(kind: type) -> dict[str, object]:
    """An ensemble has no default for its members, where fitd's is null."""
    needs_members = "estimators" in inspect.signature(kind).parameters
    return (kind(None) if needs_members else kind()).get_params(deep=False)


# The only defaults that JSON cannot hold are NumPy types and score functions, which are written by name.
lines = [f'"{name}": {json.dumps(defaults_of(kind), default=lambda value: value.__name__)}'
         for name, kind in all_estimators() if name.lower() in NAMES]
Path("tests/parity/get_params.txt").write_text("{\n" + ",\n".join(lines) + "\n}\n")
