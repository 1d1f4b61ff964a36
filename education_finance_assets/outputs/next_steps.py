"""The `decide` commands that would apply to a blocked year."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from education_finance_assets.method.decisions import as_typed
from education_finance_assets.method.drift_report import DriftReport
from education_finance_assets.releases import kaggle
from education_finance_assets.releases.release import ReleaseIdentity

# Placeholders, which `decide` refuses.
WHO, WHY = "YOUR NAME", "WHY"


@dataclass(frozen=True)
class Step:
    effect: str
    command: str


def next_steps(report: DriftReport, release_flags: Sequence[str]) -> list[Step]:
    verdict = report.verdict
    if not verdict.is_blocked:
        return []

    def decide(*action: str) -> str:
        words = ["education-finance", "decide", "--year", str(verdict.year), *action, *release_flags]
        return f'{shlex.join(words)} --by "{WHO}" --reason "{WHY}"'

    steps = []
    for found in report.explanations:
        if found.figures.get("can_be_quarantined"):
            failing = ", ".join(found.figures["failed_gates_without"])
            outcome = f"the rest would still fail {failing}" if failing else "the rest would pass every gate"
            command = decide("--quarantine", f"{found.column}={as_typed(found.value)}")
            steps.append(Step(f"If those {found.rows:,} rows are faulty, set them aside; {outcome}", command))
    if not verdict.obstacle_to_acceptance:
        steps.append(Step("If the change is real, accept the year as the new normal", decide("--accept")))
    return steps


def portable_flags(release: ReleaseIdentity) -> list[str]:
    """Flags that choose this release. Published files hold no path, so a local folder is a placeholder."""
    if release.is_sample:
        return ["--sample"]
    pin = [] if kaggle.pinned_version(release.manifest_sha256) else ["--manifest-sha256", release.manifest_sha256]
    version = release.dataset_version
    return [*(["--dataset-version", str(version)] if version else ["--release-dir", "RELEASE_DIR"]), *pin]
