"""Whether a monitor has what it needs to see harm: rows, and labels, that are not too far behind the calendar."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median

from drift_core.statistics.values import MIN_VALUES
from model_monitor.method import Every
from model_monitor.method.calendar import Calendar
from model_monitor.method.verdicts import FIRST_ASK

# How far behind a monitor may be by default. Four days let a long weekend pass.
DAYS_BEHIND, LONGER_PERIODS_BEHIND = 4, 2
# A period with less than this share of the usual rows is a trickle.
TRICKLE_SHARE = 0.1
# So is one with too few rows for a verdict, and less than this share.
SMALL_TRICKLE_SHARE = 0.5


@dataclass(frozen=True)
class Supply:
    """What one period brought."""

    period: date
    rows: int
    # Whether its labels are enough to measure its error; and how many count, enough or not.
    is_measured: bool
    labels: int = 0


@dataclass(frozen=True)
class Lag:
    """The periods that have ended since the log last had its usual rows."""

    first: date
    periods: int
    # The rows that came in them, and how many a period usually has.
    rows: int
    usual_rows: float | None


@dataclass(frozen=True)
class Deadlines:
    calendar: Calendar
    today: date
    label_delay_days: int
    max_periods_behind: int | None
    # Takes the place of the rules for a trickle.
    min_rows_per_period: int | None = None

    @property
    def allowed(self) -> int:
        default = DAYS_BEHIND if self.calendar.every == Every.DAY else LONGER_PERIODS_BEHIND
        return default if self.max_periods_behind is None else self.max_periods_behind

    def lag_of_log(self, first: date, supplies: Sequence[Supply], usual_rows: float | None) -> Lag:
        """`usual_rows` are those of a period of the reference."""
        usual_sizes, behind_since, rows = [usual_rows] if usual_rows else [], None, 0
        for each in supplies:
            # A trickle never counts as usual, or a long one would end the blindness that it caused.
            if each.rows and each.rows >= self._fewest_rows(usual_sizes):
                bisect.insort(usual_sizes, each.rows)
                behind_since, rows = each.period, 0
            else:
                rows += each.rows
        first = self.calendar.shifted(behind_since, 1) if behind_since else first
        return Lag(first, self._ended_since(first, self.today), rows, median(usual_sizes) if usual_sizes else None)

    def overdue_on(self, lag: Lag) -> date:
        """The first day on which the log is too far behind, if no more rows come."""
        return self.calendar.shifted(lag.first, self.allowed + 1)

    def log_is_behind(self, lag: Lag, *, has_resumed: bool = False) -> str | None:
        if lag.periods <= self.allowed:
            return None
        every = self.calendar.every
        found, cure = f"has stopped: it has no rows from {lag.first} on", "Check the job that writes the log."
        if lag.rows:
            usual = f", and one {every} usually has {lag.usual_rows:,.0f}" if lag.usual_rows else ""
            found = f"has fallen to a trickle: it has {lag.rows:,} rows from {lag.first} on{usual}"
            cure += " If so few rows are the new normal, set min_rows_per_period."
        elif has_resumed:
            found, cure = f"had stopped from {lag.first} on", f"It has rows again, to be judged when this {every} ends."
        return f"The log {found}. {self._how_far(lag.periods)} {cure}"

    def labels_are_behind(self, supplies: Sequence[Supply]) -> str | None:
        last_labelled = max((each.period for each in supplies if each.is_measured), default=date.min)
        first = next((each.period for each in supplies if each.rows and each.period > last_labelled), None)
        behind = self._ended_since(first, self.today - timedelta(days=self.label_delay_days)) if first else 0
        if behind <= self.allowed:
            return None
        if any(each.labels >= FIRST_ASK for each in supplies if each.period > last_labelled):
            return (
                f"The labels are too few: no {self.calendar.every} from {first} on has enough to measure its error. "
                f"{self._how_far(behind)} Label the rows in to_label.csv. If one class is rare, judge longer periods."
            )
        delay = f", beyond their usual delay of {self.label_delay_days:,} days" if self.label_delay_days else ""
        return (
            f"The labels are overdue{delay}: no {self.calendar.every} from {first} on has labels that count. "
            f"{self._how_far(behind)} Check what delivers them, and label any rows in to_label.csv. If they are always "
            "this late, raise label_delay_days."
        )

    def _fewest_rows(self, usual_sizes: Sequence[float]) -> float:
        usual = median(usual_sizes) if usual_sizes else 0
        return self.min_rows_per_period or max(TRICKLE_SHARE * usual, min(MIN_VALUES, SMALL_TRICKLE_SHARE * usual))

    def _ended_since(self, first: date, day: date) -> int:
        return max(len(self.calendar.periods(first, self.calendar.period_of(day))) - 1, 0)

    def _how_far(self, periods: int) -> str:
        unit = f"{self.calendar.every}{'' if periods == 1 else 's'}"
        return f"That is {periods:,} {unit} behind, and the limit is {self.allowed}."
