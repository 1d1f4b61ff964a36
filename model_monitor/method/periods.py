"""What is kept of a period, and how its rows come to that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.statistics.values import MIN_VALUES, Floats
from drift_core.tables import Table
from model_monitor.method.calendar import Days
from model_monitor.method.cells import as_names
from model_monitor.method.harm_check import MAX_LABELS, HarmReading, Positions, Status
from model_monitor.method.inputs import Layout, Rows
from model_monitor.method.monitor import Monitor
from model_monitor.method.reading import Reading, WrongRow
from model_monitor.method.standing_alarm import evidence_of

PeriodStatus = Status | Literal["too_few_rows", "empty", "unreadable", "not_run"]

# Why a row of the log can be left out.
DUPLICATE, NO_ID, NO_PREDICTION = "delivered again", "with no id", "with no prediction"
_MOST_ROWS_LOST = 0.05


@dataclass(frozen=True)
class InputState:
    status: str
    psi: float | None
    looks_broken: bool
    why: str


@dataclass(frozen=True)
class PeriodReading:
    period: date
    status: PeriodStatus
    summary: str
    rows: int = 0
    error_ratio: float | None = None
    error_ratio_interval: tuple[float, float] | None = None
    labels_used: int = 0
    label_next: tuple[str, ...] = ()
    # For the standing alarm.
    evidence: float = 0
    # By column, with the prediction first.
    input_drift: Mapping[str, InputState] | None = None
    broken_feed: str | None = None
    segment: str | None = None
    worst_rows: tuple[WrongRow, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def drifted(self) -> list[str]:
        return [column for column, state in (self.input_drift or {}).items() if state.status == "drifted"]


class TypedPeriods:
    """The rows of some periods, put in their types at one go.

    A column that the reference lacks is not read, and one that the log has lost is blank.
    """

    def __init__(self, layout: Layout, table: Table, period_of_row: Days) -> None:
        table = replace(table, rows=table.rows.reindex(columns=list(layout.titles)), titles=layout.titles)
        (id_key, _, target), days = layout.columns.keys, period_of_row.view(np.int64)
        names, predictions = as_names(table.rows[id_key]), layout.task.predictions(table)
        self._rows = Rows(table.rows[id_key], names, layout.inputs(table), predictions)
        self._truths = layout.task.truths(table, target)
        self._by_day = pd.Series(days).groupby(days).indices

        has_id, has_prediction = names.notna().to_numpy(), np.asarray(np.isfinite(predictions).all(axis=1))
        delivery = pd.DataFrame({"day": days, "id": pd.factorize(names.where(has_prediction))[0]})
        is_superseded = delivery.duplicated(keep="last").to_numpy() & has_id & has_prediction
        if is_superseded.any():  # A row that is delivered again, as it first was, must not undo its label.
            self._truths = delivery.assign(truth=self._truths).groupby(["day", "id"])["truth"].ffill().to_numpy()
        self._left_out = {NO_ID: ~has_id, NO_PREDICTION: has_id & ~has_prediction, DUPLICATE: is_superseded}
        self._is_used = has_id & has_prediction & ~is_superseded

    def of(self, period: date) -> tuple[Rows, Floats, dict[str, int]]:
        """Its rows, their truths, and how many were left out for each reason."""
        own = np.asarray(self._by_day.get(np.datetime64(period).astype(int), []), dtype=np.intp)
        used, left_out = own[self._is_used[own]], {why: int(flags[own].sum()) for why, flags in self._left_out.items()}
        return self._rows.take(used), self._truths[used], left_out


@dataclass(frozen=True)
class PeriodJudge:
    monitor: Monitor
    labels_per_period: int
    labels_are_random: bool

    def read(self, period: date, rows: Rows, truths: Floats, left_out: Mapping[str, int]) -> PeriodReading:
        lost = _rows_lost(len(rows), left_out)
        notes = tuple(f"Rows left out, {reason}: {count:,}." for reason, count in left_out.items() if count)
        if not len(rows):
            return unreadable(period, lost) if lost else empty(period)
        try:
            reading, harm = self.monitor.judge(rows, truths, labels_are_random=self.labels_are_random)
        except DriftgateError as error:
            return unreadable(period, str(error))
        is_small = len(rows) < MIN_VALUES and reading.status != "hurt"
        wanted = tuple(rows.names.array[self._wanted(harm)])
        if reading.labels_not_counted:
            notes += (f"Labels not counted, as they were not drawn: {reading.labels_not_counted:,}.",)
        return PeriodReading(
            period=period,
            status="too_few_rows" if is_small else reading.status,
            summary=f"{_verdict(reading, is_small, len(wanted))} {reading.measurement}",
            rows=len(rows),
            error_ratio=reading.error_ratio,
            error_ratio_interval=reading.error_ratio_interval,
            labels_used=reading.labels_used,
            label_next=wanted,
            evidence=evidence_of(self.monitor.harm_check, harm),
            input_drift={
                each.column: InputState(each.status, each.psi, each.looks_broken, "; ".join(each.reasons))
                for each in (reading.prediction_drift, *sorted(reading.input_drift, key=lambda each: each.column))
            },
            broken_feed=" ".join(filter(None, (reading.feed_warning, lost))) or None,
            segment=str(reading.segment) if reading.segment else None,
            worst_rows=reading.worst_rows if reading.status == "hurt" else (),
            notes=(*reading.notes, *notes),
        )

    def _wanted(self, harm: HarmReading) -> Positions:
        """A period's whole allowance at once, since each round takes days; and again while there is no answer."""
        count = self.labels_per_period - harm.counted.size - harm.skipped
        if count <= 0 and harm.status == "needs_labels":
            count = min(self.labels_per_period, MAX_LABELS - harm.counted.size)
        rows = np.concatenate([harm.ask, harm.waiting[~np.isin(harm.waiting, harm.ask)]])
        return rows[: max(count, harm.ask.size)]


def empty(period: date) -> PeriodReading:
    return PeriodReading(period, "empty", "EMPTY: the log has no rows in this period.")


def unreadable(period: date, why: str) -> PeriodReading:
    return PeriodReading(period, "unreadable", f"UNREADABLE: {why}", broken_feed=why)


def not_run(period: date) -> PeriodReading:
    return PeriodReading(period, "not_run", "NOT RUN: its rows, as they are now, have not been judged.")


def _rows_lost(kept: int, left_out: Mapping[str, int]) -> str:
    lost = sum(count for reason, count in left_out.items() if reason != DUPLICATE)
    is_many = lost > _MOST_ROWS_LOST * (kept + lost)
    return f"{lost:,} of {kept + lost:,} rows have no id or no prediction." if is_many else ""


def _verdict(reading: Reading, is_small: bool, wanted: int) -> str:
    if is_small:
        return f"TOO FEW ROWS: a verdict needs {MIN_VALUES}."
    return f"NO ANSWER YET: label {wanted} more rows." if reading.status == "needs_labels" else reading.verdict
