"""Alarms counted against harm."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev
from typing import Self

from california_drift_lab.method.grid import Outcome
from california_drift_lab.method.housing import INPUTS
from california_drift_lab.method.monitors import LABEL_COUNTS, MONITORS
from california_drift_lab.method.scenarios import SCENARIOS


@dataclass(frozen=True)
class Confusion:
    caught: int
    misses: int
    false_alarms: int
    rightly_quiet: int

    @classmethod
    def count(cls, outcomes: Sequence[Outcome], monitor: str) -> Self:
        pairs = [(outcome.harm.is_hurt, outcome.rang[monitor]) for outcome in outcomes]
        return cls(*(pairs.count(pair) for pair in ((True, True), (True, False), (False, True), (False, False))))


@dataclass(frozen=True)
class ScenarioScore:
    batches: int
    mean_error: float
    mean_error_share: float
    hurt: int
    hurt_by_share: int
    rang: dict[str, int]
    # For `psi` and `ks`, on how many batches each column was named.
    columns_named: dict[str, dict[str, int]]


@dataclass(frozen=True)
class Scoreboard:
    outcomes: tuple[Outcome, ...]

    def of(self, scenario: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.scenario == scenario]

    @property
    def scenarios(self) -> dict[str, ScenarioScore]:
        return {name: _score(self.of(name)) for name in SCENARIOS}

    @property
    def monitors(self) -> dict[str, Confusion]:
        return {name: Confusion.count(self.outcomes, name) for name in MONITORS}

    @property
    def label_noise(self) -> dict[int, float]:
        """By number of labels, the standard deviation of the labelled error on ordinary batches, over the usual."""
        ordinary = [outcome.labels.error_ratio_by_count for outcome in self.of("same")]
        return {count: pstdev(ratios[count] for ratios in ordinary) for count in LABEL_COUNTS}


def _score(outcomes: Sequence[Outcome]) -> ScenarioScore:
    return ScenarioScore(
        batches=len(outcomes),
        mean_error=fmean(outcome.harm.error_usd for outcome in outcomes),
        mean_error_share=fmean(outcome.harm.error_share for outcome in outcomes),
        hurt=sum(outcome.harm.is_hurt for outcome in outcomes),
        hurt_by_share=sum(outcome.harm.is_hurt_by_share for outcome in outcomes),
        rang={name: sum(outcome.rang[name] for outcome in outcomes) for name in MONITORS},
        columns_named={
            name: {column: sum(column in outcome.inputs.named[name] for outcome in outcomes) for column in INPUTS}
            for name in ("psi", "ks")
        },
    )
