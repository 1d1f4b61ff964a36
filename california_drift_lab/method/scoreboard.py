"""Alarms counted against harm."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, pstdev
from typing import Self

from california_drift_lab.method.grid import Outcome
from california_drift_lab.method.housing import INPUTS
from california_drift_lab.method.monitors import LABEL_COUNTS, MONITORS
from drift_core.statistics.shares import wilson_interval

Interval = tuple[float, float]


def count_interval(count: int, batches: int) -> Interval:
    """Wilson's 95% interval, as a number of batches."""
    low, high = wilson_interval(count, batches) if batches else (0, 0)
    return round(float(low) * batches, 1), round(float(high) * batches, 1)


@dataclass(frozen=True)
class AlarmTally:
    """How one monitor did on some batches."""

    caught: int
    misses: int
    false_alarms: int
    rightly_quiet: int
    mean_labels: float
    misses_interval: Interval
    false_alarms_interval: Interval

    @classmethod
    def count(cls, outcomes: Sequence[Outcome], monitor: str) -> Self:
        pairs = [(outcome.harm.is_hurt, outcome.rang[monitor]) for outcome in outcomes]
        caught, misses, false, quiet = map(pairs.count, ((True, True), (True, False), (False, True), (False, False)))
        labels = fmean(outcome.labels_spent(monitor) for outcome in outcomes)
        intervals = count_interval(misses, caught + misses), count_interval(false, false + quiet)
        return cls(caught, misses, false, quiet, labels, *intervals)


@dataclass(frozen=True)
class ScenarioScore:
    batches: int
    mean_error: float
    mean_error_share: float
    hurt: int
    hurt_by_share: int
    rang: dict[str, int]
    rang_interval: dict[str, Interval]
    harm_check: AlarmTally
    # For `psi` and `ks`, on how many batches each column was named.
    columns_named: dict[str, dict[str, int]]

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        rang = {name: sum(outcome.rang[name] for outcome in outcomes) for name in MONITORS}
        return cls(
            batches=len(outcomes),
            mean_error=fmean(outcome.harm.error_usd for outcome in outcomes),
            mean_error_share=fmean(outcome.harm.error_share for outcome in outcomes),
            hurt=sum(outcome.harm.is_hurt for outcome in outcomes),
            hurt_by_share=sum(outcome.harm.is_hurt_by_share for outcome in outcomes),
            rang=rang,
            rang_interval={name: count_interval(count, len(outcomes)) for name, count in rang.items()},
            harm_check=AlarmTally.count(outcomes, "harm_check"),
            columns_named={
                name: {column: sum(column in each.inputs.named[name] for each in outcomes) for column in INPUTS}
                for name in ("psi", "ks")
            },
        )


@dataclass(frozen=True)
class Scoreboard:
    # For each scenario, in the order of its batches.
    outcomes: dict[str, list[Outcome]]

    @cached_property
    def scenarios(self) -> dict[str, ScenarioScore]:
        return {name: ScenarioScore.of(outcomes) for name, outcomes in self.outcomes.items()}

    @cached_property
    def monitors(self) -> dict[str, AlarmTally]:
        """The fewest mistakes first, and of equals the cheapest."""
        everything = [outcome for outcomes in self.outcomes.values() for outcome in outcomes]
        records = [(name, AlarmTally.count(everything, name)) for name in MONITORS]
        return dict(sorted(records, key=lambda each: (each[1].false_alarms + each[1].misses, each[1].mean_labels)))

    @property
    def ranks(self) -> dict[str, dict[str, int]]:
        """Each monitor's place on each count. Equals share a place."""
        return {
            name: {
                count: 1 + sum(getattr(other, count) < getattr(record, count) for other in self.monitors.values())
                for count in ("false_alarms", "misses", "mean_labels")
            }
            for name, record in self.monitors.items()
        }

    @property
    def label_noise(self) -> dict[int, float]:
        """By number of labels, the standard deviation of the labelled error on ordinary batches, over the usual."""
        ordinary = [outcome.labels.error_ratio_by_count for outcome in self.outcomes["same"]]
        return {count: pstdev(ratios[count] for ratios in ordinary) for count in LABEL_COUNTS}
