"""The standing alarm's false alarms and delays, on real weeks in a random order, which hold no lasting change."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.logs import HELD_OUT, PERIODS, TUNED_ON, arrays, read_log, task_of
from benchmarks.measure import Row
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.harm_judge import HarmJudge
from model_monitor.method.ordinary import Ordinary
from model_monitor.method.standing_alarm import Observation, follow

ORDERS = 60
LABELS = 50
# For a harm: the most periods, by the median, until it is raised and until it is cleared.
TARGETS = {1.3: None, 1.5: (10, 8), 3: (3, 3)}
HARM_LASTS = 15


@dataclass(frozen=True)
class Trial:
    ordinary: Ordinary
    # By the number of labels a period, or None for all.
    observations: dict[int | None, list[Observation]]

    def stands(self, observations: list[Observation]) -> list[bool]:
        return [state.alarm is not None for state in follow(observations, self.ordinary.error, self.ordinary.level)]


@cache
def trials(data: Path, name: str, orders: int) -> list[Trial]:
    """Days are shuffled in whole weeks. The first 4 weeks of days are the reference, or 8 longer periods."""
    log, random, is_daily = read_log(data, name), np.random.default_rng(21), PERIODS[name] == "D"
    task = task_of(log.reference)
    weeks = groupby(
        log.periods, key=lambda rows: rows["timestamp"].iloc[0].to_period("W" if is_daily else PERIODS[name])
    )
    units = [[arrays(task, rows) for rows in periods] for _, periods in weeks]
    units = [unit for unit in units if len(unit) == 7 or not is_daily]
    found = []
    for _ in range(orders):
        periods = [period for at in random.permutation(len(units)) for period in units[at]]
        reference, later = periods[: 28 if is_daily else 8], periods[28 if is_daily else 8 :]
        judge = HarmJudge(task, *map(np.concatenate, zip(*reference, strict=True)), FALSE_ALARM_RATE)
        days = [date(2000, 1, 1) + timedelta(days=number) for number in range(len(periods))]
        ordinary = Ordinary.of(judge, dict(zip(days, reference, strict=False)))
        observations = {
            labels: [observe(judge, day, *period, labels, random) for day, period in zip(days, later, strict=False)]
            for labels in (None, LABELS)
        }
        found.append(Trial(ordinary, observations))
    return found


def observe(
    judge: HarmJudge,
    day: date,
    predictions: np.ndarray,
    truths: np.ndarray,
    labels: int | None,
    random: np.random.Generator,
) -> Observation:
    uniforms = random.random(truths.size)
    if labels:
        asked = judge.mean_loss.sampler.draw(judge.task.scores(predictions), uniforms).order[:labels]
        truths = np.where(np.isin(np.arange(truths.size), asked), truths, np.nan)
    return judge.read(predictions, truths, lambda: uniforms).observed_in(day)


def false_alarms(data: Path, names: tuple[str, ...], labels: int | None, orders: int = ORDERS) -> float:
    """Per 365 periods."""
    runs = [trial.stands(trial.observations[labels]) for name in names for trial in trials(data, name, orders)]
    return 365 * sum(int(np.diff([0, *run]).clip(0).sum()) for run in runs) / sum(map(len, runs))


def delays(data: Path, name: str, labels: int | None, factor: float, orders: int = ORDERS) -> tuple[float, float]:
    """Median periods until it is raised, and until it is cleared after the harm ends."""
    raised, cleared = [], []
    for trial in trials(data, name, orders):
        ordinary = trial.observations[labels]
        # Multiplying every error multiplies the ratio, and leaves its relative variance alone.
        hurt = [
            replace(each, error=each.error and replace(each.error, ratio=each.error.ratio * factor))
            for each in ordinary
        ]
        raised.append([*trial.stands(hurt), True].index(True) + 1)
        lasts = max(HARM_LASTS, raised[-1])
        after = trial.stands(hurt[:lasts] + ordinary[lasts:] + ordinary[:lasts])[lasts - 1 :]
        cleared += [[*after, False].index(False)] if after[0] else []
    return float(np.median(raised)), float(np.median(cleared))


def rows(data: Path) -> Iterator[Row]:
    for labels, how in ((None, "every label"), (LABELS, f"{LABELS} labels")):
        for title, names in {"all logs": (*PERIODS,), "those tuned on": TUNED_ON, "those held out": HELD_OUT}.items():
            rate = false_alarms(data, names, labels)
            yield Row(f"False alarms per 365 periods, {how}: {title}", f"{rate:.1f}", "at most 2", rate <= 2)
        yield Row("... log by log", ", ".join(f"{name} {false_alarms(data, (name,), labels):.1f}" for name in PERIODS))
        for name in ("flight_delay", "demand", "houses"):
            for factor, target in TARGETS.items():
                raised, cleared = delays(data, name, labels, factor)
                goal = ("{} and {}".format(*target), raised <= target[0] and cleared <= target[1]) if target else ()
                yield Row(f"{name}, {how}, error x{factor:g}: raised, cleared", f"{raised:g} and {cleared:g}", *goal)
