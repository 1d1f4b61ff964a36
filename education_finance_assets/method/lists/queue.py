"""The declarations that a person should read first, and what that list may be used for."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift_core.errors import BlockedError, UsageError
from education_finance_assets.method.declarations import CODE, NAME, POPULATION, STATE, VALUE
from education_finance_assets.method.gates.verdict import Verdict
from education_finance_assets.method.gates.window import History
from education_finance_assets.method.lists.own_history import score_changes
from education_finance_assets.method.model.features import EXCLUSION, Features
from education_finance_assets.method.model.peer_model import is_signal
from education_finance_assets.method.registry import Registry

REVIEW_TRIAGE = "review_triage"
PROHIBITED_USES = ("allocation", "funding_allocation", "eligibility", "sanction", "audit_finding", "ranking")

_FLAGS = {"human_review_required": True, "decision_prohibited": True}


@dataclass(frozen=True)
class Queue:
    rows_screened: int
    rows_compared_with_own_past: int
    rows_quarantined: int
    # Municipalities of the reference year that have no row at all.
    absent_by_state: dict[str, int]
    peer_signals: pd.DataFrame
    own_history_signals: pd.DataFrame
    # Zero, negative and missing values, which no score can rank.
    unusable: pd.DataFrame


def require_supported(use: str) -> None:
    if use != REVIEW_TRIAGE:
        objection = "prohibited" if use in PROHIBITED_USES else "unsupported"
        raise UsageError(
            f"The use {use!r} is {objection}. A signal only tells a person what to read first, "
            f"so the one intended use is {REVIEW_TRIAGE!r}."
        )


def build_queue(history: History, registry: Registry, verdict: Verdict) -> Queue:
    if verdict.is_blocked:
        raise BlockedError(
            f"{verdict.year} is blocked by {', '.join(verdict.failed_gates)}, so it has no queue. "
            "Its report.html says why, and what to do next."
        )
    year, model = history[verdict.year], registry.peer_model
    changes = score_changes(year, [history[past] for past in registry.window.years])
    entries = listing(year).assign(
        peer_median_brl=np.round(np.exp(model.usual(year.rows)[0]) * year.national_median_brl, 2),
        past_year=changes["past_year"],
        past_brl=changes["past_brl"],
    )
    unusable = entries.assign(reason=year.rows[EXCLUSION].astype("str"), **_FLAGS)
    before = history[verdict.reference_year].rows
    return Queue(
        absent_by_state=dict(Counter(before.loc[~before[CODE].isin(year.rows[CODE]), STATE]).most_common()),
        rows_screened=len(year.usable),
        rows_compared_with_own_past=int(changes["robust_z"].count()),
        rows_quarantined=int(year.is_quarantined.sum()),
        peer_signals=_signals(entries.assign(robust_z=model.score(year.rows))),
        own_history_signals=_signals(entries.join(changes[["expected_brl", "robust_z"]])),
        unusable=unusable[unusable["reason"].notna() & ~year.is_quarantined],
    )


def listing(year: Features) -> pd.DataFrame:
    """What every list says of a municipality."""
    return year.rows[[CODE, NAME, STATE, "peer_group", POPULATION]].assign(declared_brl=year.rows[VALUE])


def _signals(entries: pd.DataFrame) -> pd.DataFrame:
    """The entries that are signals, the most unusual first."""
    signals = entries[is_signal(entries["robust_z"].to_numpy())]
    signals = signals.assign(direction=np.where(signals["robust_z"] > 0, "above", "below"), **_FLAGS)
    return signals.sort_values("robust_z", key=np.abs, ascending=False, kind="stable", ignore_index=True)
