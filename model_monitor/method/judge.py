"""Judges typed rows against a reference: harm, drift, and where it hurts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.statistics.values import Floats
from model_monitor.method.column_drift import ColumnDrift, ColumnProfile
from model_monitor.method.harm_check import HURT_RATIO, HarmCheck, HarmReading, log_wealth
from model_monitor.method.reading import Reading, WrongRow
from model_monitor.method.rows import Kind, Rows, Values, id_hashes
from model_monitor.method.segments import Segment, SegmentFinder, find_segment
from model_monitor.method.task import Task

MIN_REFERENCE_ROWS = 100
# How often noise alone may flag any column, whose four or so tests share it.
_CHANCE_OF_DRIFT = 0.01
_ROWS_NAMED = 10
# A key that no column can have.
_PREDICTION = "the prediction"


@dataclass(frozen=True)
class Input:
    """One column of the reference. Its kind is None if it is blank."""

    title: str
    kind: Kind | None
    values: Values


class Judge:
    """What is usual, as the reference shows it. `source` names the reference in errors."""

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
    ) -> None:
        self.task, self.importance, self.seed = task, importance, seed
        is_complete = np.isfinite(truths) & np.isfinite(predictions).all(axis=1)
        self._incomplete_rows = int((~is_complete).sum())
        require_rows(source, int(is_complete.sum()), MIN_REFERENCE_ROWS)
        self._predictions, self._truths = predictions[is_complete], truths[is_complete]
        self._losses = self.task.losses(self._predictions, self._truths)
        if not self._losses.any():
            raise DriftgateError("The reference has no errors at all. Give rows that the model never learned.")

        scores, is_regression = self.task.scores(self._predictions), self.task.kind == "regression"
        self.harm_check = HarmCheck.fit(
            scores, self._losses, is_regression=is_regression, false_alarm_rate=false_alarm_rate
        )
        self._columns = {key: replace(each, values=each.values[is_complete]) for key, each in inputs.items()}
        self._columns[_PREDICTION] = Input("prediction", None, self._as_column(self._predictions))
        chance = _CHANCE_OF_DRIFT / (4 * len(self._columns))
        self._profiles = {
            key: ColumnProfile(each.title, each.kind, each.values, chance) for key, each in self._columns.items()
        }

    def read(
        self, rows: Rows, truths: Floats, *, labels_are_random: bool = False, in_full: bool = True
    ) -> tuple[Reading, HarmReading]:
        """Truths are NaN where there is no label. Inputs that `rows` lack are not compared.

        Unless `in_full`, it leaves out two figures that are slow, and that no verdict needs: KS and the mix ratio.
        """
        self._require_not_copied(rows, truths)
        scores, losses = self.task.scores(rows.predictions), self.task.losses(rows.predictions, truths)
        sampled = np.isfinite(truths) if labels_are_random else None
        harm = self.harm_check.read(scores, losses, lambda: self.harm_check.draw(scores, self._luck(rows), sampled))
        columns = {**rows.inputs, _PREDICTION: self._as_column(rows.predictions)}
        drifts = {key: self._profiles[key].compare(values, with_ks=in_full) for key, values in columns.items()}
        far_out, (bias, bias_note) = self.harm_check.far_out(scores), self._bias(rows, truths, harm)
        reading = Reading(
            status=harm.status,
            task=self.task,
            rows=len(rows),
            error_ratio=harm.error_ratio,
            error_ratio_interval=harm.interval,
            has_every_label=harm.has_every_label,
            usual_error=self.harm_check.usual_loss,
            labels_used=harm.counted.size,
            labels_not_counted=int(np.isfinite(truths).sum()) - harm.counted.size,
            label_next=tuple(rows.ids.iloc[harm.ask].tolist()) if harm.ask.size else (),
            prediction_drift=drifts.pop(_PREDICTION),
            input_drift=tuple(sorted(drifts.values(), key=self._urgency)),
            segment=self._segment(columns, losses, harm) if harm.status == "hurt" else None,
            worst_rows=self._worst(rows, truths, losses) if harm.status in ("hurt", "inconclusive") else (),
            far_out=tuple(rows.names.iloc[far_out]) if far_out.size else (),
            bias=bias,
            mix_ratio=self.harm_check.mix_ratio(scores) if in_full else np.nan,
            evidence=()
            if harm.has_every_label
            else tuple(log_wealth(harm.estimates, HURT_RATIO * self.harm_check.allowance).tolist()),
            notes=(*self._notes(rows, truths, harm, far_out), *filter(None, [bias_note])),
        )
        return reading, harm

    def _luck(self, rows: Rows) -> Floats:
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

    def _require_not_copied(self, rows: Rows, truths: Floats) -> None:
        """A run of right answers can be real where one answer is nearly always right, so that one doesn't count."""
        if self.task.form not in ("value", "class"):
            return
        usual, is_known = self.task.answers(self._predictions), np.isfinite(truths)
        answers = self.task.answers(rows.predictions)[is_known]
        rounding = self._usual_bias[2] / 50 if self.task.form == "value" else 0  # A copy may have lost its last digits.
        if not answers.size or np.abs(answers - truths[is_known]).max() > rounding:
            return
        is_telling = usual != pd.Series(usual).mode()[0], answers != pd.Series(usual).mode()[0]
        usually_right = ((np.abs(usual - self._truths) <= rounding)[is_telling[0]].sum() + 1) / (
            is_telling[0].sum() + 2
        )
        if usually_right ** is_telling[1].sum() < 1e-6:
            raise copied_labels(answers.size)

    def _segment(self, columns: Mapping[str, Values], losses: Floats, harm: HarmReading) -> Segment | None:
        z = losses[harm.counted] / self.harm_check.usual_loss
        finders = {key: finder for key, finder in self._finders.items() if key in columns}
        return find_segment(finders, {key: columns[key][harm.counted] for key in finders}, z, harm.stands_for)

    @cached_property
    def _finders(self) -> dict[str, SegmentFinder]:
        z = self._losses / self.harm_check.usual_loss
        return {
            key: SegmentFinder(each.title, each.values, z)
            for key, each in self._columns.items()
            if each.kind in ("numeric", "categorical") or key == _PREDICTION
        }

    def _worst(self, rows: Rows, truths: Floats, losses: Floats) -> tuple[WrongRow, ...]:
        wrong = np.flatnonzero(losses > 0)
        if wrong.size > _ROWS_NAMED:
            wrong = wrong[losses[wrong] >= np.partition(losses[wrong], -_ROWS_NAMED)[-_ROWS_NAMED]]
        said = (
            rows.predictions[wrong, 0].tolist()
            if self.task.form == "probability"
            else map(self.task.shown, self.task.answers(rows.predictions[wrong]))
        )
        found = map(
            WrongRow, map(str, rows.ids.array[wrong]), said, map(self.task.shown, truths[wrong]), losses[wrong].tolist()
        )
        return tuple(sorted(found, key=lambda row: (-row.loss, row.id))[:_ROWS_NAMED])

    def _bias(self, rows: Rows, truths: Floats, harm: HarmReading) -> tuple[float | None, str | None]:
        """With a sentence, if it differs from the reference's by three standard errors and a fifth of a usual error."""
        if self.task.form not in ("value", "probability") or harm.error_ratio is None:
            return None, None
        errors, share = (truths - rows.predictions[:, 0])[harm.counted], harm.stands_for / harm.stands_for.sum()
        bias, (usual, usual_variance, usual_size) = float(share @ errors), self._usual_bias
        error = np.sqrt(((share * (errors - bias)) ** 2).sum() + usual_variance)
        if abs(bias - usual) <= max(3 * error, usual_size / 5):
            return bias, None
        return bias, (
            f"Bias: true values are {bias:+,.4g} from the predictions on average, against {usual:+,.4g} in the "
            "reference. That is not harm by itself."
        )

    @cached_property
    def _usual_bias(self) -> tuple[float, float, float]:
        errors = self._truths - self._predictions[:, 0]
        return float(errors.mean()), float(errors.var() / errors.size), float(np.abs(errors).mean())

    def _notes(self, rows: Rows, truths: Floats, harm: HarmReading, far_out: np.ndarray) -> Iterator[str]:
        if far_out.size:
            named = ", ".join(rows.names.iloc[far_out[: 2 * _ROWS_NAMED]])
            yield f"Predictions far outside the reference's range: {far_out.size:,}, starting with {named}."
        if skipped := harm.skipped.size:
            yield f"Drawn rows that have no label: {skipped}. The answer covers only rows that can be labelled."
        if self.task.classes and (strange := int((truths >= len(self.task.classes)).sum())):
            yield f"Labels of a class that the reference lacks: {strange:,}."
        if self._incomplete_rows:
            yield f"Reference rows left out for lack of a prediction or a true value: {self._incomplete_rows:,}."


def copied_labels(count: int) -> DriftgateError:
    return DriftgateError(
        f"All {count:,} labels equal their predictions, so they look copied from them. Give the true values."
    )


def require_rows(source: str, count: int, least: int) -> None:
    if count < least:
        raise DriftgateError(f"{source} has too few rows to judge: {count} usable, of {least} needed.")
