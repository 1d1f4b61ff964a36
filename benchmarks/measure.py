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


def cost_of(*arguments: object, repeats: int = REPEATS) -> Cost:
    """The median run of `python ARGUMENTS`, each in an empty folder and with no Dagster home."""
    costs = sorted((_one_run(arguments) for _ in range(repeats)), key=lambda cost: cost.seconds)
    return costs[len(costs) // 2]


def _one_run(arguments: tuple[object, ...]) -> Cost:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("DAGSTER", "DRIFTGATE"))}
    environment["PYTHONPATH"] = str(Path(__file__).parent.parent)
    command = [sys.executable, *map(str, arguments)]
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))
