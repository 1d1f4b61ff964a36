"""`monitor`: a log's history, period by period, with no settings file and no Dagster."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from drift_core.display.terminal import DecimalFlag, ExitStatus, errors_as_messages, say, show_table
from drift_core.errors import DriftgateError, UsageError
from model_monitor.cli import flags
from model_monitor.method import FALSE_ALARM_RATE, Every

if TYPE_CHECKING:
    from model_monitor.outputs.history import History

_NEEDED = ("log", "time", "every", "reference_until", "id", "prediction", "target")
_PERIODS_SHOWN = 10


def monitor(
    context: Context,
    log: Annotated[
        str | None,
        Argument(metavar="LOG", help="Parquet, CSV or JSON Lines: a file, a folder, or a URL of S3 or PostgreSQL."),
    ] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="When each prediction was made.")] = None,
    every: Annotated[Every | None, Option(help="The period.")] = None,
    reference_until: Annotated[
        datetime | None, Option(metavar="DATE", formats=["%Y-%m-%d"], help="Rows before this day are the reference.")
    ] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="Names each prediction.")] = None,
    prediction: Annotated[str | None, Option(metavar="COLUMN", help="The model's value, class or probability.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true value.")] = None,
    labels: Annotated[str | None, Option(metavar="FILE", help="True values by id, in any form that a log has.")] = None,
    reference_from: Annotated[
        datetime | None, Option(metavar="DATE", formats=["%Y-%m-%d"], help="Rows before this day are not read.")
    ] = None,
    time_zone: Annotated[str | None, Option(metavar="ZONE", help="In which a day begins; UTC by default.")] = None,
    table: Annotated[str | None, Option(metavar="NAME", help="The log's table, in a database.")] = None,
    labels_table: Annotated[str | None, Option(metavar="NAME", help="The labels' table.")] = None,
    labels_per_period: Annotated[int | None, Option(metavar="N", help="How many to ask for; 50 by default.")] = None,
    labels_are_random: flags.LabelsAreRandom = False,
    loss: flags.Loss = None,
    positive_class: flags.PositiveClass = None,
    categorical: flags.Categorical = None,
    ignore: flags.Ignore = None,
    false_alarm_rate: flags.FalseAlarmRate = FALSE_ALARM_RATE,
    seed: flags.Seed = 0,
    decimal: DecimalFlag = None,
    sample: Annotated[bool, Option("--sample", help="Use a generated log.")] = False,
    output: Annotated[str | None, Option(metavar="DIR", help="The output folder; output/monitor by default.")] = None,
) -> None:
    """Judge each period of a model's log, and say whether harm has built up. Run it again as rows and labels arrive.

    Exit status: 0 no alarm stands, 1 error, 2 bad usage, 3 the alarm stands.
    """
    from model_monitor.outputs.history import PAGE, History, history_files, label_files
    from model_monitor.settings import SAMPLE, Monitors
    from model_monitor.watch import Watch

    with errors_as_messages():
        given = {name: value for name, value in context.params.items() if value not in (None, ()) and name != "sample"}
        if sample and (log or labels):
            raise UsageError("--sample takes no log and no labels.")
        if lacking := [name for name in _NEEDED if name not in given and not sample]:
            raise UsageError(f"Give {', '.join('LOG' if each == 'log' else _flag(each) for each in lacking)}.")
        given = SAMPLE | given if sample else {"output": "output/monitor"} | given
        places = {name: _from_here(given[name]) for name in ("log", "labels", "output") if name in given}
        name = "sample" if sample else "monitor"
        watch = Watch(name, Monitors.checked({name: given | places}).by_name[name])
        History(watch).require_room()
        try:
            watch.log.survey()
            judged = watch.judge(each.period for each in watch.readings() if each.status == "not_run")
            (history := History(watch)).publish()
            history.publish_rows_to_label()
        except DriftgateError:  # An earlier run's answer must not pass for this one's.
            for files in (history_files(watch.folder), label_files(watch.folder)):
                if files.present():
                    files.withdraw()
            raise
    _show(history, len(judged))
    say(f"Report: {watch.folder.root / PAGE}")
    if history.alarm:
        raise Exit(ExitStatus.STOPPED)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _from_here(location: str) -> str:
    return location if "://" in location else str(Path(location).expanduser().absolute())


def _show(history: "History", judged: int) -> None:
    from model_monitor.method.reading import as_ratio
    from model_monitor.outputs.history import TO_LABEL

    watch = history.watch
    say(f"The model is taken as {watch.monitor.task.description}.")
    rows, until = watch.monitor.harm_check.reference_rows, watch.settings.reference_until
    say(f"The reference is {rows:,} rows from before {until}.")
    say(f"Periods: {len(history.readings):,}, of which {judged:,} were new or changed. The latest:\n")
    show_table(
        ["From", "Rows", "Result", "Error ratio", "Labels wanted", "Drifted"],
        [
            [
                each.period,
                f"{each.rows:,}",
                each.status.replace("_", " "),
                "" if each.error_ratio is None else as_ratio(each.error_ratio),
                len(each.label_next) or "",
                ", ".join(each.drifted),
            ]
            for each in history.readings[-_PERIODS_SHOWN:]
        ],
    )
    say()
    unreadable = [f"{each.period}: {each.summary}" for each in history.readings if each.status == "unreadable"]
    counted = [f"Periods that can't be read: {len(unreadable):,}. {unreadable[0]}"] if unreadable else []
    latest = [f"{each.period}: {' '.join(each.notes)}" for each in history.readings[-_PERIODS_SHOWN:] if each.notes]
    for note in filter(None, (*watch.notes(), *counted, *latest[-1:], history.broken_feed)):
        say(note, style="yellow")
    say(history.summary, style="bold")
    if history.labels_wanted:
        say(f"Labels wanted: {history.labels_wanted:,}, in {watch.folder.root / TO_LABEL}")
