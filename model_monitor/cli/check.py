"""`check`: input drift and `harm_check` for a team's own model."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from drift_core.decimal_mark import DecimalMark
from drift_core.display.terminal import DecimalFlag, ExitStatus, errors_as_messages, say, say_what_was_read, show_table
from drift_core.errors import DriftgateError
from model_monitor.cli import flags
from model_monitor.method import FALSE_ALARM_RATE

if TYPE_CHECKING:
    from drift_core.tables import Table
    from model_monitor.method.reading import Reading

_IDS_SHOWN = 100


def check(
    reference: Annotated[Path, Option(metavar="FILE", help="Ordinary rows, with predictions and true values.")],
    batch: Annotated[Path, Option(metavar="FILE", help="The new rows, with ids and predictions.")],
    id_column: flags.Id,
    prediction: flags.Prediction,
    target: flags.Target,
    labels: Annotated[Path | None, Option(metavar="FILE", help="The true values so far, by id.")] = None,
    labels_are_random: flags.LabelsAreRandom = False,
    loss: flags.Loss = None,
    positive_class: flags.PositiveClass = None,
    importance: Annotated[Path | None, Option(metavar="FILE", help="A table of column and importance.")] = None,
    categorical: flags.Categorical = None,
    ignore: flags.Ignore = None,
    false_alarm_rate: flags.FalseAlarmRate = FALSE_ALARM_RATE,
    seed: flags.Seed = 0,
    decimal: DecimalFlag = None,
    output: Annotated[str, Option(metavar="DIR", help="The output folder.")] = "output/check",
) -> None:
    """Report a batch's drift and the rows to label; with their labels, say whether the model is hurt.

    Exit status: 0 no harm found so far, 1 error, 2 bad usage, 3 hurt.
    """
    from drift_core.settings import local_path
    from drift_core.storage.folder import Folder
    from model_monitor.ingest.schema import read_importance
    from model_monitor.monitor import Columns, Monitor
    from model_monitor.outputs.check import CHECK_PAGE, InputFile, check_files, publish_check

    with errors_as_messages(), ThreadPoolExecutor(1) as aside:
        folder = Folder(output if "://" in output else local_path(output))
        files = check_files(folder)
        files.require_room()
        if files.present():
            files.withdraw()  # First, so that no failure leaves the last batch's answer standing for this one.
        columns = Columns(id_column, prediction, target, categorical or (), ignore or ())
        paths = {"reference": reference, "batch": batch, "labels": labels, "importance": importance}
        named = {role: aside.submit(InputFile.of, path) for role, path in paths.items() if path}
        weights = _read(importance, ("column", "importance"), DecimalMark.POINT) if importance else None
        monitor = Monitor.fit(
            _read(reference, columns.keys, decimal),
            columns,
            loss=loss,
            positive_class=positive_class,
            importance=read_importance(weights) if weights else None,
            false_alarm_rate=false_alarm_rate,
            seed=seed,
        )
        rows = _read(batch, columns.keys, decimal)
        given = None if labels is None else rows if labels == batch else _read(labels, columns.keys, decimal)
        reading = monitor.check(rows, given, labels_are_random=labels_are_random)
        publish_check(folder, monitor.judge, reading, {role: file.result() for role, file in named.items()})

    _show(reading)
    say(f"Report: {folder.root / CHECK_PAGE}")
    if reading.status == "hurt":
        raise Exit(ExitStatus.STOPPED)


def _read(path: Path, known: Collection[str], decimal: DecimalMark | None) -> "Table":
    from drift_core.tables import read_tables

    table, *others = read_tables(path, known, decimal)
    if others:
        raise DriftgateError(f"{path} has {len(others) + 1} sheets with these columns. Give a file with one.")
    say_what_was_read(table)
    return table


def _show(reading: "Reading") -> None:
    say(f"The model is taken as {reading.task.description}.\n")
    say(f"{reading.summary}\n", style="bold")
    show_table(
        ["Column", "Result", "PSI", "Why"],
        [
            [
                each.column,
                each.status.replace("_", " "),
                "" if each.psi is None else f"{each.psi:.3f}",
                "; ".join(each.remarks),
            ]
            for each in (reading.prediction_drift, *reading.input_drift)
        ],
    )
    say()
    for note in reading.notes:
        say(note, style="yellow")
    if reading.labels_not_counted:
        say(f"Labels not counted: {reading.labels_not_counted:,}. For a random sample, give --labels-are-random.")
    if reading.worst_rows:
        say(f"Worst rows: {', '.join(row.id for row in reading.worst_rows)}")
    if reading.label_next:
        say(f"Label next: {', '.join(map(str, reading.label_next[:_IDS_SHOWN]))}")
    if reading.label_next[_IDS_SHOWN:]:
        say(f"... and {len(reading.label_next) - _IDS_SHOWN:,} more, which the report and check.json list.")
    say(f"Next: {reading.next_step}")
