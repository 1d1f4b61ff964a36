"""Whether a year may have a queue."""

from dataclasses import dataclass
from typing import Literal

from education_finance_assets.method.baseline import Baseline
from education_finance_assets.method.features import Features
from education_finance_assets.method.gates import SCHEMA_GATE, Measures, measure
from education_finance_assets.method.limits import Limits


@dataclass(frozen=True)
class Verdict:
    year: int
    reference_year: int
    status: Literal["passed", "blocked", "accepted"]
    measures: Measures
    limits: Limits
    failed_gates: tuple[str, ...]
    schema_problems: tuple[str, ...]

    @property
    def is_blocked(self) -> bool:
        return self.status == "blocked"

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
    return Verdict(
        year.year, reference.year, "blocked" if failed else "passed", measures, limits, failed, year.problems
    )
