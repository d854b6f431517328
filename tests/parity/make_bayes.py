"""The naive Bayes classifiers, as scikit-learn gives them."""
from typing import Any

import numpy as np
import pandas as pd
from sklearn import naive_bayes

from reference import Reference

EXACT = "both evaluate the same closed form"
COUNTS = ("class_count", "class_log_prior", "feature_log_prob")
ATTRIBUTES = {
    "GaussianNB": ("class_count", "class_prior", "theta", "var", "epsilon"),
    "MultinomialNB": (*COUNTS, "feature_count"),
    "BernoulliNB": (*COUNTS, "feature_count"),
    "CategoricalNB": (*COUNTS, "category_count", "n_categories")}
CASES: list[tuple[str, dict[str, Any]]] = [
    ("GaussianNB", {}), ("GaussianNB", {"priors": [0.2, 0.5, 0.3], "var_smoothing": 0.1}),
    ("MultinomialNB", {}), ("MultinomialNB", {"alpha": [1, 2, 0.5, 3, 0.1], "fit_prior": False}),
    ("BernoulliNB", {}), ("BernoulliNB", {"binarize": 1, "alpha": 0.2, "class_prior": [0.1, 0.1, 0.8]}),
    ("CategoricalNB", {}), ("CategoricalNB", {"alpha": 0.5, "min_categories": [2, 9, 4]})]


def counts_table() -> pd.DataFrame:
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 60)
    colour = np.array(["blue", "green", "red"])[(y + random.binomial(2, 0.3, 60)) % 3]
    return pd.DataFrame({"a": random.poisson(1 + y), "b": random.poisson(2 - y / 2), "colour": colour,
                         "weight": random.integers(1, 5, 60) / 2, "y": y})


def main() -> None:
    values = Reference("bayes")
    table = values.table("counts", counts_table())
    rows = table[["a", "b", "colour"]]
    for i, (name, params) in enumerate(CASES):
        numbered = rows.assign(colour=rows.colour.astype("category").cat.codes)
        x = numbered if name == "CategoricalNB" else pd.get_dummies(rows, dtype=float)
        model = getattr(naive_bayes, name)(**params).fit(x, table.y, table.weight if i % 2 else None)
        request = {"dataset": "counts", "target": "y", "features": list(rows), "estimator": name, "params": params}
        fitted = {key: getattr(model, f"{key}_") for key in ATTRIBUTES[name]}
        values.model(f"bayes{i}", request | ({"weights": "weight"} if i % 2 else {}), {"fitted": fitted}, 1e-12, EXACT)
        values.predictions(f"bayes{i}", rows[:4], {"probabilities": model.predict_proba(x[:4])}, 1e-10, EXACT)
    values.save()


main()
