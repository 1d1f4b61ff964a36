"""DuckDB, and the one way in which its rows come out: flat, in batches, each with a hash."""

import glob
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyRelation as Relation
from duckdb.sqltypes import DuckDBPyType

from drift_core.errors import DriftgateError
from drift_core.tables import column_key
from drift_core.tables.grid import MAX_COLUMNS
from model_monitor.method.rows import Hashes

_ROWS_PER_BATCH = 120_000
_NUMBERS = ("float", "double", "tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger")


@cache
def _database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    # Its cache of files goes by their size and time, which an edit can leave as they were.
    database.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_external_file_cache = false")
    return database


def connect() -> duckdb.DuckDBPyConnection:
    """A connection for one thread."""
    return _database().cursor()


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def path_literal(path: Path) -> str:
    """DuckDB would take `*` or `[` in a file's name for a pattern."""
    return literal(glob.escape(str(path)))


def require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise DriftgateError(f"it has {count:,} columns, and the limit is {MAX_COLUMNS:,}")


def batches(relation: Relation) -> Iterator[tuple[pa.Table, Hashes]]:
    """Columns hold numbers, truths, times or text. The hashes hold only for one version of DuckDB."""
    fields = [
        (title, _plain(cell, kind))
        for name, outer in zip(relation.columns, relation.types, strict=True)
        for title, cell, kind in _flattened(name, identifier(name), outer)
        if column_key(title) and title != "__index_level_0__"
    ]
    require_few_columns(len(fields))
    cells = {column_key(title): cell for title, cell in fields}
    if len(cells) < len(fields):
        raise DriftgateError("two of its columns have the same name")
    if not cells:
        return
    # With the names, so that a mended header changes the hashes.
    hashed = [literal(" ".join(sorted(cells))), *(cells[key] for key in sorted(cells))]
    selected = [f"{cell} AS c{position}" for position, cell in enumerate(cells.values())]
    for batch in relation.project(f"hash({', '.join(hashed)}), {', '.join(selected)}").to_arrow_reader(_ROWS_PER_BATCH):
        yield pa.table(batch.columns[1:], names=[title for title, _ in fields]), batch[0].to_numpy()


def _flattened(title: str, cell: str, kind: DuckDBPyType) -> Iterator[tuple[str, str, DuckDBPyType]]:
    """An object's fields become columns, as in features.age."""
    if kind.id != "struct":
        yield title, cell, kind
        return
    for name, inner in kind.children:
        assert isinstance(inner, DuckDBPyType)
        yield from _flattened(f"{title}.{name}", f"({cell})[{literal(name)}]", inner)


def _plain(cell: str, kind: DuckDBPyType) -> str:
    if kind.id in _NUMBERS or kind.id in ("boolean", "date") or kind.id.startswith("timestamp"):
        return cell
    has_fractions = kind.id == "decimal" and dict(kind.children)["scale"]
    return f"CAST({cell} AS {'DOUBLE' if has_fractions else 'VARCHAR'})"


def column(cells: pa.Table, *keys: str) -> pa.ChunkedArray | None:
    """The first of these columns that the table has."""
    by_key = dict(zip(map(column_key, cells.column_names), cells.columns, strict=True))
    return next((by_key[key] for key in keys if key in by_key), None)
