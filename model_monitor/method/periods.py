"""What is kept of a period, and how its rows come to that."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.statistics.values import MIN_VALUES, Floats
from drift_core.tables import AmbiguousNumberError, BadCellsError, Table
from drift_core.tables.cells import as_text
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
MOST_ROWS_LOST = 0.05

_Typed = TypeVar("_Typed")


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


@dataclass(frozen=True)
class TypedPeriod:
    rows: Rows
    truths: Floats
    left_out: Mapping[str, int]
    # Of the rows delivered again, those whose prediction is not that of the copy that counts.
    overruled: int
    # A sentence on each column with cells that can't be read, and how many they are.
    bad_cells: Mapping[str, int]


class TypedPeriods:
    """The rows of some periods, put in their types at one go.

    A column that the reference lacks is not read, and one that the log has lost is blank. So is a cell that can't be
    read: one such cell must not hide what the other rows show.
    """

    def __init__(self, layout: Layout, table: Table, period_of_row: Days) -> None:
        self._table = replace(table, rows=table.rows.reindex(columns=list(layout.titles)), titles=layout.titles)
        (id_key, _, target), days = layout.columns.keys, period_of_row.view(np.int64)
        self._bad_cells: dict[str, pd.Series] = {}
        self._titles, names = layout.titles, as_names(self._table.rows[id_key])
        predictions = self._read(layout.task.predictions)
        self._rows = Rows(self._table.rows[id_key], names, self._read(layout.inputs), predictions)
        self._truths = self._read(lambda table: layout.task.truths(table, target))
        self._by_day = pd.Series(days).groupby(days).indices

        has_id, has_prediction = names.notna().to_numpy(), np.asarray(np.isfinite(predictions).all(axis=1))
        delivery = pd.DataFrame({"day": days, "id": pd.factorize(names.where(has_prediction))[0]})
        is_superseded = self._is_overruled = delivery.duplicated(keep="last").to_numpy() & has_id & has_prediction
        if is_superseded.any():
            copies = delivery.assign(truth=self._truths, said=predictions[:, 0]).groupby(["day", "id"])
            # A row that is delivered again, as it first was, must not undo its label.
            self._truths = copies["truth"].ffill().to_numpy()
            self._is_overruled = is_superseded & (copies["said"].transform("last").to_numpy() != predictions[:, 0])
        self._left_out = {NO_ID: ~has_id, NO_PREDICTION: has_id & ~has_prediction, DUPLICATE: is_superseded}
        self._is_used = has_id & has_prediction & ~is_superseded

    def of(self, period: date) -> TypedPeriod:
        own = np.asarray(self._by_day.get(np.datetime64(period).astype(int), []), dtype=np.intp)
        used, left_out = own[self._is_used[own]], {why: int(flags[own].sum()) for why, flags in self._left_out.items()}
        bad_cells = {}
        for key, cells in self._bad_cells.items():
            if len(bad := cells.iloc[own].dropna()):
                example = f"{bad.iloc[0][:80]!r} for the id {self._rows.names[bad.index[0]]}"
                words = f"Cells of {self._titles[key]} that can't be used, and count as blank: {len(bad):,}"
                bad_cells[f"{words}, such as {example}."] = len(bad)
        overruled = int(self._is_overruled[own].sum())
        return TypedPeriod(self._rows.take(used), self._truths[used], left_out, overruled, bad_cells)

    def _read(self, typed: Callable[[Table], _Typed]) -> _Typed:
        while True:
            try:
                return typed(self._table)
            except BadCellsError as error:
                cells = self._table.rows[error.key]
                is_bad = cells.index.isin(error.rows) & cells.notna()
                if isinstance(error, AmbiguousNumberError) or not is_bad.any():
                    raise
                bad = as_text(cells).where(is_bad)
                self._bad_cells[error.key] = bad.fillna(self._bad_cells.get(error.key, bad))
                self._table = replace(self._table, rows=self._table.rows.assign(**{error.key: cells.mask(is_bad)}))


@dataclass(frozen=True)
class PeriodJudge:
    monitor: Monitor
    labels_per_period: int
    labels_are_random: bool

    def read(self, period: date, typed: TypedPeriod) -> PeriodReading:
        rows, faults = typed.rows, " ".join(_faults_of_feed(typed))
        if not len(rows):
            return unreadable(period, faults) if faults else empty(period)
        try:
            reading, harm = self.monitor.judge(rows, typed.truths, labels_are_random=self.labels_are_random)
        except DriftgateError as error:
            return unreadable(period, str(error))
        wanted = tuple(rows.names.array[self._wanted(harm)])
        status, verdict = _verdict(reading, harm, len(wanted))
        return PeriodReading(
            period=period,
            status=status,
            summary=f"{verdict} {reading.measurement}",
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
            broken_feed=" ".join(filter(None, (reading.feed_warning, faults))) or None,
            segment=str(reading.segment) if reading.segment else None,
            worst_rows=reading.worst_rows if reading.status == "hurt" else (),
            notes=(*reading.notes, *_notes(typed, reading)),
        )

    def _wanted(self, harm: HarmReading) -> Positions:
        """A period's whole allowance at once, since each round takes days; and again while there is no answer."""
        count = self.labels_per_period - harm.counted.size - harm.skipped.size
        if count <= 0 and harm.status == "needs_labels":
            count = min(self.labels_per_period, MAX_LABELS - harm.counted.size)
        rows = np.concatenate([harm.ask, harm.waiting[~np.isin(harm.waiting, harm.ask)]])
        # A drawn row with no label may have come late, and never have been asked for.
        return np.concatenate([harm.skipped, rows[: max(count, harm.ask.size)]])


