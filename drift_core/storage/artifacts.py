"""The stored form of an intermediate value: one self-checking Parquet or JSON file.

A value is a frozen dataclass. If it has a table in `rows` the file is Parquet, with the other fields in the
footer. Each file carries a stamp of the inputs that it was built from, and a checksum of its own bytes.
"""

import io
import json
import re
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any, get_type_hints

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from drift_core.errors import DriftgateError
from drift_core.storage.encoding import sha256, to_json

FORMAT_VERSION = 1

_TABLES = (pd.DataFrame, pa.Table)
_FOOTER_KEY = "driftgate"
_BLANK_SEAL = b"seal:" + b"0" * 64
_SEAL = re.compile(rb"seal:([0-9a-f]{64})")


class DamagedArtifactError(Exception):
    """The bytes are not the ones that were written."""


@dataclass(frozen=True)
class Artifact:
    # The asset and partition, so that a file copied to another's place is not taken for it.
    name: str | None
    stamp: str
    facts: dict[str, Any]
    parquet: pq.ParquetFile | None

    @cached_property
    def table(self) -> pa.Table | None:
        return self.parquet and self.parquet.read()

    def build(self, kind: type) -> object:
        values = {name: _adapters(kind)[name].validate_python(fact) for name, fact in self.facts.items()}
        if self.table is None:
            return kind(**values)
        return kind(rows=self.table if _hints(kind)["rows"] is pa.Table else self.table.to_pandas(), **values)


def holds_table(kind: type) -> bool:
    return _hints(kind).get("rows") in _TABLES


def encode(value: Any, name: str, stamp: str) -> bytes:
    facts = {field.name: getattr(value, field.name) for field in fields(value)}
    rows = facts.pop("rows") if holds_table(value.__class__) else None
    header = to_json(
        {
            "format_version": FORMAT_VERSION,
            "name": name,
            "stamp": stamp,
            "facts": facts,
            "checksum": _BLANK_SEAL.decode(),
        }
    )
    content = header if rows is None else _to_parquet(rows, header)
    head, _, tail = content.rpartition(_BLANK_SEAL)
    return head + b"seal:" + sha256(content).encode() + tail


def is_intact(content: bytes) -> bool:
    """Whether these are an artifact's bytes, just as they were written."""
    seal = _SEAL.match(content, max(content.rfind(b"seal:"), 0))
    return bool(seal and sha256(content[: seal.start()] + _BLANK_SEAL + content[seal.end() :]) == seal[1].decode())


def decode(content: bytes) -> Artifact:
    if not is_intact(content):
        raise DamagedArtifactError
    parquet = pq.ParquetFile(pa.BufferReader(content)) if content.startswith(b"PAR1") else None
    header = json.loads(parquet.metadata.metadata[_FOOTER_KEY.encode()] if parquet else content)
    if header["format_version"] > FORMAT_VERSION:
        raise DriftgateError(f"The stored {header.get('name')} is of a later format. Upgrade Driftgate.")
    return Artifact(header.get("name"), header["stamp"], header["facts"], parquet)


def _to_parquet(rows: pd.DataFrame | pa.Table, header: bytes) -> bytes:
    table = rows if isinstance(rows, pa.Table) else pa.Table.from_pandas(rows, preserve_index=False)
    buffer = io.BytesIO()
    # Dictionaries and statistics slow small files down. Categories need a dictionary to keep their order.
    categorical = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    with pq.ParquetWriter(buffer, table.schema, use_dictionary=categorical, write_statistics=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({_FOOTER_KEY: header})
    return buffer.getvalue()


@cache
def _adapters(kind: type) -> dict[str, TypeAdapter[Any]]:
    return {name: TypeAdapter(hint) for name, hint in _hints(kind).items() if hint not in _TABLES}


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)
