"""PSI and KS for the lab's 500 batches x 8 columns, beside a plain loop. Fitting the references is timed too."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats

from benchmarks.california import experiment_at_seed_0
from benchmarks.measure import Row, best_seconds
from california_drift_lab.method.housing import INPUTS
from california_drift_lab.method.monitors import KS_ALPHA
from california_drift_lab.method.scenarios import SCENARIOS
from drift_core.statistics.batches import judge_batches
from drift_core.statistics.psi import PSI_LINE

# What each computes, and how many times faster the target is. `make rivals` installs them.
RIVALS = {"nannyml": ("KS alone, as it has no PSI", 10), "evidently": ("a PSI report per batch", 1000)}


def workloads(data: Path) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each model's reference, pool and batches."""
    traffic_by_model = {}
    for name, scenario in SCENARIOS.items():
        traffic_by_model.setdefault(scenario.model, []).append(experiment_at_seed_0(data).traffic(name))
    return [
        (sent[0].reference[INPUTS].to_numpy(), sent[0].pool[INPUTS].to_numpy(), np.vstack([t.batches for t in sent]))
        for sent in traffic_by_model.values()
    ]


def vectorised(reference: np.ndarray, pool: np.ndarray, batches: np.ndarray) -> np.ndarray:
    drift = judge_batches(reference, pool, batches, KS_ALPHA)
    return np.stack([drift.psi > PSI_LINE, drift.is_ks_significant], axis=-1)


def plain_loop(reference: np.ndarray, pool: np.ndarray, batches: np.ndarray) -> np.ndarray:
    verdicts = np.zeros((len(batches), len(INPUTS), 2), dtype=bool)
    for column, old in enumerate(reference.T):
        edges = [-np.inf, *np.percentile(old, range(10, 100, 10)), np.inf]
        expected = np.maximum(np.histogram(old, edges)[0] / len(old), 1e-4)
        for batch, positions in enumerate(batches):
            new = pool[positions, column]
            actual = np.maximum(np.histogram(new, edges)[0] / len(new), 1e-4)
            psi = np.sum((actual - expected) * np.log(actual / expected))
            verdicts[batch, column] = psi > PSI_LINE, stats.ks_2samp(old, new).pvalue < KS_ALPHA
    return verdicts


def rows(data: Path) -> Iterator[Row]:
    work = workloads(data)
    ours = best_seconds(lambda: [vectorised(*each) for each in work], repeats=9)
    started = time.perf_counter()
    expected = [plain_loop(*each) for each in work]
    loop = time.perf_counter() - started
    differing = sum(int((vectorised(*each) != plain).sum()) for each, plain in zip(work, expected, strict=True))
    yield Row("PSI and KS, 500 batches x 8 columns", f"{ours * 1000:.0f} ms")
    yield Row(
        "... faster than a scipy and numpy loop", f"{loop / ours:.0f}x ({loop:.1f} s)", "100x", loop >= 100 * ours
    )
    yield Row("... verdicts that differ from the loop's", str(differing), "none", not differing)
    for name, (computes, target) in RIVALS.items():
        python = Path(sys.prefix, name, "bin/python")
        if not python.exists():
            yield Row(f"... faster than {name}", "not installed: run `make rivals`")
            continue
        with TemporaryDirectory() as scratch:
            np.savez(arrays := Path(scratch, "work.npz"), *(array for each in work for array in each))
            printed = subprocess.check_output(
                [python, "-P", Path(__file__).with_name("rival.py"), name, arrays], text=True
            )
        version, seconds = printed.split()[-2], float(printed.split()[-1])
        measured = f"{seconds / ours:,.0f}x ({seconds:.1f} s)"
        yield Row(f"... faster than {name} {version}: {computes}", measured, f"{target:,}x", seconds >= target * ours)
