"""harm_check's false alarms, catches and labels: on the real logs, in the lab, and against small references."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.california import experiment_at_seed_0
from benchmarks.logs import COLUMNS, PERIODS, Log, arrays, read_log
from benchmarks.measure import Row
from california_drift_lab.method.calibration import calibrate
from california_drift_lab.method.grid import MonitorPanel, Outcome
from california_drift_lab.method.harm import measure_usual
from california_drift_lab.method.models import measure_importance
from california_drift_lab.method.scenarios import SCENARIOS, draw_batches
from california_drift_lab.method.scoreboard import AlarmTally
from california_drift_lab.method.stress import stressed_outcomes
from examples.diabetes import scored_patients
from model_monitor import Columns, Monitor
from model_monitor.method.harm_check import HarmCheck

BANDS = {"at most 1.1": (-1, 1.1), "1.1 to 1.3": (1.1, 1.3), "1.3 to 1.5": (1.3, 1.5), "above 1.5": (1.5, np.inf)}
# The logs that the test of a mean loss was built on. A classifier's loss is Brier's here.
FIRST_EIGHT = tuple(PERIODS)[:8]
DRAWS = 10
SPLITS = 1000


def scored(monitor: Monitor, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score and loss."""
    task = monitor.judge.task
    predictions, truths = arrays(task, rows)
    return task.scores(predictions), task.losses(predictions, truths)


def answers(log: Log, draws: int = DRAWS) -> pd.DataFrame:
    monitor, random, found = Monitor.fit(log.reference, COLUMNS), np.random.default_rng(14), []
    check = monitor.judge.harm.mean_loss
    for scores, losses in (scored(monitor, period) for period in log.periods):
        with_all = check.on_every_label(scores, losses).status
        for _ in range(draws):
            reading = check.ask_until_answered(scores, losses, random.random(losses.size))
            fifty = random.choice(losses, 50, replace=False).mean() > 1.1 * check.usual_loss
            found.append((losses.mean() / check.usual_loss, reading.status, reading.counted.size, with_all, fifty))
    return pd.DataFrame(found, columns=["ratio", "status", "labels", "with_all", "fifty"])


def log_rows(title: str, found: pd.DataFrame, draws: int = DRAWS) -> Iterator[Row]:
    for band, (low, high) in BANDS.items():
        part = found[(found["ratio"] > low) & (found["ratio"] <= high)]
        hurt, fine, labels = (part["status"] == "hurt").mean(), (part["status"] == "fine").mean(), part["labels"].mean()
        all_hurt, all_fine = ((part["with_all"] == status).mean() for status in ("hurt", "fine"))
        targets = {
            "at most 1.1": ("at most 1% hurt, 50 labels", hurt <= 0.01 and labels <= 50),
            "1.3 to 1.5": ("at least 75% hurt", hurt >= 0.75),
            "above 1.5": ("at least 95% hurt, at most 3% fine", hurt >= 0.95 and fine <= 0.03),
        }
        measured = (
            f"{hurt:.1%} hurt, {fine:.1%} fine, {labels:.0f} labels (50 labels ring on {part['fifty'].mean():.1%})"
        )
        yield Row(f"{title}, ratio {band}: {len(part) // draws} periods", measured, *targets.get(band, ()))
        is_met = all_hurt == 0 if high == 1.1 else all_fine == 0 and (low < 1.5 or all_hurt >= 0.98)
        yield Row("... with every label", f"{all_hurt:.1%} hurt, {all_fine:.1%} fine", "see docs/check.md", is_met)


