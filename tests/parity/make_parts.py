"""Neighbours, generalised linear models, the other tree criteria, and the steps that rank, rotate and select."""
from typing import Any

import numpy as np
import pandas as pd
from reference import Reference
from sklearn import decomposition, feature_selection, linear_model, neighbors, preprocessing, tree
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

ROWS, TRAINING, FEATURES = 126, 120, list("abcde")
ROUNDING = (1e-9, "the same arithmetic, in another order")
SOLVED = (1e-5, "each side stops within a tolerance of the optimum")

reference = Reference("parts")
random = np.random.RandomState(0)
x = np.round(random.lognormal(0, 0.5, (ROWS, 5)) * [1, 2, 1, 3, 1], 3)
x[:, 4] = random.poisson(1.5, ROWS)
mean = np.exp(0.6 * x[:, 0] - 0.3 * x[:, 1] + 0.2 * x[:, 4] + 0.5)
claims = pd.DataFrame(x, columns=FEATURES).assign(
    count=random.poisson(mean), amount=np.round(random.gamma(3, mean / 3), 4),
    w=np.round(random.uniform(0.2, 3, ROWS), 3),
    kind=np.digitize(mean * random.lognormal(0, 0.3, ROWS), [1.8, 3]))
later = claims[TRAINING:][FEATURES]
claims = reference.table("claims", claims[:TRAINING])


def check_model(model: Any, target: str, accuracy: tuple[float, str], attributes: str = "", weighted: bool = False,
                **params: Any) -> None:
    name = f"{type(model).__name__}-{len(reference.cases)}"
    model.set_params(**params).fit(claims[FEATURES], claims[target],
                                   **({"sample_weight": claims.w} if weighted else {}))
    request = {"dataset": "claims", "target": target, "features": FEATURES, "estimator": type(model).__name__,
               "params": params, "weights": "w" if weighted else None}
    reference.model(name, request, {f"fitted.{key}": getattr(model, key + "_") for key in attributes.split()},
                    *accuracy)
    expect = ({"probabilities": model.predict_proba(later)} if target == "kind"
              else {"predictions": model.predict(later)})
    reference.predictions(name, later, expect, *accuracy)


def check_step(step: Any, target: str, attributes: str, dataset: str = "claims", **params: Any) -> None:
    """Before a ridge regression, or a logistic one for classes."""
    data, name = claims if dataset == "claims" else claims[:4], f"{type(step).__name__}-{len(reference.cases)}"
    function = {"score_func": getattr(feature_selection, params["score_func"])} if "score_func" in params else {}
    last = linear_model.LogisticRegression(**TIGHT) if target == "kind" else linear_model.Ridge()
    model = make_pipeline(step.set_params(**params | function), last).fit(data[FEATURES], data[target])
    request = {"dataset": dataset, "target": target, "features": FEATURES, "estimator": type(last).__name__,
               "steps": [{"step": type(step).__name__, "params": params}]}
    expect = {f"fitted.steps.0.{key}": getattr(step, key + "_") for key in attributes.split()}
    expect |= {"fitted.steps.0.quantiles": step.quantiles_.T} if params.get("n_quantiles", 99) < 20 else {}
    reference.model(name, request, expect | {"fitted.feature_names": step.get_feature_names_out()}, *ROUNDING)
    reference.predictions(name, later, {"predictions": model.predict(later)}, 1e-7, "a linear solve follows")


TIGHT: dict[str, Any] = {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 1000}
for options in ({}, {"weights": "distance", "p": 1}, {"metric": "cosine", "weights": "distance", "n_neighbors": 9},
                {"metric": "chebyshev", "n_neighbors": 1}, {"p": 3.5, "weights": "distance", "n_neighbors": 40}):
    check_model(neighbors.KNeighborsRegressor(), "amount", ROUNDING, "effective_metric n_samples_fit", **options)
check_model(neighbors.KNeighborsClassifier(), "kind", ROUNDING)
check_model(neighbors.KNeighborsClassifier(), "kind", ROUNDING, n_neighbors=12, metric="manhattan")

LINEAR = (SOLVED, "coef intercept")
check_model(linear_model.PoissonRegressor(**TIGHT), "count", *LINEAR)
check_model(linear_model.PoissonRegressor(**TIGHT), "count", *LINEAR, weighted=True, alpha=0, fit_intercept=False)
check_model(linear_model.GammaRegressor(**TIGHT), "amount", *LINEAR, weighted=True, alpha=0.1)
check_model(linear_model.TweedieRegressor(**TIGHT), "amount", *LINEAR, weighted=True)
check_model(linear_model.TweedieRegressor(**TIGHT), "count", *LINEAR, power=1.5, alpha=0.01)
check_model(linear_model.TweedieRegressor(tol=1e-12, max_iter=9999), "amount", *LINEAR, power=3, alpha=0.01)
check_model(linear_model.TweedieRegressor(tol=1e-12, max_iter=9999), "amount", *LINEAR, link="log", alpha=0.1)

for criterion, target in (("absolute_error", "amount"), ("poisson", "count")):
    for weighted, limits in ((False, {"max_depth": 1}), (True, {"max_depth": 3, "min_samples_leaf": 9}),
                             (True, {"min_samples_leaf": 9, "ccp_alpha": 0.03})):
        check_model(tree.DecisionTreeRegressor(random_state=0), target, ROUNDING, "feature_importances", weighted,
                    criterion=criterion, **limits)

check_step(preprocessing.QuantileTransformer(), "amount", "", n_quantiles=12)
check_step(preprocessing.QuantileTransformer(), "amount", "", n_quantiles=50, output_distribution="normal")
check_step(preprocessing.QuantileTransformer(), "amount", "")
ROTATION = "n_components components mean explained_variance explained_variance_ratio singular_values noise_variance"
check_step(decomposition.PCA(), "amount", ROTATION)
check_step(decomposition.PCA(), "amount", ROTATION, n_components=0.9, whiten=True)
reference.table("four_claims", claims[:4])
check_step(decomposition.PCA(), "amount", ROTATION, "four_claims", n_components=2)
for function, target in (("f_classif", "kind"), ("chi2", "kind"), ("f_regression", "amount")):
    check_step(feature_selection.SelectKBest(), target, "scores pvalues", score_func=function, k=2)

notes = reference.table("notes")
terms = TfidfVectorizer().fit(notes.note)
best = feature_selection.SelectKBest(feature_selection.f_regression, k=5)
ridge = make_pipeline(best, linear_model.Ridge()).fit(terms.transform(notes.note).toarray(), notes.y)[-1]
reference.model("best-terms", {"dataset": "notes", "target": "y", "estimator": "Ridge",
                               "steps": [{"step": "TfidfVectorizer"}, {"step": "SelectKBest", "params": {"k": 5}}]},
                {"fitted.steps.1.scores": [best.scores_], "fitted.coef": ridge.coef_,
                 "fitted.feature_names": ["note_" + t
                                          for t in best.get_feature_names_out(terms.get_feature_names_out())]},
                *SOLVED)
reference.save()
