"""Regression tables, mediation and moderation, from statsmodels."""
from typing import Any

import numpy as np
import pandas as pd
import statsmodels
import statsmodels.formula.api as smf
from reference import Reference
from scipy import stats

EXACT = (1e-9, "both solve a small, well-conditioned system directly")
ref = Reference("inference")


def make_survey() -> pd.DataFrame:
    random, n = np.random.default_rng(3), 90
    data = pd.DataFrame({"dose": random.normal(size=n), "age": random.normal(40, 9, n),
                         "site": random.choice(list("abc"), n), "treated": random.choice(["no", "yes"], n)})
    data["mood"] = 0.6 * data.dose + (data.treated == "yes") + random.normal(size=n)
    data["health"] = 0.7 * data.mood + 0.03 * data.dose * data.age + (data.site == "b") + random.normal(size=n)
    data["cured"] = np.where(data.health + random.logistic(size=n) > 1, "yes", "no")
    data["ward"] = np.where((data.cured == "yes") & (np.arange(n) < 12), "private", "public")
    data.loc[[4, 17, 60], "age"] = np.nan
    return data.round(3)


def term(fit: Any, name: str) -> dict[str, float]:
    low, high = fit.conf_int().loc[name]
    return {"coef": fit.params[name], "std_error": fit.bse[name], "statistic": fit.tvalues[name],
            "p_value": fit.pvalues[name], "ci_low": low, "ci_high": high}


def terms(fit: Any, names: dict[str, str]) -> list[dict[str, Any]]:
    return [{"name": ours} | term(fit, theirs) for ours, theirs in ({"intercept": "Intercept"} | names).items()]


def overall(fit: Any) -> dict[str, float]:
    return {"n": fit.nobs, "aic": fit.aic, "bic": fit.bic, "log_likelihood": fit.llf, "df_residual": fit.df_resid}


def slope(fit: Any, weights: dict[str, float]) -> dict[str, float]:
    test = fit.t_test(pd.Series(weights).reindex(fit.params.index, fill_value=0).to_numpy())
    return {"coef": test.effect.item(), "std_error": test.sd.item(), "p_value": test.pvalue.item()}


def case(name: str, kind: str, request: dict[str, Any], expect: Any, accuracy: tuple[float, str] = EXACT) -> None:
    ref.case(name, "/v1/analyses?wait=60", {"kind": kind, "dataset": "survey"} | request, {"result": expect}, *accuracy)


def regressions() -> None:
    for coding, coded, mark, levels, reference in [("dummy", "C(site, Treatment('a'))", "T", "bc", {"site": "a"}),
                                                   ("effect", "C(site, Sum)", "S", "ab", None)]:
        names = {"age": "age"} | {f"site_{level}": f"{coded}[{mark}.{level}]" for level in levels} | {"mood": "mood"}
        request = {"features": ["age", "site", "mood"], "coding": coding, "reference": reference}
        fit = smf.ols(f"health ~ age + {coded} + mood", data).fit()
        case(f"least squares, {coding}", "regression", request | {"target": "health"},
             overall(fit) | {"terms": terms(fit, names), "r2": fit.rsquared, "adj_r2": fit.rsquared_adj,
                             "f": fit.fvalue, "f_p_value": fit.f_pvalue, "rows_left_out": 3})
        fit = smf.logit(f"won ~ age + {coded} + mood", data).fit(disp=0, tol=1e-13)
        case(f"logit, {coding}", "regression", request | {"target": "cured", "family": "binomial"},
             overall(fit) | {"terms": terms(fit, names), "terms.4.odds_ratio": np.exp(fit.params["mood"]),
                             "pseudo_r2": fit.prsquared, "likelihood_ratio_p_value": fit.llr_pvalue},
             (1e-8, "both stop within a Newton step of the optimum"))
    fit = smf.logit("won ~ mood", data[data.ward == "public"]).fit(disp=0, tol=1e-13)
    case("quasi-complete separation", "regression", {"target": "cured", "features": ["ward", "mood"]},
         {"terms": [term(fit, "Intercept"), {"name": "ward_private", "coef": None}, term(fit, "mood")],
          "log_likelihood": fit.llf, "separated_rows": (data.ward == "private").sum(), "warnings.0.code": "separation"},
         (1e-8, "the limit is the fit to the rows that are not separated"))


def mediations() -> None:
    for x, theirs in [("dose", "dose"), ("treated", "treated[T.yes]")]:
        first, total, full = (smf.ols(f"{left} + {x} + age + site", data).fit()
                              for left in ("mood ~ 1", "health ~ 1", "health ~ mood"))
        a, b = first.params[theirs], full.params["mood"]
        z = a * b / np.hypot(b * first.bse[theirs], a * full.bse["mood"])
        case(f"mediation of {x}", "mediation",
             {"x": x, "mediator": "mood", "y": "health", "covariates": ["age", "site"], "n_resamples": 0},
             {"a": term(first, theirs), "b": term(full, "mood"), "c": term(total, theirs),
              "c_prime": term(full, theirs), "indirect": a * b,
              "sobel": {"z": z, "p_value": 2 * stats.norm.sf(abs(z))}})

    def indirect(rows: np.ndarray) -> float:
        dose, mood, health, age = data.dropna()[["dose", "mood", "health", "age"]].to_numpy()[rows].T
        x = np.column_stack([np.ones(len(rows)), age, dose, mood])
        return np.linalg.lstsq(x[:, :3], mood)[0][2] * np.linalg.lstsq(x, health)[0][3]

    draws = [indirect(rows) for rows in np.random.default_rng(0).integers(87, size=(20000, 87))]
    case("bootstrap", "mediation",
         {"x": "dose", "mediator": "mood", "y": "health", "covariates": ["age"], "n_resamples": 20000},
         {"bootstrap": dict(zip(["ci_low", "ci_high"], np.quantile(draws, [0.025, 0.975])))},
         (0.012, "the resamples differ; this is about four standard errors"))


def moderations() -> None:
    fit, plain = (smf.ols(f"health ~ dose {join} age + mood", data).fit() for join in "*+")
    probes = data.age.mean() + data.age.std() * np.array([-1, 0, 1])
    case("numeric moderator", "moderation", {"x": "dose", "moderator": "age", "y": "health", "covariates": ["mood"]},
         {"terms": terms(fit, {name: name for name in ["dose", "age", "mood", "dose:age"]}),
          "interaction": term(fit, "dose:age"), "r2_change": fit.rsquared - plain.rsquared,
          "simple_slopes": [{"at": age} | slope(fit, {"dose": 1, "dose:age": age}) for age in probes]})
    fit, plain = (smf.ols(f"health ~ dose {join} site", data).fit() for join in "*+")
    f, p_value, _ = fit.compare_f_test(plain)
    for coding in ("dummy", "effect"):
        case(f"category moderator, {coding}", "moderation",
             {"x": "dose", "moderator": "site", "y": "health", "coding": coding},
             {"interaction": {"statistic": f, "p_value": p_value}, "r2_change": fit.rsquared - plain.rsquared,
              "simple_slopes": [{"at": site} | slope(fit, {"dose": 1, f"dose:site[T.{site}]": 1}) for site in "abc"]})


data = ref.table("survey", make_survey()).assign(won=lambda frame: (frame.cured == "yes").astype(int))
regressions()
mediations()
moderations()
ref.save(f"statsmodels {statsmodels.__version__}")
