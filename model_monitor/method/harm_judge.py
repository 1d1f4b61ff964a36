"""A verdict from its two questions: did the error rise, and is the level off?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from drift_core.errors import DriftgateError
from drift_core.statistics.values import Floats, Mask
from model_monitor.method.class_check import FEWEST_ROWS, GROWTH, SHARE_PER_LOOK, ClassCheck, estimate
from model_monitor.method.draw import Draw, Sample
from model_monitor.method.harm_check import HarmCheck
from model_monitor.method.level import LevelAnswer, LevelCheck
from model_monitor.method.missing_labels import MOST_MARKED, SAMPLE_OF_THE_REST, TOLERATED_MARKED, could_overturn
from model_monitor.method.ratio_test import labels_to_rule_out
from model_monitor.method.standing_alarm import Observation
from model_monitor.method.task import NEVER_LABELLED, Task
from model_monitor.method.verdicts import (
    EVERY_LABEL,
    FIRST_ASK,
    MAX_LABELS,
    Cause,
    ErrorAnswer,
    Positions,
    Status,
    no_rows,
)


@dataclass(frozen=True)
class Verdict:
    status: Status
    # None unless it is hurt.
    cause: Cause | None
    error: ErrorAnswer
    level: LevelAnswer | None
    ask: Positions
    # Rows with no label that could overturn the answer, and rows that are marked as never to have one.
    missing: int = 0
    marked: int = 0

    def observed_in(self, period: date) -> Observation:
        return Observation(period, self.error.measure, self.level.measure if self.level else None)


class HarmJudge:
    def __init__(self, task: Task, predictions: Floats, truths: Floats, false_alarm_rate: float) -> None:
        """From a reference in which every row has its label."""
        self.task, self._false_alarm_rate, self.rows = task, false_alarm_rate, truths.size
        scores, losses = task.scores(predictions), task.losses(predictions, truths)
        if not losses.any():
            raise DriftgateError("The reference has no errors at all. Give rows that the model never learned.")
        # It draws the rows to label for every kind of error.
        self.mean_loss = HarmCheck.fit(
            scores, losses, is_regression=task.kind == "regression", false_alarm_rate=false_alarm_rate
        )
        self._by_class = self._class_check(predictions, truths) if task.is_judged_by_class else None
        self.level, self._alpha = LevelCheck(task, predictions, truths), self.mean_loss.test.alpha_at_the_line

    @property
    def usual_error(self) -> float:
        return self._by_class.usual_error if self._by_class else self.mean_loss.usual_loss

    @property
    def labels_needed(self) -> float:
        """About how many labels a verdict takes on a batch like the reference."""
        if self._by_class:
            return float(self._by_class.labels_needed)
        return labels_to_rule_out(self.mean_loss.sampler.weighted_squared_cv)

    def read(
        self, predictions: Floats, truths: Floats, uniforms: Callable[[], Floats], *, labels_are_random: bool = False
    ) -> Verdict:
        """`truths` are NaN without a label. `uniforms` decide the draw, and are asked for only if there is one."""
        is_marked = truths == NEVER_LABELLED
        truths = np.where(is_marked, np.nan, truths)
        is_known, marked = np.isfinite(truths), int(is_marked.sum())

        def draw() -> Draw:
            sampled = is_known if labels_are_random else None
            return self.mean_loss.sampler.draw(self.task.scores(predictions), uniforms(), sampled).without(is_marked)

        too_many_marked = marked if could_overturn(marked, truths[is_known], self.task, TOLERATED_MARKED) else 0
        if not is_known.any() or is_known[~is_marked].mean() < EVERY_LABEL:
            verdict = self._on_sample(Sample(draw(), is_known), predictions, truths, too_many_marked)
        else:
            missing = int((~is_known & ~is_marked).sum())
            is_in_doubt = not labels_are_random and could_overturn(missing, truths[is_known], self.task)
            verdict = self._on_every_label(predictions, truths, missing * is_in_doubt, too_many_marked)
            if is_in_doubt and verdict.status != "hurt":
                verdict = self._with_the_rest(verdict, draw(), predictions, truths)
        verdict = replace(verdict, ask=verdict.ask[~is_marked[verdict.ask]], marked=marked)
        return self._with_marks(verdict, truths) if marked and verdict.status != "hurt" else verdict

    def _with_marks(self, verdict: Verdict, truths: Floats) -> Verdict:
        """A few marks among few labels may be chance, so more rows are drawn. Many marks end the asking."""
        error, marked = verdict.error, verdict.marked
        if not could_overturn(marked, truths[error.counted], self.task, TOLERATED_MARKED):
            return verdict
        is_hopeless = marked >= MOST_MARKED and (
            verdict.status != "needs_labels" or marked > TOLERATED_MARKED * error.counted.size
        )
        more = error.waiting[:FIRST_ASK] if verdict.status == "fine" else verdict.ask
        if is_hopeless or not more.size:
            return replace(verdict, status="inconclusive", ask=no_rows(), missing=verdict.missing + marked)
        return replace(verdict, status="needs_labels", ask=more)

    def _class_check(self, predictions: Floats, truths: Floats) -> ClassCheck:
        if (usual := estimate(self.task, predictions, truths, np.ones(truths.size), FEWEST_ROWS)) is None:
            raise DriftgateError(
                f"For {self.task.loss}, the reference needs {FEWEST_ROWS} rows of each of two classes. Give a larger "
                "one, or choose another --loss."
            )
        weights = self.mean_loss.sampler.weights_of(self.task.scores(predictions))
        _, classes, counts = np.unique(truths, return_inverse=True, return_counts=True)
        shares_drawn = np.bincount(classes, weights)[counts >= FEWEST_ROWS] / weights.sum()
        return ClassCheck(self.task, usual, shares_drawn, self._false_alarm_rate)

    def _on_every_label(self, predictions: Floats, truths: Floats, missing: int, marked: int) -> Verdict:
        if self._by_class:
            error = self._by_class.on_every_label(predictions, truths)
        else:
            error = self.mean_loss.on_every_label(self.task.scores(predictions), self.task.losses(predictions, truths))
        rows = error.counted
        level = self.level.read(predictions[rows], truths[rows], error.stands_for, self._alpha, missing + marked)
        return _combined(error, level, missing)

    def _on_sample(self, sample: Sample, predictions: Floats, truths: Floats, marked: int = 0) -> Verdict:
        if self._by_class:
            error = self._by_class.on_sample(sample, predictions, truths)
        else:
            error = self.mean_loss.on_sample(sample, self.task.losses(predictions, truths))
        rows, weights, level = sample.counted, sample.stands_for, None
        missing = sample.skipped.size if could_overturn(sample.skipped.size, truths[rows], self.task) else 0
        if sample.drawn.size >= FIRST_ASK:
            alpha = SHARE_PER_LOOK * self._alpha
            level = self.level.read(
                predictions[rows], truths[rows], weights, alpha, (missing + marked) * weights.mean()
            )

        verdict = _combined(error, level, missing)
        if verdict.status == "fine" and missing:
            return replace(verdict, status="needs_labels", ask=sample.skipped)
        if error.status == "fine" and level and verdict.status != "hurt" and not level.is_settled:
            room = int(max(MAX_LABELS, self.labels_needed)) - rows.size
            ask = sample.waiting[: max(min(int(GROWTH * rows.size), room), 0)]
            return replace(verdict, status="needs_labels" if ask.size else "inconclusive", ask=ask)
        return verdict

    def _with_the_rest(self, verdict: Verdict, draw: Draw, predictions: Floats, truths: Floats) -> Verdict:
        """Nearly all rows have a label. The start of the draw, up to its first gap, is a fair sample of them all."""
        gaps = np.flatnonzero(np.isnan(truths[draw.order]))
        whole, rest = draw.order[: gaps[0]], draw.order[gaps]
        # Beyond that start, gaps are as dense as they once were within it.
        if whole.size * rest.size / (draw.order.size - whole.size) >= SAMPLE_OF_THE_REST:
            is_in_sample: Mask = np.isin(np.arange(truths.size), whole)
            sampled = self._on_sample(Sample(draw, is_in_sample), predictions, np.where(is_in_sample, truths, np.nan))
            if sampled.status == "hurt" or sampled.status == verdict.status == "fine":
                return sampled
        step = max(2 * SAMPLE_OF_THE_REST, whole.size * rest.size // draw.order.size)
        return replace(verdict, status="needs_labels", ask=rest[:step])


def _combined(error: ErrorAnswer, level: LevelAnswer | None, missing: int) -> Verdict:
    if error.status == "hurt" or (level and level.is_off):
        return Verdict("hurt", "error" if error.status == "hurt" else "level", error, level, no_rows(), missing)
    status = "inconclusive" if error.status == "fine" and level and level.looks_off else error.status
    return Verdict(status, None, error, level, error.ask, missing)
