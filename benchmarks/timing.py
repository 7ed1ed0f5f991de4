"""What the timing benchmarks share. It imports nothing of ae2_ros, so any release can use it."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parents[1]


class Finished(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: str


def median_ms(call: Callable[[int], object], device: str, seconds: float = 1.0) -> float:
    """Call with 0, 1, 2... for `seconds`, and at least three times after the first.

    For the CPU it counts CPU time, which other programs disturb far less than the clock's.
    """
    clock = time.process_time if device == "cpu" else time.perf_counter
    call(0)
    times: list[float] = []
    while sum(times) < seconds or len(times) < 3:
        started = clock()
        call(len(times) + 1)
        times.append(clock() - started)
    return 1000 * statistics.median(times)


def python(checkout: Path, *words: object, **variables: str) -> Finished:
    """Run Python on the ae2_ros that lies in `checkout`."""
    if not (checkout / "ae2_ros" / "cli.py").is_file():
        sys.exit(f"{checkout} is not a checkout of ae2_ros.")
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())} | variables
    command = [sys.executable, *map(str, words)]
    started, used = time.perf_counter(), _children_cpu()
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Finished(time.perf_counter() - started, _children_cpu() - used, done.stdout)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
