"""The slip that would most likely make a year fail each of the gates that look for damage."""

from collections.abc import Callable, Iterator

import pandas as pd

from drift_core.statistics.values import MIN_VALUES
from education_finance_assets.method.declarations import CODE, POPULATION, STATE, VALUE, code_stem
from education_finance_assets.method.explanations.change import Change, Explanation
from education_finance_assets.method.gates import damage
from education_finance_assets.method.model.features import FEATURE

# How far a pasted column is looked for, in rows.
_SHIFTS = (1, -1, 2, -2, 3, -3)
# Real years that pass agree with their reference from 0.68 up.
_SOUND_AGREEMENT = 0.6


def explain_slips(change: Change) -> list[Explanation]:
    """The most telling first."""
    verdict = change.verdict
    failed = [gate for gate in _SLIPS if gate in verdict.failed_gates and gate not in verdict.unmeasured_gates]
    if "own_past_agreement" in failed:  # It says all that the states' would.
        failed = [gate for gate in failed if gate != "state_agreement"]
    return [*_unmatched_codes(change), *(_SLIPS[gate](change) for gate in failed)]


def _slip(gate: str, summary: str) -> Explanation:
    return Explanation("slip", summary, figures={"gate": gate})


def _unmatched_codes(change: Change) -> Iterator[Explanation]:
    now, before = change.year.usable[CODE], change.reference.usable[CODE]
    if min(len(now), len(before)) < MIN_VALUES or damage.matched(change.year, change.reference) is not None:
        return
    likely = (
        "One year has IBGE's seventh digit, and the other lacks it"
        if code_stem(now).isin(code_stem(before)).mean() > 0.5
        else "The code column may hold another kind of code"
    )
    yield _slip(
        "own_past_agreement",
        f"Of {len(now):,} municipality codes, {now.isin(before).sum() or 'none'} match those of "
        f"{change.reference.year}. {likely}.",
    )


def _disagreement(change: Change) -> Explanation:
    measured, since = change.verdict.measures["own_past_agreement"] or 0, change.reference.year
    if measured > change.verdict.limits.own_past_agreement[1]:
        summary = (
            f"Municipalities stand in almost exactly the order of {since}, as no real year does. "
            f"This may be a copy of {since}'s values, relabelled or multiplied by one factor."
        )
    else:
        summary = (
            f"Municipalities' values have little to do with their own of {since}. {_shift(change.now, change.before)}"
        )
    return _slip("own_past_agreement", summary)


def _shift(now: pd.DataFrame, before: pd.DataFrame) -> str:
    """Both frames are in the order of the codes."""

    def agreement_at(rows: int) -> float:
        both = pd.DataFrame({"now": now[FEATURE], "before": before[FEATURE].shift(rows)}).dropna()
        return damage.agreement(both - both.groupby(now[STATE]).transform("median")) or 0

    if now[VALUE].nunique() < now[VALUE].count() / 2:
        return "Most of them share a value, so one cell may have been filled down."
    best = max(_SHIFTS, key=agreement_at)
    if agreement_at(best) < 0.15:
        return "The value column may have been sorted on its own, or pasted against other rows."
    rows, side = "one row" if abs(best) == 1 else f"{abs(best)} rows", "down" if best > 0 else "up"
    return f"Many fit a neighbour in the list: the value column may have slipped {side} {rows}, as in a bad paste."


def _disagreeing_states(change: Change) -> Explanation:
    both = damage.matched(change.year, change.reference)
    assert both is not None
    agreements = damage.best_case_agreements(both)
    states = [str(state) for state in agreements.index[agreements < change.verdict.limits.state_agreement]]
    inside = change.now[STATE].isin(states) | (states == [damage.WHOLE])
    summary = (
        f"In {', '.join(states)}, municipalities' values have little to do with their own of {change.reference.year}. "
        f"{_shift(change.now[inside], change.before[inside])}"
    )
    if (gap := change.year.year - change.reference.year) > 2:
        summary += f" After {gap} years, the change may also be real."
    # Damage all over the file shows first in one state, and setting that aside would let the rest through.
    is_alone = len(states) == 1 and (damage.agreement(both[both[STATE] != states[0]]) or 0) >= _SOUND_AGREEMENT
    if not is_alone or states == [damage.WHOLE]:
        return _slip("state_agreement", summary)
    members = (change.year.rows[STATE] == states[0]).to_numpy()
    figures = {"gate": "state_agreement", **change.quarantine_figures(members)}
    return Explanation("slip", summary, None, STATE, states[0], int(members.sum()), float(members.mean()), figures)


