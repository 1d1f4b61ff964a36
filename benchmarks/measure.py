"""Wall time and peak memory of whole commands."""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

REPEATS = 3
# A child starts with its parent's peak memory on record, so a small process stands between it and this large one.
_LAUNCHER = (
    "import resource, subprocess, sys; "
    "print(subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL), resource.getrusage(-1).ru_maxrss)"
)


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str = ""
    is_met: bool | None = None


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def cost_of(*arguments: object, repeats: int = REPEATS, statuses: tuple[int, ...] = (0, 3)) -> Cost:
    """The median run of `python ARGUMENTS`, each in an empty folder and with no Dagster home."""
    costs = sorted((_one_run(arguments, statuses) for _ in range(repeats)), key=lambda cost: cost.seconds)
    return costs[len(costs) // 2]


def _one_run(arguments: tuple[object, ...], statuses: tuple[int, ...]) -> Cost:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("DAGSTER", "DRIFTGATE"))}
    environment["PYTHONPATH"] = str(Path(__file__).parent.parent)
    command = [sys.executable, *map(str, arguments)]
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *command], cwd=folder, env=environment)
        seconds = time.perf_counter() - started
    status, peak = map(int, printed.split())
    if status not in statuses:
        raise subprocess.CalledProcessError(status, command)
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))
