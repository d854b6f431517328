"""fitd against its fastest peers. Each fitd time is what a client waits over HTTP, durable commit included."""
import argparse
import statistics
import sys

import drift
import explain
import cluster
import footprint
import imported
import ingest
import outcomes
import routes
import serve
import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run the rows whose names hold all of these")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    parser.add_argument("--table", action="append", default=[], metavar="FILE:TARGET", help="train on your own CSV")
    arguments = parser.parse_args()
    races = [footprint.latency_races(), train.races(arguments.table), serve.races(), ingest.races(), routes.races(),
             imported.races(), explain.races(), outcomes.races(), drift.races(), footprint.races(), cluster.races()]
    chosen = [(name, run) for race in races for name, run in race if all(word in name for word in arguments.words)]
    if arguments.list or not chosen:
        print("\n".join(name for name, _ in chosen) or "No row matches.")
        sys.exit(not chosen)
    print("| Work | fitd | Against | Ratio | Goal |\n|---|---|---|---|---|")
    margins = []
    for name, run in chosen:
        result = run()
        ratio = f"{result.ratio:.1f}x" if result.ratio >= result.goal else f"**{result.ratio:.2f}x**"
        print(f"| {name} | {result.ours} | {result.theirs} | {ratio} | {result.goal}x |", flush=True)
        margins.append(result.ratio / result.goal)
    at_goal = sum(margin >= 1 for margin in margins)
    print(f"\n{at_goal} of {len(margins)} rows at their goal; the median is {statistics.median(margins):.1f} times it.")
    sys.exit(at_goal < len(margins))


main()
