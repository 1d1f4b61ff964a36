"""Tells from a reference what kind of model it is of, and reads that model's predictions and true values."""

import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError, UsageError
from drift_core.statistics.values import Floats, Mask
from drift_core.tables import Table, column_key
from model_monitor.ingest.cells import as_categories, as_floats, kind_of
from model_monitor.method import CLASSIFIER_LOSSES, REGRESSION_LOSSES
from model_monitor.method.task import NEVER_LABELLED, NO_LABEL, Task

PROBABILITY_PREFIX = "proba_"

_SHORT_NAMES = {
    "mae": "absolute_error",
    "mse": "squared_error",
    "mape": "percentage_error",
    "logloss": "log_loss",
    "zero_one": "error_rate",
    "auc": "ranking_error",
}
_MOST_CLASSES = 200
_MOST_GRADES = 12


def read_predictions(task: Task, table: Table) -> Floats:
    """A row per row of the table, with NaN where there is none."""
    if task.form == "class":
        return _positions(task, table, task.columns[0])[:, None]
    values = np.column_stack([_finite(table, key) for key in task.columns])
    if task.form != "value":
        for key, column in zip(task.columns, values.T, strict=True):
            table.refuse_where((column < -1e-6) | (column > 1 + 1e-6), key, "is not a probability from 0 to 1")
    if task.form == "probabilities":
        is_off = np.abs(values.sum(axis=1) - 1) > 0.01 + 0.005 * len(task.columns)
        table.refuse_where(is_off, task.columns[0], "does not add up to 1 with the other classes' probabilities")
    return values


def read_truths(task: Task, table: Table, key: str) -> Floats:
    """NaN for a blank, and `NEVER_LABELLED` for a row that is marked so."""
    cells = table.rows[key]
    is_marked = _marked(cells) if class_key(NO_LABEL) not in task.classes else np.zeros(len(cells), bool)
    if is_marked.any():
        table = replace(table, rows=cells.mask(is_marked).to_frame(key))
    if task.form == "value":
        truths = _finite(table, key)
        if task.loss == "percentage_error":
            table.refuse_where(truths == 0, key, "has no percentage error. Choose another --loss")
    else:
        truths = _positions(task, table, key)
        if task.kind == "binary":
            table.refuse_where(truths >= 2, key, f"is neither of the classes {' and '.join(task.classes)}")
    return np.where(is_marked, NEVER_LABELLED, truths) if is_marked.any() else truths


def find_task(
    reference: Table, prediction: str, target: str, ignored: Collection[str], loss: str | None, positive: str | None
) -> Task:
    """From the reference alone. `loss` settles what its values leave open."""
    loss = loss and _SHORT_NAMES.get(column_key(loss), column_key(loss))
    if loss not in (None, *REGRESSION_LOSSES, *CLASSIFIER_LOSSES):
        raise UsageError(f"There is no loss {loss}. Choose from {', '.join((*REGRESSION_LOSSES, *CLASSIFIER_LOSSES))}.")
    regression = Task("regression", loss or REGRESSION_LOSSES[0], "value", columns=(prediction,))
    are_numbers = [kind_of(reference, key) == "numeric" for key in (prediction, target)]
    if loss in REGRESSION_LOSSES:
        return regression
    # A first look spares a regression on a million rows from having its values sorted as classes.
    has_many = reference.rows[target].iloc[: 20 * _MOST_CLASSES].nunique() > _MOST_CLASSES
    classes = () if has_many else tuple(sorted(_class_names(reference, target, (prediction, target))))
    task = classes and _classifier(reference, prediction, target, ignored, classes, loss, positive)
    if not task and all(are_numbers) and not loss:
        return regression
    if not task:
        raise DriftgateError(
            f"{reference.source}: {reference.titles[prediction]} and {reference.titles[target]} fit no classifier, "
            f"{'as --loss asks for' if loss else 'and are not both numbers'}. Give predicted classes, one probability "
            f"for two classes, or a column {PROBABILITY_PREFIX}<class> for each."
        )
    if task.form == "class" and loss not in (None, "error_rate", "balanced_error_rate"):
        raise UsageError(f"{loss} needs probabilities, and {reference.titles[prediction]} holds classes.")
    return replace(task, loss=loss or task.loss)


