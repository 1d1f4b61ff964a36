"""IBGE's tables of population: its yearly workbooks, and SIDRA's exports with a column per year."""

import re
from collections.abc import Iterator
from dataclasses import replace

from drift_core.errors import DriftgateError
from drift_core.tables import Table
from drift_core.tables.grid import is_year
from education_finance_assets.method.declarations import CODE, POPULATION, YEAR
from education_finance_assets.pinning.columns import DECLARED_ON, KIND, PERIOD, STATE_DIGITS, require_columns

# How SIDRA says that a figure is withheld, or does not apply.
_NO_FIGURE = ("...", "..", "X")


def population_tables(table: Table) -> Iterator[Table]:
    """Of a table in the release's terms: the code, the year and the population, for municipalities alone."""
    require_columns(table, CODE)
    if (variable := re.search(r"Variável - (.*)", table.heading)) and "popula" not in variable[1].lower():
        raise DriftgateError(f"{table.source} is not a table of population. Its variable is: {variable[1].strip()}")
    # States, regions and the legend stand among the municipalities.
    code = r"\d{1,7}(\.0*)?" if STATE_DIGITS in table else r"\d{6,7}(\.0*)?"
    table = table.keep(table.text(CODE).str.fullmatch(code), "not a municipality")
    years = [key for key in table.titles if is_year(key)]
    if POPULATION not in table and years:
        for year in years:
            yield _narrowed(replace(table, source=f"{table.source} ({year})"), year, year)
        return
    require_columns(table, POPULATION)
    yield _narrowed(table, POPULATION, None if YEAR in table else _year_in_heading(table))


def _year_in_heading(table: Table) -> str:
    years = set(re.findall(r"\b(?:19|20)\d\d\b", f"{table.heading} {table.titles[POPULATION]}"))
    if len(years) != 1:
        raise DriftgateError(
            f"{table.source} has no column {YEAR}, and its title names {'several' if years else 'no year'}. Add one."
        )
    return str(years.pop())


def _narrowed(table: Table, people: str, year: str | None) -> Table:
    kept = [name for name in (CODE, STATE_DIGITS, YEAR, KIND, PERIOD, DECLARED_ON) if name in table]
    given = {POPULATION: table.rows[people].mask(table.text(people).isin(_NO_FIGURE))} | ({YEAR: year} if year else {})
    titles = {YEAR: YEAR} | {name: table.titles[name] for name in kept} | {POPULATION: table.titles[people]}
    return replace(table, rows=table.rows[kept].assign(**given), titles=titles)
