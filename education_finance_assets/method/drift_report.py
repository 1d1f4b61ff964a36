"""A year's verdict, with the context that a person needs in order to act on it."""

from dataclasses import dataclass

from drift_core.statistics import psi
from education_finance_assets.method.declarations import VALUE
from education_finance_assets.method.limits import Limits
from education_finance_assets.method.registry import Registry
from education_finance_assets.method.verdict import Verdict, judge
from education_finance_assets.method.window import History


@dataclass(frozen=True)
class DriftReport:
    verdict: Verdict
    # Mostly inflation, so it gates nothing.
    nominal_psi: float | None


def build_drift_report(history: History, registry: Registry, limits: Limits) -> DriftReport:
    year, reference = history[registry.year], history[registry.window.reference_year]
    return DriftReport(
        verdict=judge(year, reference, registry.peer_model, limits),
        nominal_psi=psi(reference.usable[VALUE], year.usable[VALUE]),
    )
