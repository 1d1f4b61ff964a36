"""The verdict on one period, and what is kept of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.statistics.values import MIN_VALUES, Floats
from model_monitor.method.harm_judge import Verdict
from model_monitor.method.judge import Judge, Judgement
from model_monitor.method.logged_rows import NO_ID, NO_PREDICTION, PeriodRows
from model_monitor.method.ordinary import Ordinary
from model_monitor.method.reading import Reading, WrongRow
from model_monitor.method.segments import KeptSums
from model_monitor.method.standing_alarm import Observation
from model_monitor.method.verdicts import HURT_RATIO, MAX_LABELS, Cause, Measure, Positions, Status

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
    # As in `Reading`.
    cause: Cause | None = None
    level_ratio: float | None = None
    auc: float | None = None
    positive_rate: float | None = None
    labels_missing: int = 0
    # For the standing alarm: the sampling variances of the two ratios' logarithms.
    error_variance: float | None = None
    level_variance: float | None = None
    # By column, with the prediction first.
    input_drift: Mapping[str, InputState] | None = None
    broken_feed: str | None = None
    segment: str | None = None
    worst_rows: tuple[WrongRow, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def observation(self) -> Observation:
        pairs = (self.error_ratio, self.error_variance), (self.level_ratio, self.level_variance)
        error, level = (None if ratio is None or noise is None else Measure(ratio, noise) for ratio, noise in pairs)
        return Observation(self.period, error, level)

    @property
    def is_measured(self) -> bool:
        """Whether its labels could show harm, if there were any."""
        return self.status == "hurt" or (self.error_ratio is not None and not self.labels_missing)

    @property
    def drifted(self) -> list[str]:
        return [column for column, state in (self.input_drift or {}).items() if state.status == "drifted"]


@dataclass(frozen=True)
class PeriodJudge:
    judge: Judge
    ordinary: Ordinary
    labels_per_period: int
    labels_are_random: bool
    # The truth of a row whose label never came, for a team that only hears of some outcomes.
    missing_truth: float | None = None

    def read(
        self, period: date, typed: PeriodRows, labels_due_on: date | None = None
    ) -> tuple[PeriodReading, dict[str, KeptSums]]:
        """With its loss by segment, if its error is above the line. `labels_due_on` a later day, it is not judged."""
        rows, faults = typed.rows, " ".join(faults_of_feed(typed))
        if not len(rows):
            return unreadable(period, faults) if faults else empty(period), {}
        try:
            found, waiting = self._judged(typed, labels_due_on)
        except DriftgateError as error:
            return unreadable(period, str(error)), {}
        reading, verdict = found.reading, found.verdict
        wanted = () if waiting else tuple(map(str, rows.ids.array[self._wanted(verdict)].tolist()))
        status, words = self._verdict(reading, verdict, len(wanted), waiting)
        result = PeriodReading(
            period=period,
            status=status,
            summary=f"{words} {reading.measurement}".strip(),
            rows=len(rows),
            error_ratio=reading.error_ratio,
            error_ratio_interval=reading.error_ratio_interval,
            labels_used=reading.labels_used,
            label_next=wanted,
            cause=reading.cause if status == "hurt" else None,
            level_ratio=reading.level_ratio,
            auc=reading.auc,
            positive_rate=reading.positive_rate,
            labels_missing=reading.labels_missing,
            error_variance=verdict.error.measure.variance if verdict.error.measure else None,
            level_variance=verdict.level.measure.variance if verdict.level else None,
            input_drift={
                each.column: InputState(each.status, each.psi, each.looks_broken, "; ".join(each.reasons))
                for each in (reading.prediction_drift, *sorted(reading.input_drift, key=lambda each: each.column))
            },
            broken_feed=" ".join(filter(None, (reading.feed_warning, faults))) or None,
            segment=str(reading.segment)
            if reading.segment and (status == "hurt" or reading.segment.own_ratio)
            else None,
            worst_rows=reading.worst_rows if status == "hurt" else (),
            notes=(*reading.notes, *_notes(typed, reading)),
        )
        is_above = (reading.error_ratio or 0) > HURT_RATIO
        return result, {key: KeptSums.of(sums) for key, sums in found.loss_by_bin.items() if is_above}

    def _judged(self, typed: PeriodRows, labels_due_on: date | None) -> tuple[Judgement, str | None]:
        """With the reason, if its labels can't be used yet."""

        def read(truths: Floats) -> Judgement:
            return self.judge.read(typed.rows, truths, labels_are_random=self.labels_are_random, in_full=False)

        if self.missing_truth is None:
            return read(typed.truths), None
        is_missing, no_labels = np.isnan(typed.truths), np.full(typed.truths.size, np.nan)
        if labels_due_on:
            return read(no_labels), f"NO ANSWER YET: its labels may still come, until {labels_due_on}."
        found = read(np.where(is_missing, self.missing_truth, typed.truths))
        # That is what labels that have stopped would look like, and it says nothing of the model.
        if is_missing.all() and found.verdict.status == "hurt":
            return read(no_labels), "NO ANSWER YET: no label at all has come for it."
        return found, None

    def _verdict(
        self, reading: Reading, verdict: Verdict, wanted: int, waiting: str | None
    ) -> tuple[PeriodStatus, str]:
        if waiting:
            return "needs_labels", waiting
        is_ordinary = reading.status == "hurt" and self.ordinary.explains(verdict, self.judge.false_alarm_rate)
        if reading.rows < MIN_VALUES and (reading.status != "hurt" or is_ordinary):
            return "too_few_rows", f"TOO FEW ROWS: a verdict needs {MIN_VALUES}."
        if is_ordinary:
            return "inconclusive", "INCONCLUSIVE: it is worse than the usual, but ordinary periods differ this much."
        return reading.status, reading.request_for(wanted) if reading.status == "needs_labels" else reading.verdict

    def _wanted(self, verdict: Verdict) -> Positions:
        """A period's whole allowance at once, since each round takes days; and again while there is no answer."""
        error = verdict.error
        count = self.labels_per_period - error.counted.size - error.skipped.size
        if count <= 0 and verdict.status == "needs_labels":
            count = min(self.labels_per_period, MAX_LABELS - error.counted.size)
        # A drawn row with no label may have come late, and never have been asked for.
        rows = pd.unique(np.concatenate([error.skipped, verdict.ask, error.waiting]))
        asked = np.setdiff1d(verdict.ask, error.skipped).size if verdict.ask.size else 0
        return np.asarray(rows[: error.skipped.size + max(count, min(asked, self.labels_per_period))])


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
