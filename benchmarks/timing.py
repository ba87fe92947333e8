"""How everything is timed."""

import concurrent.futures
import multiprocessing
import pathlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

BATCH = 128
_PASSES = 3


class Speeds(NamedTuple):
    """Examples per second in training, and from raw strings in batches and one at a time."""

    train: float
    predict: float
    one_text: float


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(arguments: Sequence[str], environment: Mapping[str, str]) -> dict[str, float]:
    """A whole command's `seconds` and peak `megabytes`."""
    with tempfile.NamedTemporaryFile("r") as cost:
        # A child's own record of its peak starts at this process's; that of GNU time's does not.
        timed = ["time", "--format=%e %M", f"--output={cost.name}", *arguments]
        if subprocess.run(timed, stdout=subprocess.DEVNULL, env=environment).returncode:
            raise SystemExit(f"This failed: {' '.join(arguments)}")
        elapsed, kilobytes = map(float, cost.read().split())
    return {"seconds": elapsed, "megabytes": kilobytes / 1024}


def peak_megabytes() -> float:
    status = pathlib.Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def best_seconds(work: Callable[[], Any]) -> float:
    """The best of three passes after one to warm up."""
    work()
    return min(seconds(work) for _ in range(_PASSES))


def by_length(texts: Sequence[str]) -> list[list[str]]:
    ordered = sorted(texts, key=len)
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]


def predict_speeds(
    predict: Callable[[list[str]], Any], texts: Sequence[str]
) -> tuple[float, float]:
    """Texts per second in batches of like length, and for the short texts one at a time."""
    batches = by_length(texts)
    short = [[text[:100]] for text in texts[:300]]
    return (
        len(texts) / best_seconds(lambda: [predict(batch) for batch in batches]),
        len(short) / best_seconds(lambda: [predict(text) for text in short]),
    )


def alone[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function in a new process, so that no library's threads or memory meet another's."""
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()
