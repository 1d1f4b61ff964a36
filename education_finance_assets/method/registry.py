"""A year's fitted models, and how they behave on the evaluation year. Rates only: there are no labels."""

from dataclasses import dataclass, replace

from drift_core.tables.cells import is_among
from education_finance_assets.method.decisions import Acceptance, Decision, Lapse
from education_finance_assets.method.declarations import CODE, CONSTITUTIONAL_MINIMUM_PCT, MDE_SHARE
from education_finance_assets.method.gates.past import Past, Window
from education_finance_assets.method.gates.verdict import judge
from education_finance_assets.method.model.features import Features
from education_finance_assets.method.model.peer_model import PeerModel, fit_peer_model, is_signal


@dataclass(frozen=True)
class Tally:
    rows: int
    signals: int


@dataclass(frozen=True)
class Behaviour:
    rows: int
    signals: int
    signal_rate: float | None
    above: int
    below: int
    by_peer_group: dict[str, Tally]
    # None where the year before is absent or blocked, or there are no signals.
    share_also_flagged_year_before: float | None
    # Context only. None where the release has no such column.
    under_constitutional_minimum: Tally | None


@dataclass(frozen=True)
class Registry:
    year: int
    window: Window
    # What the queue is scored with. A year that starts a new normal has its own, though its gates had the old one.
    peer_model: PeerModel
    global_model: PeerModel
    peer_behaviour: Behaviour
    global_behaviour: Behaviour
    excluded_rows: tuple[dict[str, int], ...]
    earlier_decisions: tuple[Decision, ...]
    earlier_lapses: tuple[Lapse, ...]
    # The years between the reference year and this one, all of which are blocked.
    blocked_since_reference: tuple[int, ...]


def build_registry(year: Features, past: Past) -> Registry:
    chosen = past.policy.chosen_window
    window, expected = past.window(chosen), past.expectation(chosen)
    peer_model = expected.model
    is_accepted = any(isinstance(decision, Acceptance) for decision in year.decisions)
    if is_accepted and judge(year, expected, past.policy.limits).starts_new_normal:
        window, peer_model = replace(window, training_years=(year.year,)), fit_peer_model([year])
    global_model = replace(peer_model, groups={})
    year_before = past.trusted_features.get(window.reference_year - 1)
    used = past.trusted_features | {year.year: year}
    return Registry(
        year=year.year,
        window=window,
        peer_model=peer_model,
        global_model=global_model,
        peer_behaviour=_describe(peer_model, expected.reference, year_before),
        global_behaviour=_describe(global_model, expected.reference, year_before),
        excluded_rows=tuple({"year": each, **used[each].exclusions} for each in sorted({*window.years, year.year})),
        earlier_decisions=tuple(decision for verdict in past.verdicts for decision in verdict.decisions),
        earlier_lapses=tuple(lapse for verdict in past.verdicts for lapse in verdict.lapsed),
        blocked_since_reference=tuple(each.year for each in past.verdicts if each.year > past.trusted[-1].year),
    )


def _describe(model: PeerModel, evaluation: Features, year_before: Features | None) -> Behaviour:
    rows = evaluation.usable
    z = model.score(rows)
    rows = rows.assign(is_signal=is_signal(z))
    signals = rows[rows["is_signal"]]
    repeated = None
    if year_before is not None and len(signals):
        flagged_before = year_before.rows.loc[is_signal(model.score(year_before.rows)), CODE]
        repeated = float(is_among(signals[CODE], flagged_before).mean())
    under = rows.loc[rows[MDE_SHARE] < CONSTITUTIONAL_MINIMUM_PCT, "is_signal"]
    return Behaviour(
        rows=len(rows),
        signals=len(signals),
        signal_rate=len(signals) / len(rows) if len(rows) else None,
        above=int((is_signal(z) & (z > 0)).sum()),
        below=int((is_signal(z) & (z < 0)).sum()),
        by_peer_group={
            str(name): Tally(len(flags), int(flags.sum())) for name, flags in rows.groupby("peer_group")["is_signal"]
        },
        share_also_flagged_year_before=repeated,
        under_constitutional_minimum=Tally(len(under), int(under.sum())) if rows[MDE_SHARE].notna().any() else None,
    )
