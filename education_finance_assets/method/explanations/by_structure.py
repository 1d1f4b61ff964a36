"""Whether the spread changed between peer groups or inside them, and which regions moved."""

import numpy as np
import pandas as pd

from drift_core.display.language import Text
from education_finance_assets.method.explanations.change import ENOUGH, Change, Explanation
from education_finance_assets.method.gates.measures import regional_medians, spread_ratio
from education_finance_assets.method.model.features import FEATURE
from education_finance_assets.words import name_of, text


def explain_by_structure(change: Change) -> Explanation:
    now, before = (side.dropna(subset=FEATURE) for side in (change.now, change.before))
    centres_now, centres_before = _group_medians(now), _group_medians(before)
    inside = spread_ratio(now[FEATURE] - centres_now, before[FEATURE] - centres_before)
    gap_now, gap_before = (float((centres - centres.mean()).abs().mean()) for centres in (centres_now, centres_before))
    between = gap_now / gap_before if gap_before else None

    regions = pd.DataFrame({"before": regional_medians(before), "now": regional_medians(now)}).dropna()
    moves = (regions["now"] - regions["before"]).sort_values(key=np.abs, ascending=False)
    put_back = now.assign(**{FEATURE: now[FEATURE] - moves.reindex(now["region"]).fillna(0).to_numpy()})
    share = change.share_removed(put_back, before)

    old, new = regions.loc[moves.index[0]]
    furthest = text(
        "the {region} moved most, from {old:.2f} to {new:.2f} times the national median",
        region=name_of(str(moves.index[0])),
        old=np.exp(old),
        new=np.exp(new),
    )
    is_regional = share >= ENOUGH and change.verdict.limits.allows("spread_ratio", inside)
    if is_regional:
        summary = text(
            "The gaps between regions {did}, which goes with {share:.0%} of the change since {year}: {furthest}, "
            "while the spread inside peer groups {inside}.",
            did=text("closed") if gap_now < gap_before else text("widened"),
            share=share,
            year=change.reference.year,
            furthest=furthest,
            inside=_times(inside),
        )
    else:
        summary = text(
            "Since {year}, the spread inside peer groups {inside} and the spread between them {between}{regions}.",
            year=change.reference.year,
            inside=_times(inside),
            between=_times(between),
            regions=text("; of the regions, {furthest}", furthest=furthest) if len(regions) > 1 else "",
        )
    figures = {
        "spread_ratio_inside_groups": inside,
        "spread_ratio_between_groups": between,
        "regional_medians": regions.loc[moves.index].to_dict("index"),
    }
    return Explanation("structure", summary, share if is_regional else None, figures=figures)


def _group_medians(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("peer_group")[FEATURE].transform("median")


def _times(ratio: float | None) -> Text:
    return text("can't be measured") if ratio is None else text("is {ratio:.2f} times what it was", ratio=ratio)
