"""Whether a year may have a queue."""

from dataclasses import dataclass, replace
from typing import Literal

from education_finance_assets.method.baseline import Baseline
from education_finance_assets.method.decisions import Acceptance, Decision, Lapse, Quarantine, values_sha256
from education_finance_assets.method.features import Features
from education_finance_assets.method.gates import SCHEMA_GATE, Measures, measure
from education_finance_assets.method.limits import Limits


@dataclass(frozen=True)
class Verdict:
    year: int
    reference_year: int
    measures: Measures
    limits: Limits
    failed_gates: tuple[str, ...]
    schema_problems: tuple[str, ...]
    # The year's own decisions: those in force, and those that no longer are.
    decisions: tuple[Decision, ...]
    lapsed: tuple[Lapse, ...]

    @property
    def acceptance(self) -> Acceptance | None:
        return next((decision for decision in self.decisions if isinstance(decision, Acceptance)), None)

    @property
    def status(self) -> Literal["passed", "blocked", "accepted"]:
        return "passed" if not self.failed_gates else "accepted" if self.acceptance else "blocked"

    @property
    def is_blocked(self) -> bool:
        return self.status == "blocked"

    @property
    def unmeasured_gates(self) -> list[str]:
        return [gate for gate, value in self.measures.items() if value is None]

    @property
    def obstacle_to_acceptance(self) -> str | None:
        if self.schema_problems:
            return "the schema gate can't be accepted, so the rows must be mended"
        if self.unmeasured_gates:
            return f"{', '.join(self.unmeasured_gates)} can't be computed, and so can't be accepted"
        return None if self.failed_gates else "the year passes its gates without it"

    def reading(self, gate: str) -> str:
        """A gate's measure beside its limit."""
        if gate == SCHEMA_GATE:
            return f"{len(self.schema_problems):,} found (limit: no problems)"
        value = self.measures[gate]
        shown = "can't be computed" if value is None else f"{value:.4f}"
        return f"{shown} (limit: {self.limits.describe(gate)})"


def judge(year: Features, reference: Features, baseline: Baseline, limits: Limits) -> Verdict:
    measures = measure(year, reference, baseline)
    over = tuple(gate for gate, value in measures.items() if not limits.allows(gate, value))
    failed = (SCHEMA_GATE,) if year.problems else over
    quarantines = tuple(decision for decision in year.decisions if isinstance(decision, Quarantine))
    verdict = Verdict(year.year, reference.year, measures, limits, failed, year.problems, quarantines, year.lapsed)
    for acceptance in (decision for decision in year.decisions if isinstance(decision, Acceptance)):
        if because := _why_it_lapses(acceptance, verdict, reference):
            verdict = replace(verdict, lapsed=(*verdict.lapsed, Lapse(acceptance, because)))
        else:
            verdict = replace(verdict, decisions=(*verdict.decisions, acceptance))
    return verdict


def _why_it_lapses(acceptance: Acceptance, verdict: Verdict, reference: Features) -> str | None:
    if verdict.obstacle_to_acceptance:
        return verdict.obstacle_to_acceptance
    if acceptance.reference_year != verdict.reference_year:
        return f"the reference year was {acceptance.reference_year}, and is now {verdict.reference_year}"
    if acceptance.reference_sha256 != values_sha256(reference.usable):
        return f"the values or quarantines of the reference year, {reference.year}, have changed"
    uncovered = [gate for gate in verdict.failed_gates if gate not in acceptance.failed_gates]
    return f"it does not cover {', '.join(uncovered)}" if uncovered else None