def with_later_reference(log: Log) -> Log:
    """The middle fifth of the periods serves as the reference of the others, which gives each another ratio."""
    start, end = (len(log.periods) * part // 5 for part in (2, 3))
    return Log(pd.concat(log.periods[start:end]), log.periods[:start] + log.periods[end:])


def lab_rows(data: Path) -> Iterator[Row]:
    first, outcomes = experiment_at_seed_0(data), defaultdict[str, list[Outcome]](list)
    importance, calibration = measure_importance(first.split), calibrate(first.split, first.predictions)
    for seed in range(10):
        experiment = replace(first, draws=draw_batches(first.split, seed))
        panel = MonitorPanel(measure_usual(experiment), importance, calibration)
        for name, scenario in SCENARIOS.items():
            outcomes[name] += panel.outcomes(scenario.model, experiment.traffic(name), experiment.prices(name))
        for name, batches in stressed_outcomes(experiment, panel, seed).items():
            outcomes[name] += batches

    usual = sum(outcome.harm.error_usd for outcome in outcomes["same"])
    at_least, at_most = {"unseen": 0.99, "pricier": 0.99, "zero_filled": 0.6}, {"prices x0.95": 0.02}
    for name, batches in outcomes.items():
        ours, fixed = (AlarmTally.count(batches, monitor) for monitor in ("harm_check", "labels_50"))
        if name in ("same", "busy", "south"):
            rate, other = (each.false_alarms / (each.false_alarms + each.rightly_quiet) for each in (ours, fixed))
            what, target = (
                f"harm_check rings on unhurt {name}",
                (
                    f"at most 1%{', 60 labels' * (name == 'same')}",
                    rate <= 0.01 and (name != "same" or ours.mean_labels <= 60),
                ),
            )
        else:
            rate, other = ((each.caught + each.false_alarms) / len(batches) for each in (ours, fixed))
            what = f"... on {name} (error {sum(outcome.harm.error_usd for outcome in batches) / usual - 1:+.0%})"
            target = (f"at least {at_least[name]:.0%}", rate >= at_least[name]) if name in at_least else ()
            target = (f"at most {at_most[name]:.0%}", rate <= at_most[name]) if name in at_most else target
        yield Row(what, f"{rate:.1%} with {ours.mean_labels:.0f} labels (labels_50: {other:.1%})", *target)


def false_alarms(
    scores: np.ndarray, losses: np.ndarray, is_regression: bool, batch_rows: int, splits: int = SPLITS
) -> np.ndarray:
    """On random splits into a reference of 200 and a batch: the rate with a sample, and with every label."""
    random, rang = np.random.default_rng(0), []
    for _ in range(splits):
        reference, batch = np.split(random.choice(losses.size, 200 + batch_rows, replace=False), [200])
        check = HarmCheck.fit(scores[reference], losses[reference], is_regression=is_regression)
        sampled = check.ask_until_answered(scores[batch], losses[batch], random.random(batch_rows))
        rang.append([each.status == "hurt" for each in (sampled, check.on_every_label(scores[batch], losses[batch]))])
    return np.mean(rang, axis=0)


def small_reference_rows(data: Path) -> Iterator[Row]:
    patients = pd.concat(scored_patients()).rename(columns={"predicted": "prediction", "progression": "target"})
    pools = {"diabetes": (Monitor.fit(patients, Columns("patient", "prediction", "target")), patients, 100)}
    for name in FIRST_EIGHT:
        rows = read_log(data, name).reference
        pools[name] = Monitor.fit(rows, COLUMNS), rows, 500
    for name, (monitor, rows, size) in pools.items():
        rates = false_alarms(*scored(monitor, rows), monitor.judge.task.kind == "regression", size)
        measured = "{:.1%} sampled, {:.1%} with every label".format(*rates)
        yield Row(f"False alarms against a reference of 200: {name}", measured, "at most 1%", rates.max() <= 0.01)


def rows(data: Path) -> Iterator[Row]:
    logs = [read_log(data, name) for name in FIRST_EIGHT]
    yield from log_rows("The logs", pd.concat(map(answers, logs)))
    yield from log_rows("Against later references", pd.concat(answers(with_later_reference(log)) for log in logs))
    yield from lab_rows(data)
    yield from small_reference_rows(data)
