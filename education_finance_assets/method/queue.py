"""The declarations that a person should read first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.statistics import Floats
from education_finance_assets.method.baseline import is_signal
from education_finance_assets.method.declarations import CODE, NAME, POPULATION, STATE, VALUE
from education_finance_assets.method.registry import Registry
from education_finance_assets.method.verdict import Verdict
from education_finance_assets.method.window import History


class BlockedYearError(DriftgateError):
    """A queue was asked for a year that its gates block."""


@dataclass(frozen=True)
class Queue:
    year: int
    rows_screened: int
    peer_signals: pd.DataFrame


def build_queue(history: History, registry: Registry, verdict: Verdict) -> Queue:
    if verdict.is_blocked:
        raise BlockedYearError(
            f"{verdict.year} is blocked by {', '.join(verdict.failed_gates)}, so it has no queue. "
            "Its report.html says why, and what to do next."
        )
    year = history[verdict.year]
    rows = year.usable
    usual, _ = registry.peer_model.usual(rows)
    entries = rows[[CODE, NAME, STATE, "peer_group", POPULATION]].assign(
        declared_brl=rows[VALUE], peer_median_brl=np.round(np.exp(usual) * year.national_median_brl, 2)
    )
    return Queue(verdict.year, len(rows), _signals(entries, registry.peer_model.score(rows)))


def _signals(entries: pd.DataFrame, z: Floats) -> pd.DataFrame:
    """The entries that are signals, the most unusual first."""
    signals = entries.assign(robust_z=z)[is_signal(z)]
    return signals.assign(
        direction=np.where(signals["robust_z"] > 0, "above", "below"),
        human_review_required=True,
        decision_prohibited=True,
    ).sort_values("robust_z", key=np.abs, ascending=False, kind="stable", ignore_index=True)
