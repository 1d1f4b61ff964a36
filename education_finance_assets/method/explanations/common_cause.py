"""A set of rows that holds far more than its share of the signals, in a year that has a queue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from drift_core.statistics.values import Mask
from education_finance_assets.method.explanations.by_rows import MIN_SHARE, growth_of, moved_unlike_the_rest
from education_finance_assets.method.explanations.change import Change, Explanation
from education_finance_assets.method.explanations.row_sets import MIN_ROWS, RowSet, best_distinct
from education_finance_assets.method.model.features import FEATURE

# Whole regions differ by a few times in how often they are listed, year after year. A fault differs by more.
MIN_RATE_RATIO = 8


def explain_signals(change: Change, row_sets: Sequence[RowSet], signals: Mapping[str, Mask]) -> list[Explanation]:
    """`signals` marks the year's rows on each list, by the words that end "signals that are …"."""
    is_screened = change.year.rows[FEATURE].notna().to_numpy()
    candidates = []
    for rows in row_sets:
        inside = rows.declared_in(change.year).members & is_screened
        shares = [_crowded_share(listed[inside], listed[is_screened & ~inside]) for listed in signals.values()]
        # Rows that were always unlike their peers are no fault of this year's.
        if max(shares) >= MIN_SHARE and moved_unlike_the_rest(change, rows.members):
            draft = Explanation("common_cause", "", max(shares), rows.column, rows.value, None, float(inside.mean()))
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
    counts = " and ".join(f"{part:,} of the {whole:,} that are {name}" for name, (part, whole) in held.items() if part)
    summary = f"Many signals may have one cause. {declared.title} hold {counts}{clause}."
    figures = {**growth, "signals_held": held, **change.quarantine_figures(declared.members)}
    return replace(draft, summary=summary, rows=declared.size, share_of_change=None, figures=figures)
