"""One year's rows in their proper types, and every way in which they break the schema."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from education_finance_assets.method.peers import REGION_BY_STATE

CODE = "municipality_code"
YEAR = "year"
STATE = "state_code"
POPULATION = "population"
VALUE = "investment_per_basic_education_student"
NAME = "municipality_name"
MDE_SHARE = "mde_minimum_share_pct"


def as_number(cells: pd.Series) -> pd.Series:
    """Finite numbers; anything else becomes missing."""
    if cells.dtype.kind not in "iuf":
        cells = pd.to_numeric(cells.astype("str"), errors="coerce")  # Through text, so True is not 1.
    numbers = cells.astype("float64")
    return numbers.where(np.isfinite(numbers))


def as_count(cells: pd.Series) -> pd.Series:
    numbers = as_number(cells)
    return numbers.where(numbers.between(0, 2**53) & (numbers % 1 == 0)).astype("Int64")


def as_code(cells: pd.Series) -> pd.Series:
    text = (cells if pd.api.types.is_string_dtype(cells.dtype) else as_count(cells)).astype("str").str.strip()
    return text.where(text != "")


@dataclass(frozen=True)
class Column:
    convert: Callable[[pd.Series], pd.Series]
    expected: str
    may_be_missing: bool


SCHEMA = {
    CODE: Column(as_code, "a code", may_be_missing=False),
    YEAR: Column(as_count, "a year", may_be_missing=False),
    STATE: Column(as_code, "a state's two letters", may_be_missing=False),
    POPULATION: Column(as_count, "a whole number of people", may_be_missing=True),
    VALUE: Column(as_number, "a finite number", may_be_missing=True),
}


@dataclass(frozen=True)
class Declarations:
    year: int
    # Sorted by municipality, so that nothing depends on the release's row order.
    rows: pd.DataFrame
    problems: tuple[str, ...]


def declare(year: int, raw: pd.DataFrame) -> Declarations:
    """Convert the required columns, carry the others along, and list every problem."""
    absent = [name for name in SCHEMA if name not in raw]
    categories = raw.select_dtypes("category")
    raw = raw.astype({name: cells.cat.categories.dtype for name, cells in categories.items()})
    raw = raw.reindex(columns=[*raw.columns, *absent]).reset_index(drop=True)
    rows = raw.assign(**{name: column.convert(raw[name]) for name, column in SCHEMA.items()})
    problems = [f"The required column {name} is missing." for name in absent]
    problems += sorted(_row_problems(raw.drop(columns=absent), rows))
    return Declarations(year, rows.sort_values(CODE, kind="stable", ignore_index=True), tuple(problems))


def _row_problems(raw: pd.DataFrame, rows: pd.DataFrame) -> Iterator[str]:
    who = rows[CODE].fillna("without a code")
    for name in SCHEMA.keys() & set(raw.columns):
        column, lost = SCHEMA[name], raw.loc[rows[name].isna(), name]
        for code, cell in zip(who[lost.index], lost, strict=True):
            if pd.notna(cell) and str(cell).strip():
                yield f"Municipality {code}: {name} is {cell!r}, which is not {column.expected}."
            elif not column.may_be_missing:
                yield f"Municipality {code}: {name} is empty."
    unknown = rows[STATE].notna() & ~rows[STATE].isin(list(REGION_BY_STATE))
    for code, state in zip(who[unknown], rows.loc[unknown, STATE], strict=True):
        yield f"Municipality {code}: {STATE} is {state!r}, which is an unknown state."
    for repeated, count in rows.loc[rows[CODE].duplicated(keep=False), CODE].value_counts().items():
        yield f"Municipality {repeated}: {count} duplicate rows, where there must be one."
