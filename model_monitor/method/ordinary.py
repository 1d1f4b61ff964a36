"""What the reference's own periods say is ordinary, for a period's verdict and for the alarm."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from drift_core.statistics.values import Floats
from model_monitor.method.harm_judge import HarmJudge, Verdict
from model_monitor.method.standing_alarm import follow
from model_monitor.method.variation import Variation


@dataclass(frozen=True)
class Ordinary:
    error: Variation
    level: Variation
    # How often the alarm is raised on the reference's own periods.
    alarms: int

    @classmethod
    def of(cls, judge: HarmJudge, periods: Mapping[date, tuple[Floats, Floats]]) -> Self:
        """From each period's predictions and true values, in the order of the calendar."""
        # With every label nothing is drawn.
        seen = [judge.read(*rows, lambda: np.empty(0)).observed_in(period) for period, rows in periods.items()]
        error = Variation.of([each.error for each in seen if each.error])
        level = Variation.of([each.level for each in seen if each.level])
        return cls(error, level, len({state.alarm for state in follow(seen, error, level) if state.alarm}))

    def explains(self, verdict: Verdict, alpha: float) -> bool:
        """Whether a period that is hurt against the reference as a whole is like the worse of its periods."""
        error, level = verdict.error, verdict.level
        is_error_unusual = error.status == "hurt" and error.measure and self.error.is_unusual(error.measure, alpha)
        is_level_unusual = level and level.is_off and self.level.is_unusual(level.measure, alpha)
        return not is_error_unusual and not is_level_unusual
