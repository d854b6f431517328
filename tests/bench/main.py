"""fitd against its fastest peers. Each fitd time is what a client waits over HTTP, durable commit included."""
import argparse
import re
import statistics
import sys

import cluster
import drift
import explain
import features
import footprint
import imported
import ingest
import outcomes
import routes
import serve
import train
from harness import Result

# A row belongs to the first family whose pattern is found in its name.
FAMILIES = {
    "Training: steps": r"^steps|^train \w+\+",
    "Training: boosting": "^train (Hist|Ada)",
    "Training: trees and forests": "^train (Decision|Random|Extra|Bagging)",
    "Training: kernels, neighbours and networks": "^train (SV|KNeighbors|MLP)",
    "Training: voting, stacking and calibration": "^train (Voting|Stacking|Calibrated)",
    "Training: naive Bayes": r"^train \w+NB",
    "Training: linear models": "^train",
    "The automatic model": "^automatic",
    "Serving one row": "^serve .* 1 row",
    "Serving batches": "^serve|^imported",
    "Ingest": "^ingest",
    "Explanations": "^explain",
    "Analyses and other routes": "^(route|analysis|search|live)",
    "Limits, recording and workers": "",
}


def print_summary(results: dict[str, Result]) -> None:
    families: dict[str, list[Result]] = {family: [] for family in FAMILIES}
    for name, result in results.items():
        families[next(f for f, pattern in FAMILIES.items() if re.search(pattern, name))].append(result)
    families["All training"] = [r for family, rows in families.items() if family.startswith("Training") for r in rows]
    print("\n| Family | Rows | At their goal | Median | Worst |\n|---|---|---|---|---|")
    for family, rows in families.items():
        if ratios := [row.ratio for row in rows]:
            print(f"| {family} | {len(rows)} | {sum(row.ratio >= row.goal for row in rows)} "
                  f"| {statistics.median(ratios):.1f}x | {min(ratios):.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run the rows whose names hold all of these")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    parser.add_argument("--table", action="append", default=[], metavar="FILE:TARGET", help="train on your own CSV")
    arguments = parser.parse_args()
    races = [footprint.latency_races("first"), train.races(arguments.table), serve.races(), ingest.races(),
             footprint.latency_races("after ingest"), routes.races(), features.races(), imported.races(),
             explain.races(), outcomes.races(), drift.races(), footprint.races(), cluster.races()]
    chosen = [(name, run) for race in races for name, run in race if all(word in name for word in arguments.words)]
    if arguments.list or not chosen:
        print("\n".join(name for name, _ in chosen) or "No row matches.")
        sys.exit(not chosen)
    print("| Work | fitd | Against | Ratio | Goal |\n|---|---|---|---|---|")
    results = {}
    for name, run in chosen:
        results[name] = result = run()
        ratio = f"{result.ratio:.1f}x" if result.ratio >= result.goal else f"**{result.ratio:.2f}x**"
        print(f"| {name} | {result.ours} | {result.theirs} | {ratio} | {result.goal}x |", flush=True)
    print_summary(results)
    sys.exit(any(result.ratio < result.goal for result in results.values()))


main()
