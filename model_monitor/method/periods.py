"""The verdict on one period, and what is kept of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from drift_core.errors import DriftgateError
from drift_core.statistics.values import MIN_VALUES
from model_monitor.method.harm_check import MAX_LABELS, HarmReading, Positions, Status
from model_monitor.method.judge import Judge
from model_monitor.method.logged_rows import NO_ID, NO_PREDICTION, PeriodRows
from model_monitor.method.reading import Reading, WrongRow
from model_monitor.method.standing_alarm import evidence_of

PeriodStatus = Status | Literal["too_few_rows", "empty", "unreadable", "not_run"]

MOST_ROWS_LOST = 0.05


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
class PeriodJudge:
    judge: Judge
    labels_per_period: int
    labels_are_random: bool

    def read(self, period: date, typed: PeriodRows) -> PeriodReading:
        rows, faults = typed.rows, " ".join(faults_of_feed(typed))
        if not len(rows):
            return unreadable(period, faults) if faults else empty(period)
        try:
            reading, harm = self.judge.read(rows, typed.truths, labels_are_random=self.labels_are_random, in_full=False)
        except DriftgateError as error:
            return unreadable(period, str(error))
        wanted = tuple(map(str, rows.ids.array[self._wanted(harm)]))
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
            evidence=evidence_of(self.judge.harm_check, harm),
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


def faults_of_feed(typed: PeriodRows) -> Iterator[str]:
    lost, lines = typed.left_out[NO_ID] + typed.left_out[NO_PREDICTION], len(typed.rows) + sum(typed.left_out.values())
    if lost > MOST_ROWS_LOST * (len(typed.rows) + lost):
        yield f"{lost:,} of {len(typed.rows) + lost:,} rows have no id or no prediction."
    if typed.overruled > lines / 2:
        yield f"{typed.overruled:,} of {lines:,} rows share their id with a later row that has another prediction."
    yield from (words for words, count in typed.bad_cells.items() if count > MOST_ROWS_LOST * lines)


def _notes(typed: PeriodRows, reading: Reading) -> Iterator[str]:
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
