"""Both steps of the check: what the inputs show, and what the labels show so far."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from drift_core.errors import DriftgateError
from drift_core.statistics.values import Floats
from drift_core.tables import column_key
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.column_drift import ColumnDrift, common_categories, compare_column
from model_monitor.method.expected_error import expect_errors
from model_monitor.method.harm_check import HarmCheck, HarmReading
from model_monitor.method.inputs import Inputs

INPUTS_PROVE_NOTHING = "Inputs and predictions can neither prove harm nor rule it out. Only labels can."
LABELS_ASKED_AT_ONCE = 20

_Positions = NDArray[np.intp]

# The error model needs no more than a random sample of this size from either table.
_SAMPLE_ROWS = 20_000
# How often noise alone may flag any column.
_CHANCE_OF_DRIFT = 0.01


@dataclass(frozen=True)
class Assessment:
    harm: HarmReading
    check: HarmCheck
    false_alarm_rate: float
    label_next: tuple[str, ...]
    labels_not_counted: int
    usual_error: float
    # On the rows that were counted. Stopping early makes both noisy and, after an alarm, too large.
    labelled_error: float | None
    labelled_bias: float | None
    inputs: tuple[ColumnDrift, ...]
    importance: dict[str, float]
    predictions: ColumnDrift
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        if self.labelled_error is None or self.harm.status == "needs_labels":
            return f"NO ANSWER YET: label {len(self.label_next)} more rows. {INPUTS_PROVE_NOTHING}"
        used = self.harm.labels_used
        errors = f"Mean error: {self.labelled_error:,.6g} on {used} random labels, and {self.usual_error:,.6g} usually."
        if self.harm.status == "hurt":
            return f"HURT: the errors are larger than chance explains. {errors}"
        if self.harm.status == "inconclusive":
            return f"INCONCLUSIVE: most rows look usual, but a few are far off, so read their labels. {errors}"
        ending = " The labels ran out before the evidence was strong." if used == self.check.max_labels else ""
        return f"FINE: no sign of harm, though a small or rare one could go unseen. {errors}{ending}"


def assess(
    given: Inputs,
    importance: Mapping[str, float] | None = None,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    seed: int = 0,
) -> Assessment:
    reference, batch = given.reference, given.batch
    weights = _importance_by_title(importance or {}, list(reference.inputs.columns))
    pairs = pd.DataFrame({"prediction": reference.predictions, "truth": reference.truths})
    # Equal pairs are numbered, or they would enter the sample all together or not at all.
    learned = _shuffled(pairs.assign(repeat=pairs.groupby(["prediction", "truth"]).cumcount()), seed)
    drawn = _shuffled(given.batch_ids, seed)
    errors = (reference.truths - reference.predictions).to_numpy()
    if not errors[learned].any():
        raise DriftgateError("The reference has no errors at all. Give rows that the model never learned.")

    chance = _CHANCE_OF_DRIFT / (len(reference.inputs.columns) + 1)
    drifts = [
        compare_column(name, reference.inputs[name], batch.inputs[name], chance) for name in reference.inputs.columns
    ]
    # The error model would have to guess about a column that has moved, such as a date.
    steady = [drift.column for drift in drifts if drift.status == "steady"]
    with threadpool_limits(1, user_api="openmp"):  # The samples are small, and threads only contend.
        on_reference, on_batch = _expect(given, steady, learned, drawn, errors[learned])
    check = HarmCheck.calibrate(errors[learned], on_reference, drawn.size, false_alarm_rate)
    predictions, truths = batch.predictions.to_numpy()[drawn], batch.truths.to_numpy()[drawn]
    harm = check.run(predictions, on_batch, truths.__getitem__)

    unlabelled = drawn[: check.max_labels][np.isnan(truths[: check.max_labels])]
    wanted = unlabelled[: LABELS_ASKED_AT_ONCE if harm.status == "needs_labels" else 0]
    counted = (truths - predictions)[: harm.labels_used]
    return Assessment(
        harm=harm,
        check=check,
        false_alarm_rate=false_alarm_rate,
        label_next=tuple(given.batch_ids.iloc[wanted]),
        labels_not_counted=given.labels_given - harm.labels_used,
        usual_error=float(np.abs(errors[learned]).mean()),
        labelled_error=float(np.abs(counted).mean()) if counted.size else None,
        labelled_bias=float(counted.mean()) if counted.size else None,
        inputs=tuple(sorted(drifts, key=lambda each: (-weights.get(each.column, -np.inf), *_urgency(each)))),
        importance=weights,
        predictions=compare_column("prediction", reference.predictions, batch.predictions, chance),
        notes=given.notes,
    )


def _urgency(drift: ColumnDrift) -> tuple[bool, float]:
    return drift.status == "steady", -(drift.psi or 0)


def _importance_by_title(importance: Mapping[str, float], titles: list[str]) -> dict[str, float]:
    by_key = {column_key(title): title for title in titles}
    if unknown := [name for name in importance if column_key(name) not in by_key]:
        raise DriftgateError(f"The importance names {unknown[0]}, which is not an input. They are {', '.join(titles)}.")
    return {by_key[column_key(name)]: float(value) for name, value in importance.items()}


def _shuffled(identity: pd.Series | pd.DataFrame, seed: int) -> _Positions:
    """Positions in the order of a hash, so that every run draws the same rows however the file is sorted."""
    hashes = pd.util.hash_pandas_object(identity, index=False, categorize=False).to_numpy()
    return np.argsort(pd.util.hash_array(hashes + np.uint64(seed)), kind="stable")[:_SAMPLE_ROWS]


def _expect(
    given: Inputs, steady: list[str], learned: _Positions, drawn: _Positions, errors: Floats
) -> tuple[Floats, Floats]:
    old, new = given.reference.inputs.iloc[learned], given.batch.inputs.iloc[drawn]
    columns = [_as_numbers(old[name], new[name]) for name in steady]
    predictions = np.concatenate([given.reference.predictions.iloc[learned], given.batch.predictions.iloc[drawn]])
    both = np.column_stack([*columns, predictions])
    return expect_errors(both[: learned.size], errors, both[learned.size :])


def _as_numbers(old: pd.Series, new: pd.Series) -> Floats:
    """For trees, which need only an order: categories go by how common they are, and blanks below everything."""
    both = pd.concat([old, new])
    if old.dtype.kind != "f":
        common_first = common_categories(old)
        positions = common_first.get_indexer(pd.Index(both))
        both = pd.Series(np.where(positions < 0, len(common_first), positions), dtype=float).mask(
            both.isna().to_numpy()
        )
    return np.asarray(both.fillna(np.nan_to_num(both.min()) - 1), dtype=float)
