"""Outcomes from a filled-in spreadsheet, in either language."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from drift_core.display.language import LANGUAGES
from drift_core.errors import DriftgateError
from drift_core.tables import Table, column_key, read_tables
from drift_core.tables.spreadsheet import without_guards
from education_finance_assets.method.declarations import CODE, YEAR
from education_finance_assets.outputs.work_list import WorkList
from education_finance_assets.reviews.recording import RefusedReviewError, find_entry, make_review, require_same_value
from education_finance_assets.reviews.store import Review
from education_finance_assets.words import text

_READ = (YEAR, CODE, "outcome", "by", "note", "declared_brl")


def read_reviews(
    path: Path, work_list: Callable[[int], WorkList], year: int | None, by: str | None
) -> Iterator[Review]:
    """One for each row that has an outcome. `year` and `by` stand in where the sheet has none."""
    keys = {column_key(text(key)[language]): key for key in _READ for language in LANGUAGES}
    for table in read_tables(path, keys):
        titles = {keys.get(key, key): title for key, title in table.titles.items()}
        yield from _of_table(replace(table, rows=table.rows.rename(columns=keys), titles=titles), work_list, year, by)


def _of_table(table: Table, work_list: Callable[[int], WorkList], year: int | None, by: str | None) -> Iterator[Review]:
    if lacking := [key for key in (CODE, "outcome", *([] if year else [YEAR])) if key not in table]:
        raise DriftgateError(f"{table.source} has no column {lacking[0]}. It has {', '.join(table.titles.values())}.")
    if "note" in table:  # Whoever wrote it meant it to be recorded.
        table.refuse(table.text("note").notna() & table.text("outcome").isna(), "note", "is a note with no outcome")
    table = table.keep(table.text("outcome").notna(), "no outcome")
    table.require_whole_rows()
    cells = {key: without_guards(table.text(key)).fillna("") for key in ("outcome", "by", "note") if key in table}
    codes = table.numbers(CODE, are_whole=True)
    table.refuse(codes.isna(), CODE, "is not a code")
    years = table.numbers(YEAR, are_whole=True) if YEAR in table else pd.Series(math.nan, table.rows.index)
    if year:
        years = years.fillna(year)
    table.refuse(years != year if year else years.isna(), YEAR, f"is not {year or 'a year'}")
    seen = table.numbers("declared_brl") if "declared_brl" in table else None
    for row in table.rows.index:
        given = {key: str(column[row]) for key, column in cells.items()}
        try:
            entry = find_entry(work_list(int(years[row])), f"{codes[row]:.0f}")
            if seen is not None:
                require_same_value(entry, None if math.isnan(seen[row]) else seen[row])
            yield make_review(entry, given["outcome"], given.get("by") or by or "", given.get("note", ""))
        except RefusedReviewError as refusal:
            raise DriftgateError(f"{table.source}, row {row}: {refusal} Nothing was recorded.") from None
