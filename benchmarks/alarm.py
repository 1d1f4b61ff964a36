"""The standing alarm's false alarms and delays, at 50 labels a period, on the lab's ordinary batches."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.california import experiment_at_seed_0
from benchmarks.measure import Row
from california_drift_lab.method.calibration import calibrate
from california_drift_lab.method.scenarios import draw_batches
from model_monitor.method.harm_check import HarmCheck
from model_monitor.method.standing_alarm import evidence_of, follow

LABELS = 50
SEEDS = 100


def evidence(check: HarmCheck, said: np.ndarray, prices: np.ndarray, random: np.random.Generator) -> float:
    draw, known = check.draw(said, random.random(said.size)), np.full(said.size, np.nan)
    known[draw.order[:LABELS]] = np.abs(prices - said)[draw.order[:LABELS]]
    return evidence_of(check, check.read(said, known, lambda: draw))


def stands(evidences: list[float]) -> list[bool]:
    days = (date(2000, 1, 1) + timedelta(days=number) for number in range(len(evidences)))
    return [state.alarm is not None for state in follow(zip(days, evidences, strict=True))]


def runs_of(data: Path, factor: float, seeds: int, periods: int) -> list[list[float]]:
    """For each seed, the evidence of its first batches of `same`, with every price multiplied by the factor."""
    first, random, runs = experiment_at_seed_0(data), np.random.default_rng(16), []
    check = calibrate(first.split, first.predictions).harm_checks["state"]
    for seed in range(seeds):
        experiment = replace(first, draws=draw_batches(first.split, seed))
        batches = zip(
            experiment.traffic("same").predictions[:periods], experiment.prices("same") * factor, strict=False
        )
        runs.append([evidence(check, said, prices, random) for said, prices in batches])
    return runs


def periods_per_false_alarm(data: Path, seeds: int = SEEDS) -> float:
    standing = stands([each for run in runs_of(data, 1, seeds, 100) for each in run])
    return len(standing) / max(sum(now and not before for before, now in pairwise([False, *standing])), 1)


def median_delay(data: Path, factor: float, seeds: int = SEEDS) -> float:
    return float(np.median([[*stands(run), True].index(True) + 1 for run in runs_of(data, factor, seeds, 60)]))


def rows(data: Path) -> Iterator[Row]:
    between = periods_per_false_alarm(data)
    yield Row("The standing alarm rings falsely", f"once in {between:,.0f} periods", "once in 365", between >= 365)
    for factor in (1.05, 1.1, 1.2):
        delay, what = median_delay(data, factor), f"... on prices x{factor:g}, after a median of"
        target = ("at most 10", delay <= 10) if factor == 1.1 else ()
        yield Row(what, f"{delay:g} periods" if delay <= 60 else "over 60 periods", *target)
