"""Workers behind a real NATS server, all on this machine."""
import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from typing import Iterator, Sequence

import tables
from harness import Daemon, Races, Result, duration, fastest, free_port, scratch, timed


@contextmanager
def running(command: Sequence[str]) -> Iterator[None]:
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def cluster(prefixes: Sequence[Sequence[str]]) -> Iterator[Daemon]:
    """A writer that trains nothing itself, and a worker of one thread for each command prefix."""
    port = str(free_port())
    queue = ["--queue", f"nats://127.0.0.1:{port}"]
    with ExitStack() as stack:
        nats = shutil.which("nats-server") or "/usr/sbin/nats-server"
        folder = str(stack.enter_context(scratch()))
        stack.enter_context(running([nats, "-js", "-a", "127.0.0.1", "-p", port, "-sd", folder]))
        writer = stack.enter_context(Daemon(flags=[*queue, "--workers", "0"]))
        for i, prefix in enumerate(prefixes):
            stack.enter_context(running([*prefix, writer.command[0], "work", *queue, "--workers", "1", "--name",
                                         f"w{i}", "--writer", f"http://127.0.0.1:{writer.port}"]))
        time.sleep(1.5)
        yield writer


def series(writer: Daemon, name: str) -> float:
    return float(writer.send("/metrics").decode().split(f"\n{name} ")[1].split()[0])


def two_workers() -> Result:
    times, cores = [], sorted(os.sched_getaffinity(0))
    for count in (1, 2):
        with cluster([["taskset", "-c", str(core)] for core in cores[:count]]) as writer:
            writer.upload(tables.make("plain", 8000, 20, 2)[1])
            times.append(fastest(lambda _: writer.job(
                "/v1/analyses", kind="search", estimator="RandomForestClassifier", params={"n_estimators": 50},
                grid={"min_samples_leaf": list(range(2, 14))})))
    return Result(duration(times[1]), f"one worker, {duration(times[0])}", times[0] / times[1], 1.8)


def writer_cost() -> Result:
    """All that the writer does for the jobs is counted: checking them, and storing their results too."""
    with cluster([[]] * 32) as writer:
        writer.upload(tables.make("plain", 200, 4, 2)[1])
        search = {"dataset": "table", "target": "y", "kind": "cross_validation", "estimator": "GaussianNB", "cv": 50}

        def run() -> None:
            jobs = [json.loads(writer.send("/v1/analyses", json.dumps(search).encode()))["id"] for _ in range(200)]
            for job in jobs:
                writer.send(f"/v1/jobs/{job}/result?wait=600")

        before = series(writer, "process_cpu_seconds_total")
        seconds = timed(run)
        tasks = series(writer, "fitd_tasks_finished_total")
        each = (series(writer, "process_cpu_seconds_total") - before) / tasks
    return Result(f"{duration(each)}, for {tasks:.0f} tasks in {duration(seconds)}", "limit 1 ms", 0.001 / each, 1)


def races() -> Races:
    yield "cluster: a search on two workers of a core each", two_workers
    yield "cluster: the writer's processor time for a task, with 32 workers", writer_cost
