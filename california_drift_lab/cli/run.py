"""`run`: runs the Dagster job over the whole grid, and prints the scoreboard."""

from pathlib import Path
from typing import Annotated, cast

from typer import Option

from california_drift_lab.settings import LabSettings
from drift_core.errors import DriftgateError
from drift_core.terminal import errors_as_messages, given_flags, say, show_table


def run(
    data: Annotated[Path | None, Option(metavar="FILE", help="StatLib's cal_housing.data; else a download.")] = None,
    sample: Annotated[bool, Option("--sample", help="Use generated districts.")] = False,
    seed: Annotated[int | None, Option(metavar="N", help="The seed of the batch draws; 0 by default.")] = None,
    output: Annotated[str | None, Option(metavar="DIR", help="The output folder; output/lab by default.")] = None,
) -> None:
    """Send 5 kinds x 100 batches to a house-price model, and score each monitor against the true harm."""
    # Imported late, so that help and the other subcommands need none of Dagster's start-up time.
    from california_drift_lab.defs import JOB_NAME, WHOLE_GRID, build_definitions
    from california_drift_lab.lab import Lab
    from california_drift_lab.method.scoreboard import Scoreboard
    from california_drift_lab.outputs.report import PAGE
    from drift_core.orchestration.runner import open_instance, run_job

    chosen = given_flags(data=data, sample=sample, seed=seed, output=output)
    with errors_as_messages():
        lab = Lab(LabSettings.load(chosen))
        lab.housing.require_pinned()
        say(f"Read {lab.title}: {len(lab.housing.rows):,} rows.")
        say("Training the models and judging every batch...", style="dim")
        with open_instance() as instance:
            if not run_job(build_definitions(lambda: lab).resolve_job_def(JOB_NAME), instance, tags=WHOLE_GRID):
                raise DriftgateError("A check stopped the lab. Is another run using the same output folder?")
        LabSettings.remember(chosen)
        board = cast(Scoreboard, lab.store.load("scoreboard", None))
    scores = board.scenarios
    say()
    show_table(
        ["Of 100 batches", *scores],
        [
            ["mean error", *(f"${score.mean_error:,.0f}" for score in scores.values())],
            ["model hurt", *(score.hurt for score in scores.values())],
            *([f"{name} rang", *(score.rang[name] for score in scores.values())] for name in board.monitors),
        ],
    )
    say(f"\nReport: {lab.store.folder.root / PAGE}")
