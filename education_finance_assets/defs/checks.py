"""The six gates as blocking asset checks, with a result per year."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from drift_core import markdown
from education_finance_assets.method.features import Features
from education_finance_assets.method.gates import GATES, MEASURED_GATES, SCHEMA_GATE
from education_finance_assets.outputs.documents import JudgedYear

_PROBLEMS_SHOWN = 200


def gate_specs(years: dg.PartitionsDefinition[str]) -> list[dg.AssetCheckSpec]:
    """Declared on the asset itself, because a separate check can be deselected."""
    return [
        dg.AssetCheckSpec(gate, asset="drift_report", description=meaning, blocking=True, partitions_def=years)
        for gate, meaning in GATES.items()
    ]


def founding_results(year: Features) -> Iterator[dg.AssetCheckResult]:
    reading = f"{len(year.problems):,} problems in a founding year, which must have none"
    yield dg.AssetCheckResult(
        check_name=SCHEMA_GATE, passed=not year.problems, description=reading, metadata=_problems(year.problems)
    )
    for gate in MEASURED_GATES:
        note = "founding year: not compared"
        yield dg.AssetCheckResult(check_name=gate, passed=True, description=note, metadata={"note": note})


def gate_results(judged: JudgedYear) -> Iterator[dg.AssetCheckResult]:
    verdict = judged.report.verdict
    for gate in GATES:
        if gate == SCHEMA_GATE:
            is_within_limit, facts = not verdict.schema_problems, _problems(verdict.schema_problems)
        else:
            is_within_limit = verdict.limits.allows(gate, verdict.measures[gate])
            facts = {
                "measure": verdict.measures[gate],
                "limit": verdict.limits.describe(gate),
                "reference_year": str(verdict.reference_year),
            }
        yield dg.AssetCheckResult(
            check_name=gate, passed=is_within_limit, description=verdict.reading(gate), metadata=facts
        )


def _problems(problems: Sequence[str]) -> dict[str, Any]:
    listed = "\n".join(f"- {markdown.escape(problem)}" for problem in problems[:_PROBLEMS_SHOWN])
    return {"problems": len(problems)} | ({"first_problems": dg.MetadataValue.md(listed)} if problems else {})
