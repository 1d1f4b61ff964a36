"""Joins what all inputs state into one row per municipality and year. Where they disagree, it stops."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.tables import Table
from education_finance_assets.method.declarations import CODE, NAME, POPULATION, SCHEMA, STATE, VALUE, YEAR, code_stem
from education_finance_assets.pinning.columns import DECLARED_ON, INDICATOR_VALUE, RELEASE_COLUMNS
from education_finance_assets.pinning.stated_rows import StatedRows

# These names have a space, which no user's column keeps.
_INPUT, _ROW = "input number", "row number"
_STEM = "code stem"
_KEY = [YEAR, _STEM]


@dataclass(frozen=True)
class Merged:
    rows: pd.DataFrame
    # Each input, less the rows that the merge left out.
    tables: list[Table]


def merge(inputs: Sequence[StatedRows], pinned: pd.DataFrame, open_years: Sequence[int] = ()) -> Merged:
    """`pinned` holds the rows of an extended release. Only later years, and `open_years`, take new rows."""
    stated = pd.concat({position: each.rows for position, each in enumerate(inputs)}, names=[_INPUT, _ROW])
    stated[_STEM], pinned = code_stem(stated[CODE]), pinned.assign(**{_STEM: code_stem(pinned[CODE])})
    is_pinned = (stated[YEAR] <= (pinned[YEAR].max() if len(pinned) else 0)) & ~stated[YEAR].isin(open_years)
    is_current = pd.Series(False, index=stated.index)
    new = stated.loc[~is_pinned, _KEY].drop_duplicates().set_index(_KEY)
    for column in stated.columns.drop([*_KEY, CODE, DECLARED_ON], errors="ignore"):
        speakers = [position for position, each in enumerate(inputs) if column in each.rows]
        latest = _latest(stated[stated.index.isin(speakers, level=_INPUT)])
        is_current |= stated.index.isin(latest.index)
        given = latest.dropna(subset=column)
        _require_agreement(inputs, given, _KEY, column)
        _require_unchanged(inputs, given[is_pinned[given.index]], pinned, column)
        new[column] = given.sort_values(column).groupby(_KEY)[column].last().reindex(new.index)
    _require_complete(inputs, stated[~is_pinned], new)
    rows = pd.concat([pinned, new.reset_index()], ignore_index=True)
    rows[CODE] = rows[_STEM].map(_longest_codes(inputs, stated, pinned)).astype("str")
    kept = [
        each.table.keep(_of(is_current, position), "replaced by a later declaration")
        for position, each in enumerate(inputs)
    ]
    kept = [
        table.keep(~_of(is_pinned, at)[table.rows.index], "already in the release") for at, table in enumerate(kept)
    ]
    return Merged(_in_release_form(rows), kept)


def _of(flags: pd.Series, position: int) -> pd.Series:
    return flags[flags.index.get_level_values(_INPUT) == position].droplevel(_INPUT)


def _latest(stated: pd.DataFrame) -> pd.DataFrame:
    """A row with no date stays, so it must agree with the latest."""
    if DECLARED_ON not in stated:
        return stated
    return stated[~(stated[DECLARED_ON] < stated.groupby(_KEY)[DECLARED_ON].transform("max"))]


def _place(inputs: Sequence[StatedRows], origin: Any, column: str) -> str:
    table = inputs[origin[0]].table
    return f"{table.source}, row {origin[1]}, column {table.titles.get(column) or table.titles[INDICATOR_VALUE]}"


def _require_agreement(inputs: Sequence[StatedRows], given: pd.DataFrame, key: list[str], column: str) -> None:
    cells = given[column]
    if column == NAME:  # Spellings of one name differ in case, accents and punctuation.
        cells = cells.str.normalize("NFD").str.lower().str.replace("[^a-z0-9]", "", regex=True)
    distinct = given[~given[key].assign(cell=cells).duplicated()]
    if len(clashes := distinct[distinct.duplicated(key, keep=False)].sort_values(key, kind="stable")):
        sides = [f"{_place(inputs, origin, column)} says {cell}" for origin, cell in clashes[column].head(2).items()]
        raise DriftgateError(
            f"Two rows conflict about municipality {clashes[CODE].iloc[0]} in {clashes[YEAR].iloc[0]}: "
            f"{', but '.join(sides)}. Remove one, or give each its DAT_DECL. "
            f"Conflicts in {column}: {len(clashes.drop_duplicates(key)):,}."
        )


def _require_unchanged(inputs: Sequence[StatedRows], given: pd.DataFrame, pinned: pd.DataFrame, column: str) -> None:
    if column == NAME or column not in pinned or given.empty:
        return
    held = pinned.set_index(_KEY)[column].reindex(pd.MultiIndex.from_frame(given[_KEY])).set_axis(given.index)
    if (differs := (held != given[column]).fillna(True)).any():
        origin: Any = differs.idxmax()
        year, cell = given[YEAR][origin], held[origin]
        if year not in set(pinned[YEAR]):
            raise DriftgateError(
                f"{_place(inputs, origin, YEAR)}: {year} comes before the extended release's last year, so it would "
                f"change earlier verdicts. Remove its rows, or give --replace-year {year} to add it all the same."
            )
        raise DriftgateError(
            f"{_place(inputs, origin, column)} says {given[column][origin]} for {year}, but the extended release has "
            f"{'nothing' if pd.isna(cell) else cell}. Extending leaves its years as they are. Remove the rows of "
            f"{year}, or give --replace-year {year} to take that whole year from the new inputs."
        )


def _require_complete(inputs: Sequence[StatedRows], stated: pd.DataFrame, new: pd.DataFrame) -> None:
    needs = {VALUE: "indicator 56", POPULATION: "NUM_POPU, from Dados_Gerais_Siope", STATE: "SIG_UF"}
    for year, rows in new.reindex(columns=list(needs)).groupby(YEAR):
        for column, siope_name in needs.items():
            if (rows[column].isna() | (rows[column] == 0)).all():
                raise DriftgateError(f"No input gives {column} ({siope_name}) for {year}. Add a file that does.")
    if len(new) and len(stateless := stated[stated.set_index(_KEY).index.isin(new.index[new[STATE].isna()])]):
        raise DriftgateError(f"{_place(inputs, stateless.index[0], CODE)}: no input gives this municipality's state.")


def _longest_codes(inputs: Sequence[StatedRows], stated: pd.DataFrame, pinned: pd.DataFrame) -> pd.Series:
    full = stated[stated[CODE].str.len() == 7]
    _require_agreement(inputs, full, [_STEM], CODE)
    held = full[_STEM].map(pinned.groupby(_STEM)[CODE].max()).astype("str")
    if (differs := (held.str.len() == 7) & (held != full[CODE])).any():
        origin: Any = differs.idxmax()
        raise DriftgateError(
            f"{_place(inputs, origin, CODE)} says {full[CODE][origin]}, but the extended release has {held[origin]}."
        )
    return pd.concat([pinned, stated]).groupby(_STEM)[CODE].max()


def _in_release_form(rows: pd.DataFrame) -> pd.DataFrame:
    """One order and one set of types, whatever the inputs were like."""
    further = sorted(set(rows.columns) - {*RELEASE_COLUMNS, _STEM})
    names = [name for name in (*RELEASE_COLUMNS, *further) if name in SCHEMA or (name in rows and rows[name].count())]
    rows = rows[names].astype({YEAR: "int64", POPULATION: "Int64", STATE: "str", VALUE: "float64"})
    return rows.sort_values([YEAR, CODE], ignore_index=True)
