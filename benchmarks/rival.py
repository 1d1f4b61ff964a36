"""Runs in a rival's own environment: `rival.py evidently|nannyml|nannyml-log FILE` prints its version and seconds."""

import os
import sys
import time
import timeit
import warnings
from importlib.metadata import version

import numpy as np
import pandas as pd

os.environ.update(DO_NOT_TRACK="1", NML_DISABLE_USAGE_LOGGING="1", NML_DISABLE_USER_ANALYTICS="1")
warnings.simplefilter("ignore")

# Evidently needs minutes for all the batches, so it is timed on one in this many, and scaled up.
EVIDENTLY_STRIDE = 10


def evidently(reference: pd.DataFrame, batches: list[pd.DataFrame]) -> float:
    from evidently import Report
    from evidently.presets import DataDriftPreset

    timed, started = batches[::EVIDENTLY_STRIDE], time.perf_counter()
    for batch in timed:
        Report([DataDriftPreset(method="psi")]).run(current_data=batch, reference_data=reference)
    return (time.perf_counter() - started) * len(batches) / len(timed)


def nannyml(reference: pd.DataFrame, batches: list[pd.DataFrame]) -> float:
    from nannyml import UnivariateDriftCalculator

    analysis, started = pd.concat(batches, ignore_index=True), time.perf_counter()
    calculator = UnivariateDriftCalculator(
        list(reference.columns), continuous_methods=["kolmogorov_smirnov"], chunk_size=len(batches[0])
    )
    calculator.fit(reference).calculate(analysis)
    return time.perf_counter() - started


def nannyml_on_a_log(path: str) -> float:
    from nannyml import PerformanceCalculator, UnivariateDriftCalculator

    rows = pd.read_parquet(path)
    reference, later = (rows[rows["part"] == part].reset_index(drop=True) for part in ("reference", "production"))
    inputs = [name for name in rows if name not in ("id", "timestamp", "part", "target")]
    by_day = {"timestamp_column_name": "timestamp", "chunk_period": "D"}

    def run() -> None:
        UnivariateDriftCalculator(inputs, **by_day).fit(reference).calculate(later)
        harm = PerformanceCalculator(["mae"], "target", "regression", y_pred="prediction", **by_day)
        harm.fit(reference).calculate(later)

    return min(timeit.repeat(run, number=1, repeat=3))


def on_batches(name: str, path: str) -> float:
    arrays, seconds = list(np.load(path).values()), 0.0
    for old, pool, positions in zip(arrays[::3], arrays[1::3], arrays[2::3], strict=True):
        tables = [pd.DataFrame(rows).add_prefix("input_") for rows in (old, *pool[positions])]
        seconds += {"evidently": evidently, "nannyml": nannyml}[name](tables[0], tables[1:])
    return seconds


name, path = sys.argv[1:]
print(version(name.removesuffix("-log")), nannyml_on_a_log(path) if name == "nannyml-log" else on_batches(name, path))
