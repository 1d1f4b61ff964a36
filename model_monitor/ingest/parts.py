"""What every log is made of: parts that DuckDB reads whole, each with an account of its lines."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from duckdb import DuckDBPyRelation as Relation

# Why a line can be left out.
DAMAGED = "half-written or damaged"
NO_TIME = "with no readable time"
EMPTY = "empty"


class NotALogError(Exception):
    """The file holds something else, such as a manifest."""


@dataclass(frozen=True)
class Wanted:
    """The keys of the columns that the settings name. A file that has none of them is no part of the log."""

    known: tuple[str, ...]
    ids: tuple[str, ...]


@dataclass
class Account:
    """What a reader finds out about a part while it reads. It counts the lines itself, apart from DuckDB's rows."""

    lines: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    # For each damaged line, how many rows come before it. That tells which period it was lost from.
    damaged_after: list[int] = field(default_factory=list)
    # Files that were saved alike, such as with semicolons, write their numbers alike.
    dialect: str = ""


@dataclass(frozen=True)
class Part:
    """A file, or one day of a table."""

    name: str
    # Cheap to get, and changes whenever the rows do.
    stamp: str
    read: Callable[[Account], Iterator[Relation]]
    # In seconds since 1970. None for a part of a table.
    modified: float | None = None
    # Whether a later row corrects an earlier one.
    has_order: bool = True
