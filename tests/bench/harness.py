"""The daemon under test, timing, and the form of a result."""
import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple, Optional, Sequence

HERE = Path(__file__).parent


class Result(NamedTuple):
    ours: str
    theirs: str
    ratio: float
    goal: float


Races = Iterator[tuple[str, Callable[[], Result]]]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def timed(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fastest(work: Callable[[int], Any]) -> float:
    """The best of three runs, or more of a short one and fewer of a long one. `work` gets the run's number."""
    times: list[float] = []
    while (len(times) < 3 and sum(times) < 4) or (len(times) < 20 and sum(times) < 0.3):
        times.append(timed(lambda: work(len(times))))
    return min(times)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


class Daemon:
    """build/fitd on a loopback port, with a data folder of its own."""

    def __init__(self, prefix: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        self.folder = tempfile.TemporaryDirectory()
        binary = os.environ.get("FITD_BINARY", "build/fitd")
        self.command = [*prefix, binary, "--listen", "127.0.0.1:0", "--data", f"{self.folder.name}/data", *flags]
        self.start()

    def start(self) -> float:
        """Returns the seconds until it is ready."""
        log, began = Path(self.folder.name, "log"), time.perf_counter()
        with log.open("w") as file:
            self.process = subprocess.Popen(self.command, stderr=file)
        while not (found := re.search(r"http://127.0.0.1:(\d+) ", log.read_text())):
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.0005)
        self.port = int(found[1])
        self.connection, self.last_used = http.client.HTTPConnection("127.0.0.1", self.port), began
        self.send("/readyz")
        return time.perf_counter() - began

    def stop(self) -> None:
        self.connection.close()
        self.process.terminate()
        self.process.wait()

    def restart(self) -> float:
        self.stop()
        return self.start()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: Any) -> None:
        self.stop()
        self.folder.cleanup()

    def send(self, path: str, body: Optional[bytes] = None, **headers: str) -> bytes:
        """Keeps its connection open, as clients do, unless the daemon may have found it idle."""
        if time.perf_counter() - self.last_used > 5:
            self.connection.close()
        self.connection.request("GET" if body is None else "POST", path, body, headers)
        response = self.connection.getresponse()
        reply, self.last_used = response.read(), time.perf_counter()
        assert response.status < 300, f"{path}: {response.status} {reply[:500]!r}"
        return reply

    def upload(self, body: bytes, query: str = "") -> None:
        self.send(f"/v1/datasets?name=table&{query}", body)

    def job(self, path: str, **request: Any) -> bytes:
        return self.send(f"{path}?wait=600", json.dumps({"dataset": "table", "target": "y"} | request).encode())

    def train(self, estimator: Optional[str], **request: Any) -> bytes:
        return self.job("/v1/models", **{"name": "model", "estimator": estimator, "promote": True} | request)

    def memory(self, field: str) -> int:
        """VmRSS or VmHWM, in bytes."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split(f"{field}:")[1].split()[0])
