"""The cost of the education pipeline."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Cost, Row, cost_of
from drift_core.storage.encoding import sha256


def release_cost(folder: Path) -> Cost:
    pin = sha256((folder / "release_manifest.json").read_bytes())
    return cost_of("-m", "education_finance_assets", "run-release", "--release-dir", folder, "--manifest-sha256", pin)


def rows(data: Path) -> Iterator[Row]:
    cost = release_cost(data / "siope-2021-2025")
    yield Row("run-release, five years", str(cost), "under 10 s, 600 MB", cost.seconds < 10 and cost.megabytes < 600)
    idle = cost_of("-m", "benchmarks.idle", "education")
    yield Row("... against the same graph with idle assets", f"{cost.seconds / idle.seconds:.1f}x ({idle})")
