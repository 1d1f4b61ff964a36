"""A year's verdict, with the context that a person needs in order to act on it."""

from dataclasses import dataclass

from drift_core.statistics import psi
from education_finance_assets.method.declarations import VALUE, Declarations
from education_finance_assets.method.explanations import Explanation, explain
from education_finance_assets.method.intervals import Intervals, bootstrap_intervals
from education_finance_assets.method.limits import Limits
from education_finance_assets.method.registry import Registry
from education_finance_assets.method.verdict import Verdict, judge
from education_finance_assets.method.window import History


@dataclass(frozen=True)
class DriftReport:
    verdict: Verdict
    # Mostly inflation, so it gates nothing.
    nominal_psi: float | None
    intervals: Intervals
    explanations: tuple[Explanation, ...]


def build_drift_report(declarations: Declarations, history: History, registry: Registry, limits: Limits) -> DriftReport:
    year, reference = history[registry.year], history[registry.window.reference_year]
    verdict = judge(year, reference, registry.peer_model, limits)
    return DriftReport(
        verdict=verdict,
        nominal_psi=psi(reference.usable[VALUE], year.usable[VALUE]),
        intervals={} if verdict.unmeasured_gates else bootstrap_intervals(year, reference),
        explanations=explain(declarations, year, reference, registry.peer_model, verdict),
    )
