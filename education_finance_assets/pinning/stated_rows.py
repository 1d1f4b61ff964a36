"""What one table states about municipalities, in the release's terms."""

from dataclasses import dataclass, replace

import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.tables import Table
from education_finance_assets.method.declarations import CODE, NAME, POPULATION, STATE, YEAR
from education_finance_assets.method.peers import REGION_BY_STATE
from education_finance_assets.pinning import columns
from education_finance_assets.pinning.columns import DECLARED_ON, INDICATOR, INDICATOR_VALUE, INDICATORS, KIND, PERIOD


@dataclass(frozen=True)
class StatedRows:
    # The rows that were kept, as they were written.
    table: Table
    # The same rows, with a column for each of the release's that the table speaks of, and the declaration's date.
    rows: pd.DataFrame

    @property
    def further_columns(self) -> list[str]:
        """SIOPE's other fields are not carried along: some name people."""
        is_from_siope = self.table.titles.get(CODE, "").lower().startswith("cod")
        return [] if is_from_siope else [name for name in self.table.titles if name not in columns.KNOWN]


def read_stated_rows(table: Table) -> StatedRows:
    table = _annual_municipal_rows(_in_release_terms(table))
    rows = pd.DataFrame({CODE: _codes(table), YEAR: _years(table)})
    if NAME in table:
        rows[NAME] = table.text(NAME)
    if STATE in table:
        rows[STATE] = table.text(STATE).str.upper()
        table.refuse(rows[STATE].notna() & ~rows[STATE].isin(list(REGION_BY_STATE)), STATE, "is not a state's code")
    if POPULATION in table:
        rows[POPULATION] = table.numbers(POPULATION, are_whole=True)
    if DECLARED_ON in table:
        rows[DECLARED_ON] = table.dates(DECLARED_ON)
    if INDICATOR in table:
        numbers, values = table.numbers(INDICATOR), table.numbers(INDICATOR_VALUE)
        rows = rows.assign(**{column: values.where(numbers == number) for number, column in INDICATORS.items()})
    rows = rows.assign(**{column: table.numbers(column) for column in INDICATORS.values() if column in table})
    return StatedRows(table, rows)


def _in_release_terms(table: Table) -> Table:
    titles: dict[str, str] = {}
    for key, title in table.titles.items():
        if (name := columns.ALIASES.get(key, key)) in titles:
            raise DriftgateError(f"{table.source}: the columns {titles[name]} and {title} both give {name}. Keep one.")
        titles[name] = title
    needed = {CODE: f"{CODE} or COD_MUNI", YEAR: f"{YEAR} or NUM_ANO"}
    if titles.keys() & {INDICATOR, INDICATOR_VALUE}:
        needed |= {INDICATOR: "COD_INDI", INDICATOR_VALUE: "VAL_INDI"}
        if wide := [titles[name] for name in INDICATORS.values() if name in titles]:
            raise DriftgateError(f"{table.source} has both a row per indicator and the column {wide[0]}. Keep one.")
    if absent := [wording for name, wording in needed.items() if name not in titles]:
        raise DriftgateError(f"{table.source} has no column {absent[0]}. It has {', '.join(titles.values())}.")
    return replace(table, rows=table.rows.rename(columns=columns.ALIASES), titles=titles)


def _annual_municipal_rows(table: Table) -> Table:
    # First, because a state's rows have other fields, and other meanings for the same indicator numbers.
    if KIND in table:
        table.refuse(table.text(KIND).isna(), KIND, "does not say whether the row is a municipality's")
        table = table.keep(is_municipal(table), "not municipal")
    table.require_whole_rows()
    if PERIOD in table:
        table = table.keep(_filled(table, PERIOD) == columns.FULL_YEAR, "not the full year")
    if INDICATOR in table:
        table = table.keep(_filled(table, INDICATOR).isin(list(INDICATORS)), "other indicators")
    return table


def is_municipal(table: Table) -> pd.Series:
    return table.text(KIND).str.normalize("NFKC").str.lower().str.startswith("munic")


def _filled(table: Table, column: str) -> pd.Series:
    numbers = table.numbers(column, are_whole=True)
    table.refuse(numbers.isna(), column, "must be filled in")
    return numbers.astype("int64")


def _codes(table: Table) -> pd.Series:
    codes = _filled(table, CODE)
    table.refuse(~codes.between(100_000, 9_999_999), CODE, "is not an IBGE code of six or seven digits")
    return codes.astype("str")


def _years(table: Table) -> pd.Series:
    years = _filled(table, YEAR)
    table.refuse(~years.between(1900, 2999), YEAR, "is not a year of four digits")
    return years
