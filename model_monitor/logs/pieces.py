"""What every kind of log is cut into."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Protocol

import numpy as np
import pandas as pd

from drift_core.tables import Table
from drift_core.tables.cells import as_text
from model_monitor.method.calendar import Days


@dataclass(frozen=True)
class Piece:
    """A part that fits in memory: some bytes or row groups of a file, or a day of a table."""

    part: str
    # Changes when its rows do.
    stamp: str
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Part:
    """A file, or a day of a table."""

    # Cheap to get. While it stays the same, the part is not read again.
    stamp: str
    pieces: tuple[Piece, ...]


class Source(Protocol):
    def stamps(self) -> dict[str, str]:
        """Of each part, in the order in which a later row corrects an earlier one."""

    def cut(self, part: str, stamp: str) -> tuple[Piece, ...]:
        """No piece, if it is still being written or of no known kind."""

    def read(self, piece: Piece) -> Table:
        """Less its damaged lines, which `left_out` counts."""


def joined(source: str, tables: Sequence[Table]) -> Table:
    """One table. A column that is numbers in one piece and words in another becomes text."""
    if len(tables) == 1:
        return tables[0]
    titles = {key: title for table in tables for key, title in table.titles.items()}
    filled = [table.rows.dropna(axis="columns", how="all") for table in tables]  # A blank column has no type to keep.
    rows = pd.concat(filled, ignore_index=True).reindex(columns=list(titles))
    rows = rows.assign(**{str(key): as_text(rows[key]) for key in rows if rows[key].dtype == object})
    return replace(tables[0], source=source, rows=rows.set_axis(rows.index + 1), titles=titles)


def only_of(periods: Collection[date], pieces: Iterable[tuple[Table, Days]]) -> Iterator[tuple[Table, Days]]:
    """The rows of these periods, from tables that come with each row's period."""
    wanted = np.array(list(periods), dtype="datetime64[D]").view(np.int64)
    for table, of_row in pieces:
        if (is_wanted := np.isin(of_row.view(np.int64), wanted)).any():
            yield table.keep(pd.Series(is_wanted, table.rows.index), "of other periods"), of_row[is_wanted]