def empty(period: date) -> PeriodReading:
    return PeriodReading(period, "empty", "EMPTY: the log has no rows in this period.")


def unreadable(period: date, why: str) -> PeriodReading:
    return PeriodReading(period, "unreadable", f"UNREADABLE: {why}", broken_feed=why)


def not_run(period: date) -> PeriodReading:
    return PeriodReading(period, "not_run", "NOT RUN: its rows, as they are now, have not been judged.")


def _faults_of_feed(typed: TypedPeriod) -> Iterator[str]:
    lost, lines = typed.left_out[NO_ID] + typed.left_out[NO_PREDICTION], len(typed.rows) + sum(typed.left_out.values())
    if lost > MOST_ROWS_LOST * (len(typed.rows) + lost):
        yield f"{lost:,} of {len(typed.rows) + lost:,} rows have no id or no prediction."
    if typed.overruled > lines / 2:
        yield f"{typed.overruled:,} of {lines:,} rows share their id with a later row that has another prediction."
    yield from (words for words, count in typed.bad_cells.items() if count > MOST_ROWS_LOST * lines)


def _notes(typed: TypedPeriod, reading: Reading) -> Iterator[str]:
    yield from (f"Rows left out, {reason}: {count:,}." for reason, count in typed.left_out.items() if count)
    yield from typed.bad_cells
    if count := reading.labels_not_counted:
        yield f"Labels not counted, as they were not drawn: {count:,}. If they are a random sample, say that they are."


def _verdict(reading: Reading, harm: HarmReading, wanted: int) -> tuple[PeriodStatus, str]:
    if reading.rows < MIN_VALUES and reading.status != "hurt":
        return "too_few_rows", f"TOO FEW ROWS: a verdict needs {MIN_VALUES}."
    # Rows that came after the labelling are not like the rest, and the labels say nothing of them.
    has_gaps = harm.skipped.size > MOST_ROWS_LOST * (harm.skipped.size + harm.counted.size)
    if reading.status == "needs_labels" or (reading.status == "fine" and has_gaps):
        return "needs_labels", f"NO ANSWER YET: label {wanted} more rows."
    return reading.status, reading.verdict
