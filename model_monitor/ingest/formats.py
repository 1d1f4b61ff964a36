"""Opens a file by what it holds, since a log's names often have no ending, or a date for one."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyRelation as Relation

from drift_core.errors import DriftgateError
from drift_core.tables.cells import as_text
from drift_core.tables.files import MAX_BYTES, PARQUET, WORKBOOKS, tables_in
from drift_core.tables.grid import NoHeaderError
from model_monitor.ingest import engine
from model_monitor.ingest.csv_files import PlainCsv
from model_monitor.ingest.json_files import read_json
from model_monitor.ingest.parts import DAMAGED, Account, NotALogError, Wanted

_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, "zstd"),
}
_STARTS_AS_JSON = re.compile(rb"(\xef\xbb\xbf)?[\s\[]*\{")
_JSON = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv")
_PACKED_TABLES = (*WORKBOOKS, ".zip")


def read_file(path: Path, name: str, wanted: Wanted, account: Account) -> Iterator[Relation]:
    """`path` is the file on this machine, and `name` the one that it has in the log."""
    with path.open("rb") as file:
        start = file.read(1024)
    endings = PurePosixPath(name.lower()).suffixes
    ending = next((each for each in reversed(endings) if each in (*PARQUET, *_JSON, *_DELIMITED, *_PACKED_TABLES)), "")

    if not start.strip() and ending not in PARQUET:
        return
    if unpack := next((opener for magic, opener in _UNPACKERS.items() if start.startswith(magic)), None):
        with TemporaryDirectory() as scratch:
            yield from read_file(_unpacked(unpack(path), Path(scratch, "unpacked")), name, wanted, account)
    elif start.startswith(b"PAR1") or ending in PARQUET:
        yield from _read_parquet(path, account)
    elif _STARTS_AS_JSON.match(start) or ending in _JSON:
        yield from read_json(path, wanted, account)
    elif ending not in _PACKED_TABLES and (plain := PlainCsv.of(path, wanted.known)):
        yield from plain.read(account)
    elif ending or ".txt" in endings:
        try:
            yield from _read_as_saved_by_a_person(path, f"file{ending}", wanted, account)
        except NoHeaderError:
            if not ending:
                raise NotALogError from None
            raise DriftgateError(f"it has no header that names any of {', '.join(wanted.known)}") from None
    else:
        raise NotALogError


def _unpacked(packed: Any, target: Path) -> Path:
    with packed, target.open("wb") as file:
        while block := packed.read(2**22):
            if file.tell() + len(block) > MAX_BYTES:
                raise DriftgateError(f"unpacked, it is past the limit of {MAX_BYTES:,} bytes")
            file.write(block)
    return target


def _read_parquet(path: Path, account: Account) -> Iterator[Relation]:
    metadata = pq.read_metadata(path)
    engine.require_few_columns(metadata.num_columns)
    account.lines = metadata.num_rows
    # Spark's INT96 times are in UTC, but have no way to say so.
    fields = map(metadata.schema.column, range(metadata.num_columns))
    in_utc = [
        engine.identifier(each.name) for each in fields if each.physical_type == "INT96" and each.path == each.name
    ]
    replaced = f"REPLACE ({', '.join(f'{each}::TIMESTAMPTZ AS {each}' for each in in_utc)})" if in_utc else ""
    with engine.connect() as database:
        yield database.sql(f"SELECT * {replaced} FROM read_parquet({engine.path_literal(path)}, hive_partitioning = 0)")


def _read_as_saved_by_a_person(path: Path, name: str, wanted: Wanted, account: Account) -> Iterator[Relation]:
    """A workbook, or text with a title above its header or in another encoding."""
    with path.open("rb") as file:
        tables = [table.keep(table.is_whole, DAMAGED) for table in tables_in("it", name, file, wanted.known)]
    account.dialect = "saved by a person"
    with engine.connect() as database:
        for table in tables:
            account.lines += len(table.rows) + sum(table.left_out.values())
            account.left_out.update({reason: count for reason, count in table.left_out.items() if reason != DAMAGED})
            account.damaged_after += [len(table.rows)] * table.left_out.get(DAMAGED, 0)
            rows = table.rows.infer_objects()
            cells = {
                table.titles[key]: as_text(rows[key]) if rows[key].dtype == object else rows[key]
                for key in table.titles
            }
            yield database.from_arrow(pa.table(cells))
