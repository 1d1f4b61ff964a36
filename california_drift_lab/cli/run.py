"""`run` and `stress`: each runs a Dagster job of the lab, and prints its counts.

Dagster and scikit-learn are imported late, so that help needs none of their start-up time.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Context, Option

from drift_core.display.terminal import ReplaceFlag, errors_as_messages, say, show_table
from drift_core.errors import DriftgateError

if TYPE_CHECKING:
    from california_drift_lab.lab import Lab
    from california_drift_lab.method.scoreboard import ScenarioScore, Scoreboard
    from california_drift_lab.method.stress import StressResults

_Data = Annotated[Path | None, Option(metavar="FILE", help="StatLib's cal_housing.data; else a download.")]
_Sample = Annotated[bool, Option("--sample", help="Use generated districts.")]
_Seed = Annotated[int | None, Option(metavar="N", help="The seed of the batch draws; 0 by default.")]
_Output = Annotated[str | None, Option(metavar="DIR", help="The output folder; output/lab by default.")]


def run(
    context: Context,
    data: _Data = None,
    sample: _Sample = False,
    seed: _Seed = None,
    output: _Output = None,
    replace: ReplaceFlag = False,
) -> None:
    """Send 5 kinds x 100 batches to a house-price model, and score each monitor against the true harm."""
    from california_drift_lab.defs import JOB_NAME, WHOLE_GRID
    from california_drift_lab.outputs.files import PAGE

    with errors_as_messages():
        lab = _run_job(JOB_NAME, context.params, replace, WHOLE_GRID)
        _show(cast("Scoreboard", lab.store.load("scoreboard", None)).scenarios)
    say(f"\nReport: {lab.store.folder.root / PAGE}")


def stress(
    context: Context,
    data: _Data = None,
    sample: _Sample = False,
    seed: _Seed = None,
    output: _Output = None,
    replace: ReplaceFlag = False,
) -> None:
    """Try the monitors on falling prices, a regional rise, broken feeds, a creeping rise and harms of each size."""
    from california_drift_lab.defs import STRESS_JOB_NAME
    from california_drift_lab.outputs.files import STRESS_PAGE

    with errors_as_messages():
        lab = _run_job(STRESS_JOB_NAME, context.params, replace, {})
        _show(cast("StressResults", lab.store.load("stress_results", None)).scenarios)
    say(f"\nDelays and power: {lab.store.folder.root / STRESS_PAGE}")


def _run_job(name: str, parameters: Mapping[str, object], may_replace: bool, tags: Mapping[str, str]) -> "Lab":
    from california_drift_lab.defs import build_definitions
    from california_drift_lab.defs.inputs import LabResource
    from california_drift_lab.lab import Lab
    from california_drift_lab.outputs.files import require_safe_to_run
    from california_drift_lab.settings import LabSettings
    from drift_core.orchestration.runner import open_instance, run_job

    lab = Lab(LabSettings.load(LabSettings.flags_among(parameters)))
    require_safe_to_run(lab, may_replace)
    lab.housing.require_pinned()
    say(f"Read {lab.title}: {len(lab.housing.rows):,} rows.")
    say("Training the models and judging every batch...", style="dim")
    job = build_definitions(LabResource.of(lab.settings, replace=may_replace)).resolve_job_def(name)
    with open_instance() as instance:
        if not run_job(job, instance, tags=tags):
            raise DriftgateError("A check stopped the lab. Is another run using the same output folder?")
    return lab


def _show(by_scenario: Mapping[str, "ScenarioScore"]) -> None:
    scores = list(by_scenario.values())
    say()
    show_table(
        [f"Of {scores[0].batches} batches", *by_scenario],
        [
            ["mean error", *(f"${score.mean_error:,.0f}" for score in scores)],
            ["model hurt", *(score.hurt for score in scores)],
            *([f"{name} rang", *(score.rang[name] for score in scores)] for name in scores[0].rang),
            ["harm_check's labels", *(f"{score.harm_check.mean_labels:.0f}" for score in scores)],
        ],
    )
