"""Recording a decision, for the command and for the job in the UI alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from drift_core.errors import UsageError
from drift_core.storage.folder import Folder
from education_finance_assets.decision_file import append_decision
from education_finance_assets.method.decisions import Acceptance, Quarantine
from education_finance_assets.method.gates.verdict import judge
from education_finance_assets.method.registry import build_registry
from education_finance_assets.outputs.next_steps import WHO, WHY, decide_first
from education_finance_assets.outputs.withdrawal import real_results, require_decisions_file
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study


def require_complete(accept: bool, quarantines: Sequence[str], by: str, reason: str) -> None:
    if accept + len(quarantines) != 1:
        raise UsageError("Give either accept or one quarantine, as COLUMN=VALUE. Decide again to add more.")
    if by.strip() in ("", WHO) or reason.strip() in ("", WHY):
        raise UsageError("Fill in by and reason: they are the record of who decided, and why.")


def record(study: Study, year: int, quarantine: str | None, by: str, reason: str) -> Study:
    """Add a quarantine, or else an acceptance, to the file. Returns the study with it as the last decision."""
    study.require_scored_year(year)
    require_decisions_file(study)  # A new file with one entry would hide that the real one is mislaid.
    _require_sample_apart(study)
    declarations, features, expected = study.declarations(year), study.features(year), study.past(year).expectation()
    failure = judge(features, expected, study.policy.limits).failure(expected.reference)
    decision = (
        Acceptance.make(declarations, failure, by, reason)
        if quarantine is None
        else Quarantine.make(declarations, features.is_quarantined, quarantine, by, reason)
    )
    append_decision(study.settings.decisions_path, decision)
    return replace(study, decisions=(*study.decisions, decision), has_decisions_file=True)


def effects(study: Study) -> Iterator[str]:
    """What follows from the last decision, in sentences."""
    decision = study.decisions[-1]
    yield f"Recorded in {study.settings.decisions_path}: {decision.title}."
    if advice := decide_first(build_registry(study.features(decision.year), study.past(decision.year))):
        yield f"{advice} That may make this decision lapse."
    if set_aside := study.features(decision.year).is_quarantined.sum():
        yield f"{set_aside:,} municipalities are set aside, and will not be screened."
    for verdict in study.past(study.years[-1] + 1).verdicts:
        if (year := verdict.year) < decision.year:
            continue
        if verdict.is_blocked:
            failures = ", ".join(f"{gate} {verdict.reading(gate)}" for gate in verdict.failed_gates)
            yield f"{year} will be blocked, with no queue: {failures}."
        else:
            queue = study.queue(build_registry(study.features(year), study.past(year)), verdict)
            yield (
                f"{year} will have a queue of {len(queue.peer_signals):,} signals, and "
                f"{len(queue.own_history_signals):,} that are unlike their own past."
            )
        yield from map(str, verdict.lapsed)


def _require_sample_apart(study: Study) -> None:
    real = EducationSettings.load()
    is_real_file = not real.sample and real.decisions_path.resolve() == study.settings.decisions_path.resolve()
    if study.release.identity.is_sample and is_real_file and real_results(Folder(real.output_location)):
        raise UsageError(
            f"{real.decisions_path} is the file of the real results, and this decision is about the sample. "
            "Leave --decisions out."
        )