def _repeats(change: Change) -> Explanation:
    repeat, year = damage.largest_repeat(change.year, change.expected.earlier), change.year
    if repeat.source_year is None:
        summary = (
            f"{repeat.count:,} municipalities declare the very same value, {repeat.figure:,.2f}. "
            "One cell may have been filled down, or the values rounded or capped."
        )
    else:
        factor = "" if round(repeat.figure, 3) == 1 else f", multiplied by {repeat.figure:.4g}"
        summary = (
            f"About {repeat.count:,} of the {len(year.usable):,} values are those of {repeat.source_year}{factor}. "
            "Rows of one of these years may have been relabelled as the other."
        )
    return _slip("repeated_values", summary)


def _identities(change: Change) -> Explanation:
    counts = damage.mistaken_identities(change.year, change.expected.known)
    likely = {
        "state": "are in another state than before. The state column, or the code column, may have slipped",
        "name": "bear another municipality's name. The name column, or the code column, may have slipped",
        "code": "have a new code for a municipality that is there already. Rows may have been added twice",
    }
    kind = max(counts, key=counts.__getitem__)
    return _slip("identity_changes", f"{counts[kind]:,} rows {likely[kind]}.")


def _churn(change: Change) -> Explanation:
    moved = damage.regrouped(change.year, change.expected.known)
    is_new = moved[f"{STATE}_before"].isna()
    growth = (moved[POPULATION] / moved[f"{POPULATION}_before"]).astype(float)
    typical = growth[growth.between(0, float("inf"), inclusive="neither")]
    likely = {
        "have codes that no trusted year has. Rows may have been added twice, or under other codes": is_new.sum(),
        "are in another state. The state column may have slipped": (
            ~is_new & (moved[STATE] != moved[f"{STATE}_before"])
        ).sum(),
        "have no population now. That column may have been left blank": (
            ~is_new & (moved["population_band"] == "unknown")
        ).sum(),
        "have a population now, and had none": (~is_new & (moved[f"{POPULATION}_before"].fillna(0) == 0)).sum(),
    }
    cause, count = max(likely.items(), key=lambda each: each[1])
    if count < len(moved) / 2:
        low, middle, high = typical.quantile([0.25, 0.5, 0.75])
        cause = (
            f"have populations about {middle:.3g} times what they were. That column may be in another unit"
            if high < 1.5 * low
            else "have populations unlike their own. That column may have slipped, or been sorted on its own"
        )
    return _slip("peer_group_churn", f"{len(moved):,} municipalities changed peer group. Most of them {cause}.")


def _coverage(change: Change) -> Explanation:
    regions = damage.lost_by_region(change.year, change.expected.known)
    worst, lost, expected = str(regions.index[0]), *regions[["lost", "expected"]].iloc[0]
    is_sudden = not change.verdict.limits.allows("missingness_delta", change.verdict.measures["missingness_delta"])
    likely = (
        "Part of the file may be missing"
        if is_sudden or lost > expected / 2
        else "Part of the file may be missing, or a few are lost each year"
    )
    where = worst if worst == damage.WHOLE else f"the {worst}"
    summary = f"In {where}, {lost:,} of {expected:,} known municipalities have no usable value. {likely}."
    return _slip("coverage", summary)


def _unit(change: Change) -> Explanation:
    now, before = (side.national_median_brl or 0 for side in (change.year, change.reference))
    summary = (
        f"The national median is R$ {now:,.2f}, which is {now / before:.3g} times that of {change.reference.year}. "
        "The values may be in another unit, have lost their decimal mark, or cover another period."
    )
    return _slip("nominal_growth", summary)


def _narrowing(change: Change) -> Explanation:
    summary = (
        f"Municipalities lie only {change.verdict.measures['baseline_fit']:.2f} times as far from their peers as in "
        "the training years, so almost nothing could become a signal. The values may have been smoothed or capped, or "
        "have truly drawn together over several years."
    )
    return _slip("baseline_fit", summary)


_SLIPS: dict[str, Callable[[Change], Explanation]] = {
    "identity_changes": _identities,
    "nominal_growth": _unit,
    "repeated_values": _repeats,
    "own_past_agreement": _disagreement,
    "state_agreement": _disagreeing_states,
    "peer_group_churn": _churn,
    "coverage": _coverage,
    "baseline_fit": _narrowing,
}
