"""TfidfVectorizer against scikit-learn, and DateParts against pandas."""
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from reference import Reference
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

WORDS = ["the", "The", "a", "I", "parcel", "came", "late", "it's", "GOOD", "good", "bad!", "café", "naïve", "ΟΔΟΣ",
         "Привет", "x_1", "42", "3.5", "re-sent", "ﬁne", "ok,  ok", "한국어"]
ROWS, TRAINING = 46, 40

reference = Reference("text")
random = np.random.RandomState(0)
shares = 1 / np.arange(2, len(WORDS) + 2)
texts = [" ".join(random.choice(WORDS, random.randint(1, 12), p=shares / shares.sum())) for _ in range(ROWS)]
notes = pd.DataFrame({"note": texts, "y": [t.count("a") - t.count("o") for t in texts]})
later = pd.DataFrame({"note": [*notes.note[TRAINING:], "words that nobody wrote before", " ".join(WORDS)]})
notes = reference.table("notes", notes[:TRAINING])


def check_tfidf(**params: Any) -> None:
    name = f"tfidf-{len(reference.cases)}"
    step = TfidfVectorizer(**params)
    ridge = Ridge().fit(step.fit_transform(notes.note).toarray(), notes.y)
    expect: dict[str, Any] = {"fitted.n_features_in": len(step.vocabulary_)}
    if len(step.vocabulary_) < 30:
        # Stripping accents leaves scikit-learn's Korean in separate letters, which fitd joins again.
        terms = [normalize("NFC", term) for term in step.get_feature_names_out()]
        expect["fitted.steps.0.vocabulary"] = [{term: index for index, term in enumerate(terms)}]
        expect["fitted.feature_names"] = ["note_" + term for term in terms]
        expect |= {"fitted.steps.0.idf": [step.idf_]} if step.use_idf else {}
    request = {"dataset": "notes", "target": "y", "estimator": "Ridge",
               "steps": [{"step": "TfidfVectorizer", "params": params}]}
    reference.model(name, request, expect, 1e-12, "the same arithmetic")
    reference.predictions(name, later, {"predictions": ridge.predict(step.transform(later.note).toarray())}, 1e-5,
                          "a sparse system is solved by iteration")


check_tfidf()
check_tfidf(ngram_range=(1, 3), sublinear_tf=True, min_df=2)
check_tfidf(ngram_range=(2, 2), stop_words=["the", "came"], norm="l1")
check_tfidf(analyzer="char", ngram_range=(1, 3), max_df=0.6)
check_tfidf(analyzer="char_wb", ngram_range=(4, 5), lowercase=False)
check_tfidf(strip_accents="unicode", smooth_idf=False, max_df=12, min_df=0.05)
check_tfidf(strip_accents="ascii", use_idf=False, norm=None, token_pattern=r"(?u)\b\w+\b")
check_tfidf(binary=True, token_pattern=r"\S+")
check_tfidf(max_features=4)  # the fifth commonest does not tie with the fourth
check_tfidf(vocabulary=["late", "good", "never"])

PARTS = ["year", "quarter", "month", "day", "dayofyear", "weekday", "hour", "minute", "second"]
edges = ["1900-02-28T23:59:59", "1900-03-01T00:00:00", "1969-12-31T23:59:59", "2000-02-29T00:10:00",
         "2000-12-31T01:00:00", "2023-12-31T23:30:00", "2024-01-01T00:30:00", "2024-12-31T12:00:00"]
drawn = pd.to_datetime(random.randint(0, 2**31, 20), unit="s").strftime("%Y-%m-%dT%H:%M:%S")
times = reference.table("times", pd.DataFrame({"at": [time + "+05:30" for time in [*edges, *drawn]]}))
clock = pd.to_datetime(times["at"]).dt
reference.case("DateParts", "/v1/datasets/times/transform",
               {"name": "parts", "steps": [{"step": "DateParts", "params": {"parts": PARTS, "drop": True}}]},
               {"rows": len(times)}, 0, "a count")
reference.case("DateParts rows", "/v1/datasets/parts/rows?limit=100", None,
               {"columns": [f"at_{part}" for part in PARTS],
                "rows": np.column_stack([getattr(clock, part) for part in PARTS])}, 0, "whole numbers")
reference.save()
