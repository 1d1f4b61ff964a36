"""A log in a Delta table. Its own log says which of the files in its folder still count."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyRelation as Relation

from drift_core.errors import DriftgateError
from model_monitor.ingest import engine
from model_monitor.ingest.parts import Account, Part


def parts_of_delta_table(location: str) -> list[Part]:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise DriftgateError(f"{location} is a Delta table, which needs Driftgate's `delta` extra.") from None
    try:
        table = DeltaTable(location).to_pyarrow_dataset()
    except (DeltaError, OSError) as error:
        raise DriftgateError(f"Can't read the Delta table {location}: {error}") from None
    # Delta never changes a file, but the table's columns can change.
    stamp = " ".join(table.schema.names)
    files = sorted(table.get_fragments(), key=lambda file: str(file.path))
    return [Part(file.path, stamp, partial(_read, file, table.schema), has_order=False) for file in files]


def _read(file: Any, schema: pa.Schema, account: Account) -> Iterator[Relation]:
    rows = file.to_table(schema=schema)
    account.lines = len(rows)
    with engine.connect() as database:
        yield database.from_arrow(rows)
