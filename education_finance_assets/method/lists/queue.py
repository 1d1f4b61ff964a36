"""The declarations that a person should read first, and what that list may be used for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from drift_core.errors import BlockedError, UsageError
from drift_core.statistics.values import Floats
from drift_core.tables.cells import is_among
from education_finance_assets.method.declarations import CODE, NAME, POPULATION, STATE, VALUE, YEAR, Declarations
from education_finance_assets.method.gates.past import Past
from education_finance_assets.method.gates.verdict import Verdict
from education_finance_assets.method.lists.own_history import score_changes
from education_finance_assets.method.lists.rules import apply_rules
from education_finance_assets.method.model.features import EXCLUSION, Features
from education_finance_assets.method.model.peer_model import is_signal
from education_finance_assets.method.registry import Registry

REVIEW_TRIAGE = "review_triage"
PROHIBITED_USES = ("allocation", "funding_allocation", "eligibility", "sanction", "audit_finding", "ranking")

_WHO = [CODE, NAME, STATE, "peer_group", POPULATION]
_FLAGS = {"human_review_required": True, "decision_prohibited": True}


@dataclass(frozen=True)
class Queue:
    rows_screened: int
    rows_compared_with_own_past: int
    rows_quarantined: int
    peer_signals: pd.DataFrame
    own_history_signals: pd.DataFrame
    rule_signals: pd.DataFrame
    # Zero, negative and missing values, which no score can rank.
    unusable: pd.DataFrame
    # Municipalities of an earlier trusted year that have no row at all.
    absent: pd.DataFrame

    @property
    def absent_by_state(self) -> dict[str, int]:
        return dict(Counter(self.absent[STATE]).most_common())


def require_supported(use: str) -> None:
    if use != REVIEW_TRIAGE:
        objection = "prohibited" if use in PROHIBITED_USES else "unsupported"
        raise UsageError(
            f"The use {use!r} is {objection}. A signal only tells a person what to read first, "
            f"so the one intended use is {REVIEW_TRIAGE!r}."
        )


@dataclass(frozen=True)
class Listings:
    """In which earlier years each municipality was on each list, by code."""

    peers: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    own_past: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    any_list: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    def then(self, year: int, queue: Queue) -> "Listings":
        def extended(earlier: Mapping[str, tuple[int, ...]], *lists: pd.DataFrame) -> dict[str, tuple[int, ...]]:
            return {**earlier, **{code: (*earlier.get(code, ()), year) for rows in lists for code in rows[CODE]}}

        peers, own = queue.peer_signals, queue.own_history_signals
        others = queue.rule_signals, queue.unusable, queue.absent
        return Listings(
            extended(self.peers, peers), extended(self.own_past, own), extended(self.any_list, peers, own, *others)
        )


def build_queue(declarations: Declarations, year: Features, past: Past, registry: Registry, verdict: Verdict) -> Queue:
    if verdict.is_blocked:
        raise BlockedError(
            f"{verdict.year} is blocked by {', '.join(verdict.failed_gates)}, so it has no queue. "
            "Its report.html says why, and what to do next."
        )
    changes, peer_z = own_changes(year, past, registry), registry.peer_model.score(year.rows)
    entries = listing(year).assign(
        peer_median_brl=peer_medians(year),
        past_year=changes["past_year"],
        past_brl=changes["past_brl"],
    )
    own = _ranked(entries.join(changes[["expected_brl", "is_back_to_normal", "robust_z"]])[changes["is_signal"]])
    unusable = entries.assign(reason=year.rows[EXCLUSION].astype("str"), **_FLAGS)
    rules = entries.drop(columns=["past_year", "past_brl"])[~year.is_quarantined].join(
        apply_rules(declarations), how="inner"
    )
    return Queue(
        rows_screened=len(year.usable),
        rows_compared_with_own_past=int(changes["robust_z"].count()),
        rows_quarantined=int(year.is_quarantined.sum()),
        peer_signals=_ranked(entries.assign(robust_z=peer_z)[is_signal(peer_z)]),
        own_history_signals=own.sort_values("is_back_to_normal", kind="stable", ignore_index=True),
        rule_signals=rules.assign(**_FLAGS).sort_values([CODE, "rule", "column"], ignore_index=True),
        unusable=unusable[unusable["reason"].notna() & ~year.is_quarantined],
        absent=_absent(year, past.expectation(past.policy.chosen_window).known),
    )


def own_changes(year: Features, past: Past, registry: Registry) -> pd.DataFrame:
    last = registry.window.reference_year
    return score_changes(year, [each.features for each in past.trusted if each.year <= last])


def peer_medians(year: Features) -> Floats:
    """For each row, the median of what its peer group declared that year."""
    by_group = year.usable.groupby("peer_group", observed=False)[VALUE].median().round(2)
    return by_group.to_numpy(dtype=float).take(year.rows["peer_group"].cat.codes)


def listing(year: Features) -> pd.DataFrame:
    """What every list says of a municipality."""
    return year.rows[_WHO].assign(declared_brl=year.rows[VALUE])


def _ranked(signals: pd.DataFrame) -> pd.DataFrame:
    """The most unusual first."""
    signals = signals.assign(direction=np.where(signals["robust_z"] > 0, "above", "below"), **_FLAGS)
    return signals.sort_values("robust_z", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _absent(year: Features, known: pd.DataFrame) -> pd.DataFrame:
    gone = known[~is_among(known.index, year.rows[CODE])].sort_index().reset_index()
    return gone[_WHO].assign(past_year=gone[YEAR], **_FLAGS)
