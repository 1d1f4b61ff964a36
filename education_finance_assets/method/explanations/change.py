"""The change since the reference year, and how much of it a counterfactual takes away."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from drift_core.display.language import Text
from drift_core.statistics.values import Mask
from education_finance_assets.method.decisions import MAX_QUARANTINED_SHARE, Cell
from education_finance_assets.method.gates.measures import (
    DISTRIBUTION_GATES,
    Expectation,
    measure_distribution,
    signal_rate,
)
from education_finance_assets.method.gates.verdict import Verdict, judge
from education_finance_assets.method.model.features import FEATURE, Features, pair, set_aside

# The share of the change that something must account for, to count as explaining it.
ENOUGH = 0.5


@dataclass(frozen=True)
class Explanation:
    kind: Literal[
        "rows", "missing_rows", "structure", "slip", "common_cause", "unexplained", "schema", "not_computable"
    ]
    summary: Text
    share_of_change: float | None = None
    column: str | None = None
    value: Cell = None
    rows: int | None = None
    share_of_rows: float | None = None
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def merit(self) -> float:
        """Of two that account for as much, the one that names fewer rows is better. Structure counts as half."""
        return (self.share_of_change or 0) - 0.5 * (self.share_of_rows or 0.5)


@dataclass(frozen=True)
class Change:
    year: Features
    expected: Expectation
    verdict: Verdict
    now: pd.DataFrame
    before: pd.DataFrame

    @classmethod
    def between(cls, year: Features, expected: Expectation, verdict: Verdict) -> Self:
        return cls(year, expected, verdict, *pair(year, expected.reference))

    @property
    def reference(self) -> Features:
        return self.expected.reference

    @property
    def gates(self) -> list[str]:
        """The failed gates that look at the distribution."""
        return [gate for gate in self.verdict.failed_gates if gate in DISTRIBUTION_GATES]

    def quarantine_figures(self, members: Mask) -> dict[str, Any]:
        """What the gates would say with these of the year's rows set aside."""
        rest = set_aside(self.year, self.year.is_quarantined | members)
        without = judge(rest, self.expected, self.verdict.limits)
        return {
            "measures_without": without.measures,
            "failed_gates_without": list(without.failed_gates),
            "can_be_quarantined": bool(rest.is_quarantined.mean() <= MAX_QUARANTINED_SHARE),
        }

    def share_removed(self, now: pd.DataFrame, before: pd.DataFrame) -> float:
        """How much smaller the change would be between these frames, on the failed gate where it shrinks least."""
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = 1 - self._distances(now, before) / self._actual_distances
        return float(np.nan_to_num(shares).clip(0, 1).min())

    @cached_property
    def _actual_distances(self) -> np.ndarray[Any, Any]:
        return self._distances(self.now, self.before)

    def _distances(self, now: pd.DataFrame, before: pd.DataFrame) -> np.ndarray[Any, Any]:
        """Each failed gate's distance from no change; NaN where it can't be computed."""
        now, before = (side[["region", "peer_group", FEATURE]].dropna() for side in (now, before))
        now[FEATURE] += before[FEATURE].median() - now[FEATURE].median()
        measures = pd.Series(measure_distribution(now, before, self.expected.model), dtype=float)
        measures["spread_ratio"] = abs(np.log(measures["spread_ratio"]))
        measures["signal_rate"] = max(measures["signal_rate"] - (signal_rate(before, self.expected.model) or 0), 0)
        return measures[self.gates].to_numpy()
