"""`decide`: records a person's decision about a year."""

import shlex
from dataclasses import replace
from typing import Annotated

from typer import Context, Option

from drift_core.display.terminal import errors_as_messages, say
from drift_core.errors import UsageError
from education_finance_assets.cli import flags
from education_finance_assets.decision_file import append_decision
from education_finance_assets.method.decisions import Acceptance, Quarantine
from education_finance_assets.method.gates.verdict import Verdict
from education_finance_assets.method.gates.window import History, replay
from education_finance_assets.method.lists.queue import build_queue
from education_finance_assets.method.registry import build_registry
from education_finance_assets.outputs.next_steps import WHO, WHY
from education_finance_assets.outputs.withdrawal import require_decisions_file
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study


def decide(
    context: Context,
    year: Annotated[int, Option(metavar="Y", help="The year that the decision is about.")],
    by: Annotated[str, Option(metavar="NAME", help="Who decides.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why.")],
    accept: Annotated[bool, Option("--accept", help="Take the year as the new normal.")] = False,
    quarantine: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Set these rows aside. An empty VALUE means missing.")
    ] = None,
    decisions: flags.Decisions = None,
    dataset_version: flags.DatasetVersion = None,
    sample: flags.Sample = False,
    release_dir: flags.ReleaseDir = None,
    manifest_sha256: flags.ManifestSha256 = None,
    intended_use: flags.IntendedUse = None,
    output: flags.Output = None,
) -> None:
    """Quarantine some of a year's rows, or accept the year. The next run honours the decision."""
    chosen = EducationSettings.flags_among(context.params)
    with errors_as_messages():
        if accept + len(quarantine or []) != 1:
            raise UsageError("Give either --accept or one --quarantine COLUMN=VALUE. Repeat the command to add more.")
        if by.strip() in ("", WHO) or reason.strip() in ("", WHY):
            raise UsageError("Fill in --by and --reason: they are the record of who decided, and why.")
        study = Study.open(EducationSettings.load(chosen))
        study.require_scored_year(year)
        if not decisions:  # A new file with one entry would hide that the real one is mislaid.
            require_decisions_file(study)
        declarations, (history, verdicts) = study.declarations(year), _judge_every_year(study)
        decision = (
            Quarantine.make(declarations, history[year].is_quarantined, quarantine[0], by, reason)
            if quarantine
            else Acceptance.make(
                declarations, verdicts[year].failure(history[verdicts[year].reference_year]), by, reason
            )
        )
        append_decision(study.settings.decisions_path, decision)
        say(f"Recorded in {study.settings.decisions_path}: {decision.title}.")
        _show_effect(replace(study, decisions=(*study.decisions, decision)), year)
    command = shlex.join(["education-finance", "run-release", *flags.as_arguments(chosen)])
    say(f"To publish it now, run:\n  {command}")
    if decisions:
        say(
            "For the UI and the schedule to honour this file, name it as `decisions` under [education] in the settings."
        )


def _judge_every_year(study: Study) -> tuple[History, dict[int, Verdict]]:
    history = study.history(study.years[-1], {})
    return history, {verdict.year: verdict for verdict in replay(study.years[-1] + 1, history, study.policy).verdicts}


def _show_effect(study: Study, decided_year: int) -> None:
    history, verdicts = _judge_every_year(study)
    if set_aside := history[decided_year].is_quarantined.sum():
        say(f"{set_aside:,} municipalities are set aside, and will not be screened.")
    for year, verdict in verdicts.items():
        if year < decided_year:
            continue
        if verdict.is_blocked:
            failures = ", ".join(f"{gate} {verdict.reading(gate)}" for gate in verdict.failed_gates)
            say(f"{year} will be blocked, with no queue: {failures}.")
        else:
            queue = build_queue(history, build_registry(year, history, study.policy), verdict)
            say(
                f"{year} will have a queue of {len(queue.peer_signals):,} signals, and "
                f"{len(queue.own_history_signals):,} that are unlike their own past."
            )
        for lapse in verdict.lapsed:
            say(str(lapse), style="yellow")
