"""Sets of rows in which values went missing."""

from collections.abc import Sequence

from education_finance_assets.method.declarations import VALUE
from education_finance_assets.method.explanations.change import Change, Explanation
from education_finance_assets.method.explanations.moved import MIN_CONTRAST, MIN_SHARE
from education_finance_assets.method.explanations.row_sets import RowSet, best_distinct


def explain_missing(change: Change, row_sets: Sequence[RowSet]) -> list[Explanation]:
    is_lost = ((change.before[VALUE] > 0) & ~(change.now[VALUE] > 0)).to_numpy()
    lost = f"{is_lost.sum():,} municipalities that had a usable value in {change.reference.year} and have none now"
    candidates = []
    for rows in row_sets:
        held, share_of_rows = int(is_lost[rows.members].sum()), float(rows.members.mean())
        share = held / int(is_lost.sum())
        if share >= max(MIN_SHARE, MIN_CONTRAST * share_of_rows):
            summary = f"{rows.title} hold {held:,} of the {lost}."
            found = Explanation("missing_rows", summary, share, rows.column, rows.value, rows.size, share_of_rows)
            candidates.append((rows, found))
    scattered = Explanation("unexplained", f"Nothing in the release sets apart the {lost}.")
    return [explanation for _, explanation in best_distinct(candidates)] or [scattered]
