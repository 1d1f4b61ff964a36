"""`check`: input drift and `harm_check` for a team's own model."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from drift_core.display.terminal import DecimalFlag, ExitStatus, errors_as_messages, say, say_what_was_read, show_table
from drift_core.errors import DriftgateError
from drift_core.settings import local_path
from drift_core.storage.folder import Folder
from drift_core.tables import DecimalMark, Table, read_tables
from model_monitor.method import FALSE_ALARM_RATE


def check(
    reference: Annotated[Path, Option(metavar="FILE", help="Ordinary rows, with predictions and true values.")],
    batch: Annotated[Path, Option(metavar="FILE", help="The new rows, with ids and predictions.")],
    id_column: Annotated[str, Option("--id", metavar="COLUMN", help="Names each row of the batch.")],
    prediction: Annotated[str, Option(metavar="COLUMN", help="The model's answer.")],
    target: Annotated[str, Option(metavar="COLUMN", help="The true value.")],
    labels: Annotated[Path | None, Option(metavar="FILE", help="The true values so far, by id.")] = None,
    importance: Annotated[Path | None, Option(metavar="FILE", help="A table of column and importance.")] = None,
    categorical: Annotated[list[str] | None, Option(metavar="COLUMN", help="Read its numbers as categories.")] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="It is not an input of the model.")] = None,
    false_alarm_rate: Annotated[
        float, Option(metavar="RATE", min=0.001, max=0.2, help="On ordinary batches.")
    ] = FALSE_ALARM_RATE,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32, help="Chooses the rows to label.")] = 0,
    decimal: DecimalFlag = None,
    output: Annotated[str, Option(metavar="DIR", help="The output folder.")] = "output/check",
) -> None:
    """Report a batch's drift and the rows to label; with their labels, say whether the model is hurt.

    Exit status: 0 no harm found so far, 1 error, 2 bad usage, 3 hurt.
    """
    # Imported late, so that help needs none of scikit-learn's start-up time.
    from model_monitor.method.assessment import assess
    from model_monitor.method.inputs import Columns, read_importance, read_inputs
    from model_monitor.outputs.check import CHECK_PAGE, check_files, publish_check

    columns = Columns(id_column, prediction, target, categorical or (), ignore or ())
    with errors_as_messages():
        folder = Folder(output if "://" in output else local_path(output))
        check_files(folder).require_room()
        tables = [_read(path, columns.keys, decimal) for path in (reference, batch)]
        given = _read(labels, columns.keys, decimal) if labels else None
        weights = (
            read_importance(_read(importance, ("column", "importance"), DecimalMark.POINT)) if importance else None
        )
        found = assess(read_inputs(tables[0], tables[1], given, columns), weights, false_alarm_rate, seed)
        publish_check(folder, found, seed)
    say()
    show_table(
        ["Column", "Result", "PSI", "Blanks", "New categories"],
        [
            [
                each.column,
                each.status.replace("_", " "),
                "" if each.psi is None else f"{each.psi:.3f} (line {each.psi_line:.2f})",
                f"{each.missingness_delta:+.0%}",
                ", ".join(each.new_categories[:3]),
            ]
            for each in (found.predictions, *found.inputs)
        ],
    )
    say(f"\n{found.summary}", style="bold")
    if found.label_next:
        say(f"Label next: {', '.join(found.label_next)}")
    if found.labels_not_counted:
        say(f"Labels not counted: {found.labels_not_counted:,}. Only drawn rows count, in order and up to the answer.")
    for note in found.notes:
        say(note, style="yellow")
    say(f"Report: {folder.root / CHECK_PAGE}")
    if found.harm.status == "hurt":
        raise Exit(ExitStatus.STOPPED)


def _read(path: Path, known: Collection[str], decimal: DecimalMark | None) -> Table:
    table, *others = read_tables(path, known, decimal)
    if others:
        raise DriftgateError(f"{path} has {len(others) + 1} sheets with these columns. Give a file with one.")
    say_what_was_read(table)
    return table
