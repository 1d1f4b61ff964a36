"""Judges typed rows against a reference: harm, drift, and where it hurts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.statistics.values import Floats
from model_monitor.method.betting import allowance, log_wealth
from model_monitor.method.calendar import Days
from model_monitor.method.column_drift import ColumnDrift, ColumnProfile, alpha_per_test
from model_monitor.method.copied_labels import require_not_copied
from model_monitor.method.figures import UsualFigures
from model_monitor.method.harm_judge import HarmJudge, Verdict
from model_monitor.method.ordinary import Ordinary
from model_monitor.method.reading import Reading, WrongRow
from model_monitor.method.rows import Kind, Rows, Values, id_hashes
from model_monitor.method.segments import (
    BinSums,
    KeptSums,
    Segment,
    SegmentFinder,
    find_segment,
    pooled,
    sums_by_column,
)
from model_monitor.method.task import NEVER_LABELLED, Task
from model_monitor.method.verdicts import FIRST_ASK, HURT_RATIO, MAX_LABELS, Positions

MIN_REFERENCE_ROWS = 100
# Columns learn what is ordinary from so many of the reference's latest periods.
PERIODS_FOR_DRIFT = 60

_ROWS_NAMED = 10
# A key that no column can have.
_PREDICTION = "the prediction"


@dataclass(frozen=True)
class Input:
    """One column of the reference. Its kind is None if it is blank."""

    title: str
    kind: Kind | None
    values: Values


@dataclass(frozen=True)
class Judgement:
    reading: Reading
    verdict: Verdict
    # By column, for the categories always and for numbers if the error is above the line.
    loss_by_bin: dict[str, BinSums]


class Judge:
    """What is usual, as the reference shows it. `source` names it in errors, and `periods` are those of its rows."""

    def __init__(
        self,
        task: Task,
        inputs: Mapping[str, Input],
        predictions: Floats,
        truths: Floats,
        *,
        source: str,
        importance: Mapping[str, float],
        false_alarm_rate: float,
        seed: int,
        periods: Days | None = None,
    ) -> None:
        self.task, self.importance, self.false_alarm_rate, self.seed = task, importance, false_alarm_rate, seed
        is_complete = np.isfinite(truths) & np.isfinite(predictions).all(axis=1)
        self._incomplete_rows = int((~is_complete).sum())
        require_rows(source, int(is_complete.sum()), MIN_REFERENCE_ROWS)
        self._predictions, self._truths = predictions[is_complete], truths[is_complete]
        self.harm = HarmJudge(task, self._predictions, self._truths, false_alarm_rate)
        self.usual = UsualFigures(task, self._predictions, self._truths)

        self._columns = {key: replace(each, values=each.values[is_complete]) for key, each in inputs.items()}
        self._columns[_PREDICTION] = Input("prediction", None, self._as_column(self._predictions))
        alpha = alpha_per_test(len(self._columns))
        self._profiles = {
            key: ColumnProfile(each.title, each.kind, each.values, alpha) for key, each in self._columns.items()
        }

        self._finders: dict[str, SegmentFinder] = {}
        self._rows_by_period = {} if periods is None else _rows_by_period(periods[is_complete])
        latest = [*self._rows_by_period.values()][-PERIODS_FOR_DRIFT:]
        for key, profile in self._profiles.items():
            profile.learn([self._columns[key].values[rows] for rows in latest])

    def ordinary(self) -> Ordinary:
        periods = {
            period: (self._predictions[rows], self._truths[rows]) for period, rows in self._rows_by_period.items()
        }
        return Ordinary.of(self.harm, periods)

    def read(self, rows: Rows, truths: Floats, *, labels_are_random: bool = False, in_full: bool = True) -> Judgement:
        """Truths are NaN where there is no label. Inputs that `rows` lack are not compared.

        Unless `in_full`, it leaves out two figures that are slow, and that no verdict needs: KS and the mix ratio.
        """
        task, predictions, mean_loss = self.task, rows.predictions, self.harm.mean_loss
        require_not_copied(task, (self._predictions, self._truths), predictions, truths)
        verdict = self.harm.read(predictions, truths, lambda: self._uniforms(rows), labels_are_random=labels_are_random)
        truths = np.where(truths == NEVER_LABELLED, np.nan, truths)
        error, level, scores, losses = (
            verdict.error,
            verdict.level,
            task.scores(predictions),
            task.losses(predictions, truths),
        )

        columns = {**rows.inputs, _PREDICTION: self._as_column(predictions)}
        drifts = {key: self._profiles[key].compare(values, with_ks=in_full) for key, values in columns.items()}
        loss_by_bin, far_out = self._loss_by_bin(columns, losses, verdict), mean_loss.sampler.far_out(scores)
        figures = self.usual.compared_with(predictions, truths, verdict)
        mix_ratio = self.usual.ranking_mix_ratio(predictions) if task.loss == "ranking_error" else None
        is_too_small = verdict.status == "needs_labels" and not error.has_every_label
        is_rare = self.harm.labels_needed > max(MAX_LABELS, error.counted.size)
        reading = Reading(
            status=verdict.status,
            cause=verdict.cause,
            task=task,
            rows=len(rows),
            error_ratio=error.error_ratio,
            error_ratio_interval=error.interval,
            has_every_label=error.has_every_label,
            error=error.value
            if task.is_judged_by_class
            else error.error_ratio and error.error_ratio * mean_loss.usual_loss,
            usual_error=self.harm.usual_error if error.usual is None else error.usual,
            level_ratio=level.measure.ratio if level else None,
            is_level_off=bool(level and level.is_off),
            level_class=task.classes[level.of_class] if level and level.of_class is not None else None,
            auc=figures.auc,
            usual_auc=self.usual.auc,
            positive_rate=figures.positive_rate,
            usual_positive_rate=self.usual.positive_rate,
            labels_needed=min(int(float(f"{self.harm.labels_needed:.2g}")), len(rows))
            if is_too_small and is_rare
            else None,
            labels_missing=verdict.missing,
            labels_marked=verdict.marked,
            labels_used=error.counted.size,
            labels_not_counted=0 if error.has_every_label else int(np.isfinite(truths).sum()) - error.counted.size,
            label_next=tuple(rows.ids.iloc[verdict.ask].tolist()) if verdict.ask.size else (),
            prediction_drift=drifts.pop(_PREDICTION),
            input_drift=tuple(sorted(drifts.values(), key=self._urgency)),
            segment=self._segment(loss_by_bin, is_hurt=verdict.cause == "error"),
            worst_rows=self._worst(rows, truths, losses) if verdict.status in ("hurt", "inconclusive") else (),
            far_out=tuple(rows.names.iloc[far_out]) if far_out.size else (),
            bias=figures.bias,
            mix_ratio=mix_ratio or (mean_loss.sampler.mix_ratio(scores) if in_full else np.nan),
            evidence=tuple(log_wealth(error.estimates, HURT_RATIO * allowance(mean_loss.test)).tolist()),
            notes=(
                *self._notes(rows, truths, verdict, far_out),
                *figures.notes,
                *_explained_by_mix(verdict, mix_ratio),
            ),
        )
        return Judgement(reading, verdict, loss_by_bin)

    def segment_over(self, periods: Sequence[Mapping[str, KeptSums]]) -> Segment | None:
        """Where the model is hurt in these periods together."""
        keys = [key for key in self._segment_keys if periods and all(key in each for each in periods)]
        sums = {key: pooled([each[key] for each in periods]) for key in keys}
        return self._segment(sums, is_hurt=True)

    def _segment(self, sums: Mapping[str, BinSums], *, is_hurt: bool) -> Segment | None:
        # Scores that rank badly everywhere still raise the loss most where events are rarest.
        by_own_loss = not is_hurt or self.task.kind == "regression"
        return (
            find_segment(self._finders_of(sums), sums, by_extra_loss=is_hurt, by_own_loss=by_own_loss) if sums else None
        )

    def _uniforms(self, rows: Rows) -> Floats:
        """From each row's id, so that every run draws the same rows however the file is sorted."""
        return np.asarray((pd.util.hash_array(id_hashes(rows.names) + np.uint64(self.seed)) >> np.uint64(11)) / 2.0**53)

    def _as_column(self, predictions: Floats) -> Values:
        if self.task.form in ("value", "probability"):
            return predictions[:, 0]
        return pd.Categorical.from_codes(
            self.task.answers(predictions).clip(max=len(self.task.classes)).astype(int), dtype=self._class_type
        )

    @cached_property
    def _class_type(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype([str(self.task.shown(position)) for position in range(len(self.task.classes) + 1)])

    def _urgency(self, drift: ColumnDrift) -> tuple[bool, float, bool, float]:
        importance = self.importance.get(drift.column, -np.inf)
        return not drift.looks_broken, -importance, drift.status != "drifted", -(drift.psi or 0)

    def _loss_by_bin(self, columns: Mapping[str, Values], losses: Floats, verdict: Verdict) -> dict[str, BinSums]:
        error = verdict.error
        # A row's loss says little of how it is ranked, and follows its score, so only categories are tried then.
        is_above = (error.error_ratio or 0) > HURT_RATIO and not self.task.is_judged_by_class
        keys = [
            key
            for key in columns
            if self._columns[key].kind == "categorical" or (is_above and key in self._segment_keys)
        ]
        # Totals that are off are a fault of the whole, though the largest rows show it most.
        if not error.measure or not keys or (verdict.level and verdict.level.is_off):
            return {}
        rows = slice(None) if error.counted.size == losses.size and error.has_every_label else error.counted
        z = losses[rows] / self.harm.mean_loss.usual_loss
        return sums_by_column(self._finders_of(keys), {key: columns[key][rows] for key in keys}, z, error.stands_for)

    @cached_property
    def _segment_keys(self) -> list[str]:
        return [
            key for key, each in self._columns.items() if each.kind in ("numeric", "categorical") or key == _PREDICTION
        ]

    def _finders_of(self, keys: Iterable[str]) -> dict[str, SegmentFinder]:
        """Each is made when it is first needed: a batch that is not hurt needs none for its numbers."""
        for key in set(keys) - self._finders.keys():
            z = self.task.losses(self._predictions, self._truths) / self.harm.mean_loss.usual_loss
            self._finders[key] = SegmentFinder(self._columns[key].title, self._columns[key].values, z)
        return self._finders

    def _worst(self, rows: Rows, truths: Floats, losses: Floats) -> tuple[WrongRow, ...]:
        wrong = np.flatnonzero(losses > 0)
        if wrong.size > _ROWS_NAMED:
            wrong = wrong[losses[wrong] >= np.partition(losses[wrong], -_ROWS_NAMED)[-_ROWS_NAMED]]
        said = (
            rows.predictions[wrong, 0].tolist()
            if self.task.form == "probability"
            else map(self.task.shown, self.task.answers(rows.predictions[wrong]))
        )
        names = map(str, rows.ids.array[wrong].tolist())
        found = map(WrongRow, names, said, map(self.task.shown, truths[wrong]), losses[wrong].tolist())
        return tuple(sorted(found, key=lambda row: (-row.loss, row.id))[:_ROWS_NAMED])

    def _notes(self, rows: Rows, truths: Floats, verdict: Verdict, far_out: Positions) -> Iterator[str]:
        if far_out.size:
            named = ", ".join(rows.names.iloc[far_out[: 2 * _ROWS_NAMED]])
            yield f"Predictions far outside the reference's range: {far_out.size:,}, starting with {named}."
        if skipped := verdict.error.skipped.size:
            yield f"Drawn rows that have no label: {skipped}."
        if self.task.classes and (strange := int((truths >= len(self.task.classes)).sum())):
            yield f"Labels of a class that the reference lacks: {strange:,}."
        if self._incomplete_rows:
            yield f"Reference rows left out for lack of a prediction or a true value: {self._incomplete_rows:,}."


def require_rows(source: str, count: int, least: int) -> None:
    if count < least:
        raise DriftgateError(f"{source} has too few rows to judge: {count} usable, of {least} needed.")


def _rows_by_period(periods: Days) -> dict[date, Positions]:
    """In the order of the calendar, and without those that are too small to say anything."""
    found = pd.Series(periods).groupby(periods).indices
    return {periods[rows[0]].item(): np.asarray(rows) for _, rows in sorted(found.items()) if len(rows) >= FIRST_ASK}


def _explained_by_mix(verdict: Verdict, mix_ratio: float | None) -> Iterator[str]:
    if mix_ratio and verdict.cause == "error" and (verdict.error.error_ratio or 0) <= HURT_RATIO * mix_ratio:
        yield (
            "The scores are more alike than usual, which lowers AUC by about this much. Either the rows have "
            "become more alike, or the model has lost an input that told them apart."
        )
