"""The decisions that would give a blocked year a queue, or take a common cause out of one."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from drift_core.display.language import Text
from education_finance_assets.method.decisions import as_typed
from education_finance_assets.method.drift_report import DriftReport
from education_finance_assets.method.registry import Registry
from education_finance_assets.releases import kaggle
from education_finance_assets.releases.release import ReleaseIdentity
from education_finance_assets.words import text

# Placeholders, which `decide` refuses.
WHO, WHY = "YOUR NAME", "WHY"


@dataclass(frozen=True)
class Step:
    effect: Text
    command: str
    # COLUMN=VALUE; None for an acceptance.
    quarantine: str | None


def decide_first(registry: Registry) -> Text | None:
    if not registry.blocked_since_reference:
        return None
    return text(
        "Decide {first} first. It is blocked, which is why {year} is compared with {reference}. Once it is trusted, "
        "{year} is judged afresh.",
        first=registry.blocked_since_reference[0],
        year=registry.year,
        reference=registry.window.reference_year,
    )


def next_steps(report: DriftReport, release_flags: Sequence[str]) -> list[Step]:
    verdict = report.verdict
    accepted = set(verdict.failed_gates if verdict.acceptance else ())

    def step(effect: Text, quarantine: str | None = None) -> Step:
        action = ["--quarantine", quarantine] if quarantine else ["--accept"]
        words = ["education-finance", "decide", "--year", str(verdict.year), *action, *release_flags]
        return Step(effect, f'{shlex.join(words)} --by "{WHO}" --reason "{WHY}"', quarantine)

    outcome = text("still have a queue") if accepted else text("pass every gate")
    steps = [
        step(
            text(
                "If those {count:,} rows are faulty, set them aside; the rest would {outcome}",
                count=found.rows,
                outcome=outcome,
            ),
            f"{found.column}={as_typed(found.value)}",
        )
        for found in report.explanations
        if found.figures.get("can_be_quarantined") and accepted >= set(found.figures["failed_gates_without"])
        if verdict.is_blocked or found.kind == "common_cause"
    ]
    if not verdict.obstacle_to_acceptance:
        steps.append(step(text("If the change is real, accept the year as the new normal")))
    return steps


def portable_flags(release: ReleaseIdentity) -> list[str]:
    """Flags that choose this release. Published files hold no path, so a local one goes by its hash."""
    if release.is_sample:
        return ["--sample"]
    version = ["--dataset-version", str(release.dataset_version)] if release.dataset_version else []
    return (
        version
        if kaggle.pinned_version(release.manifest_sha256)
        else [*version, "--manifest-sha256", release.manifest_sha256]
    )
