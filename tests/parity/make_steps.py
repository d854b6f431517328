"""Preprocessing steps, splits and column summaries, against scikit-learn and pandas."""
import zlib
from typing import Any, Optional

import numpy as np
import pandas as pd
from reference import Reference
from sklearn import preprocessing
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.pipeline import make_pipeline

EXACT = (1e-12, "the same arithmetic, summed in another order")
SEARCHED = (1e-5, "each side finds lambda by a search, on a likelihood that is flat at its top")
ROWS, SHOWN = 60, 6

reference = Reference("steps")
random = np.random.RandomState(0)
shop = pd.DataFrame({
    "id": random.permutation(1000)[:ROWS],
    "price": np.round(random.lognormal(2, 1, ROWS), 2),
    "change": np.round(random.exponential(3, ROWS) - 2, 2),
    "debt": -np.round(random.lognormal(1, 1, ROWS), 2),
    "size": np.where(np.arange(ROWS) % 7 == 2, np.nan, random.randint(1, 6, ROWS)),
    "city": random.choice(["Oslo", "Bern", "Riga", "Kyiv", "Rome"], ROWS, p=[0.4, 0.3, 0.2, 0.05, 0.05]),
    "grade": np.where(np.arange(ROWS) % 9 == 3, None, random.choice(["low", "mid", "top"], ROWS)),
})
shop["y"] = np.round(np.log(shop.price) + shop.change + (shop.city == "Oslo") + random.normal(size=ROWS), 3)
shop = reference.table("shop", shop)
NUMBERS = ["price", "change", "debt", "size"]


def make_step(name: str, params: dict[str, Any]) -> Any:
    params = {k: tuple(v) if k.endswith("range") or k == "degree" and isinstance(v, list) else v
              for k, v in params.items()}
    if name == "OneHotEncoder":
        params["sparse_output"] = False
    return (SimpleImputer if name == "SimpleImputer" else getattr(preprocessing, name))(**params)


def check_step(name: str, columns: list[str], attributes: list[str],
               accuracy: tuple[float, str] = EXACT, **params: Any) -> None:
    """As the only step of a model, whose coefficients depend on every value that the step makes."""
    label = f"{name}-{len(reference.cases)}"
    step = make_step(name, params)
    made = step.fit_transform(shop[columns])
    ridge = make_pipeline(SimpleImputer(strategy="median"), Ridge()).fit(made, shop.y)[-1]
    request = {"dataset": "shop", "target": "y", "estimator": "Ridge", "features": columns,
               "steps": [{"step": name, "params": params, "columns": columns}]}
    expect = {f"fitted.steps.0.{key}": getattr(step, key + "_") for key in attributes}
    expect |= {"fitted.feature_names": step.get_feature_names_out(), "fitted.coef": ridge.coef_,
               "fitted.intercept": ridge.intercept_}
    reference.model(label, request, expect, max(accuracy[0], 1e-8), accuracy[1] + "; then a linear solve")


def check_rows(name: str, rows: pd.DataFrame, limit: Optional[int] = None) -> None:
    expect = {"columns": rows.columns, "rows": rows.head(limit or len(rows)).to_numpy(), "total": len(rows)}
    reference.case(f"{name} rows", f"/v1/datasets/{name}/rows?limit={limit or ROWS}", None, expect, *EXACT)


def check_split(name: str, body: dict[str, Any], train: Any, test: Any) -> None:
    expect = {"train.rows": len(train), "test.rows": len(test)}
    reference.case(name, "/v1/datasets/shop/split", body | {"name": name}, expect, *EXACT)
    for side, rows in (("train", shop.iloc[train]), ("test", shop.iloc[test])):
        expect = {f"rows.{i}.0": value for i, value in enumerate(rows.id[:12])}
        reference.case(f"{name} {side}", f"/v1/datasets/{name}-{side}/rows", None, expect, *EXACT)