def _classifier(
    reference: Table,
    prediction: str,
    target: str,
    ignored: Collection[str],
    classes: tuple[str, ...],
    loss: str | None,
    positive: str | None,
) -> Task | None:
    by_class = {
        _class_of(key): key
        for key in sorted(reference.titles)
        if key.startswith(PROBABILITY_PREFIX) and key not in ignored
    }
    if len(by_class) > 1 and by_class.keys() & set(classes):
        if lacking := sorted(set(classes) - by_class.keys()):
            raise DriftgateError(
                f"{reference.source} has no column {PROBABILITY_PREFIX}{lacking[0]}, though it has that class."
            )
        return Task(_kind(by_class), "ranking_error", "probabilities", tuple(by_class), tuple(by_class.values()))

    said = _class_names(reference, prediction, (prediction, target))
    are_numbers = all(kind_of(reference, key) == "numeric" for key in (prediction, target))
    are_whole = all(name.lstrip("-").isdecimal() for name in (*said, *classes))
    if len(said & set(classes)) > len(said) / 2 and (are_whole or not are_numbers or loss):
        every = tuple(sorted({*classes, *said}))
        if are_numbers and len(every) > 2 and not loss and _errs_nearby(reference, prediction, target):
            if len(every) > _MOST_GRADES:
                return None
            raise _ambiguous(reference, target, "may be classes, or counts or grades", "balanced_error_rate")
        return Task(_kind(every), "balanced_error_rate", "class", every, (prediction,))

    if len(classes) == 1 and set(classes) < {"0", "1"}:
        classes = ("0", "1")
    if len(classes) != 2 or kind_of(reference, prediction) != "numeric":
        return None
    chances = as_floats(reference, prediction)
    if ((chances < -1e-6) | (chances > 1 + 1e-6)).any():
        if not are_numbers:
            return None
        raise _ambiguous(reference, target, "has two values, but the predictions are not probabilities", None)
    named = [name for name, key in by_class.items() if key == prediction]
    last = _positive_class(reference, target, chances, classes, positive or next(iter(named), None))
    return Task(
        "binary", "ranking_error", "probability", (*(name for name in classes if name != last), last), (prediction,)
    )


def _positive_class(reference: Table, target: str, chances: Floats, classes: tuple[str, ...], named: str | None) -> str:
    """Unless it is named, or is 1: the class whose rows clearly get the higher probabilities."""
    if named is not None:
        if (key := named if named in classes else _class_of(class_key(named))) not in classes:
            raise UsageError(f"There is no class {named}. The classes are {' and '.join(classes)}.")
        return key
    if classes == ("0", "1"):
        return "1"
    positions = read_truths(Task("binary", "brier", "class", classes), reference, target)
    correlation = pd.Series(chances).corr(pd.Series(positions))
    if not abs(correlation) * np.sqrt(len(chances)) > 4:
        raise UsageError(
            f"It is not clear whether the predictions are the probability of {' or of '.join(classes)}. "
            "Name it with --positive-class."
        )
    return classes[int(correlation > 0)]


def _errs_nearby(reference: Table, prediction: str, target: str) -> bool:
    """Whether wrong answers lie closer to the truth than chance would put them, as they do only if order matters."""
    said, truths = as_floats(reference, prediction), as_floats(reference, target)
    is_wrong = np.abs(said - truths) > 0
    step = int(is_wrong.sum()) // 300 + 1
    by_chance = np.abs(np.subtract.outer(np.sort(said[is_wrong])[::step], np.sort(truths[is_wrong])[::step]))
    return bool(is_wrong.any() and np.abs(said - truths)[is_wrong].mean() < 0.88 * by_chance[by_chance > 0].mean())


def _ambiguous(reference: Table, target: str, doubt: str, classifier_loss: str | None) -> UsageError:
    other = f"--loss {classifier_loss}" if classifier_loss else "probabilities from 0 to 1"
    return UsageError(
        f"{reference.source}: {reference.titles[target]} {doubt}. Give {other} for a classifier, or "
        "--loss absolute_error for a regression."
    )


def class_key(name: str) -> str:
    """As it would stand in a column's key, but -1 stays a number."""
    return name if name[1:].isdecimal() else column_key(name)


def _marked(cells: pd.Series) -> Mask:
    # The mark has a space, and looking for that is many times quicker.
    if cells.dtype.kind != "O" or not (text := cells.astype("str")).str.contains(" ", regex=False).any():
        return np.zeros(len(cells), bool)
    return text.str.fullmatch(rf"\s*{NO_LABEL}\s*", case=False).to_numpy(bool)


def _class_names(reference: Table, key: str, columns: Collection[str]) -> set[str]:
    """By their keys, so that Yes is yes. Names that one of the `columns` tells apart only by case stay as they are."""
    names = {each: as_categories(reference, each).categories.tolist() for each in columns if _has_text(reference, each)}
    merging = {
        folded for each in names.values() for folded, count in Counter(map(class_key, each)).items() if count > 1
    }
    own = names[key] if key in names else as_categories(reference, key).categories.tolist()
    return {name if class_key(name) in merging else class_key(name) for name in own}


def _has_text(table: Table, key: str) -> bool:
    return table.rows[key].dtype.kind == "O"


def _class_of(key: str) -> str:
    name = key.removeprefix(PROBABILITY_PREFIX).removesuffix(".0")
    return {"true": "1", "false": "0"}.get(name, name)


def _kind(classes: Collection[str]) -> Literal["binary", "multiclass"]:
    return "binary" if len(classes) == 2 else "multiclass"


def _finite(table: Table, key: str) -> Floats:
    values = as_floats(table, key)
    table.refuse_where(np.abs(values) > 1e100, key, "is infinite, or too large to compute with")
    return values


def _positions(task: Task, table: Table, key: str) -> Floats:
    given = as_categories(table, key)
    keys = [name if name in task.classes else class_key(name) for name in given.categories]
    known = pd.Index(task.classes).get_indexer(pd.Index(keys))
    strange = [len(task.classes) + zlib.crc32(key.encode()) for key in keys]
    return np.append(np.where(known < 0, strange, known), np.nan).take(given.codes)
