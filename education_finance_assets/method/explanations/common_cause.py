"""A set of rows that holds far more than its share of the signals, in a year that has a queue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from drift_core.display.language import Text
from drift_core.statistics.values import Mask
from education_finance_assets.method.explanations.by_rows import MIN_SHARE, growth_of, moved_unlike_the_rest
from education_finance_assets.method.explanations.change import Change, Explanation
from education_finance_assets.method.explanations.row_sets import MIN_ROWS, RowSet, best_distinct
from education_finance_assets.method.model.features import FEATURE
from education_finance_assets.words import mark, text

# Whole regions differ by a few times in how often they are listed, year after year. A fault differs by more.
MIN_RATE_RATIO = 8

_HELD = {
    "review_queue": mark("{part:,} of the {whole:,} that are unlike their peers"),
    "own_history_signals": mark("{part:,} of the {whole:,} that are unlike their own past"),
}


def explain_signals(change: Change, row_sets: Sequence[RowSet], signals: Mapping[str, Mask]) -> list[Explanation]:
    """`signals` marks the year's rows on each list, by the list's name."""
    is_screened = change.year.rows[FEATURE].notna().to_numpy()
    candidates = []
    for rows in row_sets:
        inside = rows.declared_in(change.year).members & is_screened
        shares = [_crowded_share(listed[inside], listed[is_screened & ~inside]) for listed in signals.values()]
        # Rows that were always unlike their peers are no fault of this year's.
        if max(shares) >= MIN_SHARE and moved_unlike_the_rest(change, rows.members):
            draft = Explanation(
                "common_cause", rows.title, max(shares), rows.column, rows.value, None, float(inside.mean())
            )
            candidates.append((rows, draft))
    return [_describe(change, rows, draft, signals) for rows, draft in best_distinct(candidates)]


def _crowded_share(inside: Mask, outside: Mask) -> float:
    """The set's share of a list's signals, or 0 unless they crowd into it."""
    if inside.sum() < MIN_ROWS or not outside.size or inside.mean() < MIN_RATE_RATIO * outside.mean():
        return 0
    return float(inside.sum() / (inside.sum() + outside.sum()))


def _describe(change: Change, rows: RowSet, draft: Explanation, signals: Mapping[str, Mask]) -> Explanation:
    declared, (growth, clause) = rows.declared_in(change.year), growth_of(change, rows)
    held = {name: [int(np.sum(listed & declared.members)), int(listed.sum())] for name, listed in signals.items()}
    counts: list[Text | str] = [
        text(_HELD[name], part=part, whole=whole) for name, (part, whole) in held.items() if part
    ]
    both = counts[0] if len(counts) == 1 else text("{first} and {second}", first=counts[0], second=counts[1])
    summary = text(
        "Many signals may have one cause. {rows} hold {counts}{growth}.",
        rows=declared.title,
        counts=both,
        growth=clause,
    )
    figures = {**growth, "signals_held": held, **change.quarantine_figures(declared.members)}
    return replace(draft, summary=summary, rows=declared.size, share_of_change=None, figures=figures)