check_step("StandardScaler", NUMBERS, ["mean", "var", "scale", "n_samples_seen"])
check_step("StandardScaler", NUMBERS, ["scale"], with_mean=False)
check_step("MinMaxScaler", NUMBERS, ["min", "scale", "data_min", "data_max", "data_range"], feature_range=[-1, 3])
check_step("RobustScaler", NUMBERS, ["center", "scale"])
check_step("RobustScaler", NUMBERS, ["scale"], quantile_range=[10, 80], unit_variance=True)
check_step("PowerTransformer", NUMBERS, ["lambdas"], SEARCHED)
check_step("PowerTransformer", NUMBERS, ["lambdas"], SEARCHED, standardize=False)
check_step("PowerTransformer", ["price", "size"], ["lambdas"], SEARCHED, method="box-cox")
check_step("PolynomialFeatures", ["change", "debt"], ["powers", "n_output_features"], degree=3)
check_step("PolynomialFeatures", NUMBERS[:3], ["powers"], degree=[2, 3], interaction_only=True, include_bias=False)
check_step("PolynomialFeatures", ["change", "debt"], [], degree=[2, 3])
check_step("SimpleImputer", ["size", "price"], ["statistics"], add_indicator=True)
check_step("SimpleImputer", ["size"], ["statistics"], strategy="median")
check_step("SimpleImputer", ["size"], ["statistics"], strategy="most_frequent")
check_step("SimpleImputer", ["size"], ["statistics"], strategy="constant", fill_value=-3)
check_step("OneHotEncoder", ["city", "grade"], ["categories"])
check_step("OneHotEncoder", ["city", "grade"], ["drop_idx"], drop="first")
check_step("OneHotEncoder", ["city", "grade"], ["drop_idx"], drop=["Riga", "mid"])
check_step("OneHotEncoder", ["city", "grade"], ["infrequent_categories"], min_frequency=9)
check_step("OneHotEncoder", ["city", "grade"], ["infrequent_categories"], max_categories=3)
check_step("OneHotEncoder", ["city"], [], categories=[["Riga", "Oslo", "Lima"]], handle_unknown="ignore")
check_step("OrdinalEncoder", ["city", "grade"], [], encoded_missing_value=-1)
check_step("OrdinalEncoder", ["city"], ["categories"], categories=[["Rome", "Oslo", "Kyiv", "Riga", "Bern"]])
check_step("OrdinalEncoder", ["city"], ["infrequent_categories"], min_frequency=0.15)

kept = shop[(shop.price < 30) & shop.city.isin(["Oslo", "Riga"]) & shop.grade.notna()].copy()
kept["band"] = pd.cut(kept.change, [-np.inf, 0, 2, np.inf], labels=["down", "flat", "up"]).astype(str)
kept["price"] = np.log1p(kept.price)
kept["debt"] = pd.cut(kept.debt, 3, labels=["a", "b", "c"]).astype(str)
reference.case("transform", "/v1/datasets/shop/transform", {
    "name": "kept",
    "filter": [{"column": "price", "op": "<", "value": 30}, {"column": "city", "op": "in", "value": ["Oslo", "Riga"]},
               {"column": "grade", "op": "!=", "value": None}],
    "steps": [{"step": "Log1p", "columns": ["price"]},
              {"step": "Cut", "columns": ["debt"], "params": {"bins": 3, "labels": ["a", "b", "c"]}},
              {"step": "Cut", "columns": ["change"],
               "params": {"bins": [None, 0, 2, None], "labels": ["down", "flat", "up"], "into": "band"}}],
}, {"rows": len(kept)}, *EXACT)
check_rows("kept", kept, SHOWN)

everything = np.arange(ROWS)
check_split("sized", {"train_size": 0.5, "test_size": 7, "random_state": 3},
            *train_test_split(everything, train_size=0.5, test_size=7, random_state=3))
check_split("binned", {"stratify": {"column": "price", "bins": [0, 5, 15, None]}, "random_state": 1},
            *train_test_split(everything, stratify=pd.cut(shop.price, [0, 5, 15, np.inf]), random_state=1))
check_split("quartiles", {"stratify": {"column": "price", "bins": 4}},
            *train_test_split(everything, stratify=pd.qcut(shop.price, 4), random_state=0))
check_split("grouped", {"group": "city", "test_size": 0.3, "random_state": 5},
            *next(GroupShuffleSplit(test_size=0.3, random_state=5).split(shop, groups=shop.city)))
for key, ids in (("id", [np.int64(i).tobytes() for i in shop.id]), ("city", [c.encode() for c in shop.city]),
                 ("$row", [np.int64(i).tobytes() for i in everything])):
    held = np.array([zlib.crc32(i) < 0.5 * 2**32 for i in ids])
    check_split("hash-" + key.strip("$"), {"hash": key, "test_size": 0.5}, everything[~held], everything[held])

for column in ("price", "size"):
    present = shop[column].dropna()
    counts, edges = np.histogram(present, 8)
    described = dict(zip(["count", "mean", "std", "min", "q25", "median", "q75", "max"], present.describe()))
    reference.case(column, f"/v1/datasets/shop/columns/{column}?bins=8", None,
                   described | {"distinct": present.nunique(), "histogram": {"edges": edges, "counts": counts}}, *EXACT)
reference.case("city", "/v1/datasets/shop/columns/city?limit=3", None, {"distinct": 5, "value_counts": [
    {"value": value, "count": count} for value, count in shop.city.value_counts().head(3).items()]}, *EXACT)
matrix = shop.corr(numeric_only=True)
reference.case("correlations", "/v1/datasets/shop/correlations", None,
               {"columns": matrix.columns, "matrix": matrix.to_numpy()}, *EXACT)
reference.save()
