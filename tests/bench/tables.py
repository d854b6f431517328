"""The tables that are raced on. Each is seeded; its features are x0, x1... and its target is y."""
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, Callable

import numpy as np
import pandas as pd
import polars
from scipy import sparse
from sklearn import datasets


@dataclass
class Table:
    x: Any  # an array, or a sparse matrix
    y: Any
    categories: int = 0  # this many leading columns hold level numbers

    def frame(self) -> polars.DataFrame:
        columns = polars.DataFrame({f"x{j}": self.x[:, j] for j in range(self.x.shape[1])} | {"y": self.y})
        coded = [f"x{j}" for j in range(self.categories)]
        return columns.with_columns(polars.format("L{}", polars.col(name).cast(int)).alias(name) for name in coded)

    def file(self) -> bytes:
        """CSV, or libsvm text for a sparse table."""
        out = BytesIO()
        if sparse.issparse(self.x):
            datasets.dump_svmlight_file(self.x, self.y, out)
        else:
            self.frame().write_csv(out)
        return out.getvalue()


def plain(rows: int, columns: int, classes: int) -> Table:
    """No classes make y a quantity."""
    if not classes:
        return Table(*datasets.make_regression(rows, columns, n_informative=columns // 2, noise=30, random_state=0))
    return Table(*datasets.make_classification(
        rows, columns, n_informative=min(columns // 2, 50), n_classes=classes, flip_y=0.03, random_state=0))


def with_target(x: Any, signal: Any, classes: int, categories: int = 0) -> Table:
    y = signal / signal.std() + np.random.default_rng(1).normal(0, 0.4, len(signal))
    return Table(x, np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y, categories)


def skewed(rows: int, columns: int, classes: int) -> Table:
    table = plain(rows, columns, classes)
    table.x = np.exp(table.x / table.x.std(axis=0)) * np.logspace(0, 3, columns)
    return table


def discrete(rows: int, columns: int, classes: int) -> Table:
    random = np.random.default_rng(0)
    x = random.poisson(random.uniform(0.2, 4, columns), (rows, columns)).astype(float)
    return with_target(x, x @ random.normal(size=columns) + x[:, 0] * x[:, 1], classes)


def correlated(rows: int, columns: int, classes: int) -> Table:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 5)) @ random.normal(size=(5, columns)) + random.normal(0, 0.2, (rows, columns))
    return with_target(x, x @ random.normal(size=columns), classes)


def mixed(rows: int, columns: int, classes: int) -> Table:
    """Correlated columns, of which a third are skewed and a third are small counts."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 40)) @ random.normal(0, 0.14, (40, columns)) + random.normal(0, 0.5, (rows, columns))
    x[:, 1::3] = np.exp(x[:, 1::3])
    x[:, 2::3] = np.clip(x[:, 2::3].round() + 1, 0, 4)
    return with_target(x, x @ (random.normal(size=columns) / x.std(axis=0)), classes)


def categorical(rows: int, columns: int, classes: int) -> Table:
    random = np.random.default_rng(0)
    sizes = np.geomspace(2, 200, columns - 2).astype(int)
    levels = [(size * random.random(rows) ** 2).astype(int) for size in sizes]
    numbers = random.normal(size=(2, rows))
    signal = sum(random.normal(size=size)[column] for size, column in zip(sizes, levels)) + numbers.sum(axis=0)
    return with_target(np.column_stack([*levels, *numbers]), signal, classes, len(sizes))


def words(rows: int, columns: int, classes: int) -> Table:
    """Counts of about 50 words a row, some far commoner than others."""
    random = np.random.default_rng(0)
    picked = (columns * random.random(rows * 50) ** 3).astype(np.int32)
    x = sparse.csr_matrix((np.ones(len(picked)), (np.repeat(np.arange(rows, dtype=np.int32), 50), picked)))
    return with_target(x, x @ random.normal(size=x.shape[1]), classes)


def amounts(rows: int, columns: int, classes: int) -> Table:
    """A positive target whose logarithm is linear in the features, with gamma noise."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    return Table(x, random.gamma(8, np.exp(x @ random.normal(0, 0.7 / columns**0.5, columns)) / 8))


def sentences(rows: int, columns: int, classes: int) -> Table:
    """One column of text, made from `words`."""
    counts = words(rows, columns, classes)
    texts = [" ".join(f"word{index}" for index in row) for row in np.split(counts.x.indices, counts.x.indptr[1:-1])]
    return Table(np.array(texts)[:, None], counts.y)


def from_file(path: str, target: str) -> Table:
    """Gaps are filled and levels numbered, so that every peer can take it."""
    x = pd.read_csv(Path(path))
    y = x.pop(target)
    text, numbers = x.select_dtypes(exclude="number"), x.select_dtypes("number")
    columns = [pd.factorize(text[name], use_na_sentinel=False)[0] for name in text]
    x = np.column_stack([*columns, numbers.fillna(numbers.median())])
    return Table(x, y.to_numpy(float) if y.nunique() > 20 else pd.factorize(y)[0], len(columns))


MAKERS: dict[str, Callable[[int, int, int], Table]] = {
    "plain": plain, "skewed": skewed, "discrete": discrete, "correlated": correlated, "categorical": categorical,
    "mixed": mixed, "sparse": words, "amounts": amounts, "text": sentences,
    "cancer": lambda *_: Table(*datasets.load_breast_cancer(return_X_y=True)),
    "digits": lambda *_: Table(*datasets.load_digits(return_X_y=True)),
    "diabetes": lambda *_: Table(*datasets.load_diabetes(return_X_y=True)),
}


@lru_cache(maxsize=1)
def make(kind: str, rows: int, columns: int, classes: int) -> tuple[Table, bytes]:
    table = MAKERS[kind](rows, columns, classes)
    return table, table.file()
