"""The cost of the whole lab."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, cost_of


def rows(data: Path) -> Iterator[Row]:
    cost = cost_of("-m", "california_drift_lab", "run", "--data", data / "california/cal_housing.data")
    yield Row("drift-lab run", str(cost), "under 30 s, 1 GB", cost.seconds < 30 and cost.megabytes < 1000)
    idle = cost_of("-m", "benchmarks.idle", "one")
    ratio = cost.seconds / idle.seconds
    yield Row("... against one idle asset of 500 partitions", f"{ratio:.1f}x ({idle})", "at most 2.5x", ratio <= 2.5)
    idle = cost_of("-m", "benchmarks.idle", "lab")
    yield Row("... against the same graph with idle assets", f"{cost.seconds / idle.seconds:.1f}x ({idle})")
