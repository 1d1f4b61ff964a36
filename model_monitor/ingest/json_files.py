"""JSON objects, one to a line or with nothing between them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyRelation as Relation

from drift_core.tables import column_key
from model_monitor.ingest import engine
from model_monitor.ingest.parts import Account, Wanted

_BLOCK_CHARACTERS = 2**24
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_NEXT_OBJECT = re.compile(r"\n|(?<=\})(?=\{)|\Z")
_NUMBERS = {"DOUBLE", "BIGINT", "UBIGINT", "NULL"}

_Keys = tuple[str, ...]


def read_json(path: Path, wanted: Wanted, account: Account) -> Iterator[Relation]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        blocks = iter(lambda: file.readlines(_BLOCK_CHARACTERS), [])
        yield from read_objects(blocks, wanted, account)


def read_objects(blocks: Iterable[list[str]], wanted: Wanted, account: Account) -> Iterator[Relation]:
    """From blocks of lines. An object counts as a line."""
    with engine.connect() as database:
        for lines in blocks:
            texts = database.from_arrow(pa.table({"text": pa.array(lines, pa.large_string())}))
            is_object = texts.project("starts_with(text, '{') AND json_valid(text)").to_arrow_table()[0].to_pylist()
            if all(is_object):
                account.lines += len(lines)
            else:
                objects = list(_whole_objects(zip(lines, is_object, strict=True), account))
                texts = database.from_arrow(pa.table({"text": pa.array(objects, pa.large_string())}))
            yield _as_columns(texts, wanted)


def _whole_objects(lines: Iterable[tuple[str, bool]], account: Account) -> Iterator[str]:
    for is_object, run in groupby(lines, key=lambda line: line[1]):
        texts = (text for text, _ in run)
        for found in texts if is_object else _objects_in("".join(texts)):
            if found is None:
                account.damaged_after.append(account.lines - len(account.damaged_after))
            else:
                yield found
            account.lines += 1


def _objects_in(text: str) -> Iterator[str | None]:
    """Each object's text, or None for a damaged one."""
    decoder, end = json.JSONDecoder(), 0
    while (start := _BETWEEN_OBJECTS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            end = _NEXT_OBJECT.search(text, start + 1).end()  # type: ignore[union-attr]
        yield text[start:end] if isinstance(value, dict) else None


def _as_columns(texts: Relation, wanted: Wanted) -> Relation:
    """Cells come out as text, so that a long id keeps its digits. Fractions don't, as their mark is surely a point."""
    kinds: dict[_Keys, set[str]] = defaultdict(set)
    for (structure,) in sorted(texts.project("json_structure(text)").distinct().fetchall()):
        for keys, kind in _leaves(json.loads(structure), ()):
            # An object that is null in some rows is no column of its own.
            if kind != "NULL" or column_key(".".join(keys)) in wanted.known:
                kinds[keys].add(kind)
    engine.require_few_columns(len(kinds))

    titles: dict[str, str] = {}
    cells: dict[str, list[str]] = defaultdict(list)
    for position, keys in enumerate(kinds, 1):
        key = column_key(title := ".".join(keys))
        are_fractions = "DOUBLE" in kinds[keys] and kinds[keys] <= _NUMBERS and key not in wanted.ids
        titles.setdefault(key, title)
        cells[key].append(f"CAST(cells[{position}] AS DOUBLE)" if are_fractions else f"cells[{position}]")
    if not (named := [(titles[key], spellings) for key, spellings in cells.items() if key]):
        return texts.project("NULL AS nothing")
    pointers = ("".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in keys) for keys in kinds)
    extracted = texts.project(f"json_extract_string(text, [{', '.join(map(engine.literal, pointers))}]) AS cells")
    return extracted.project(", ".join(f"{_first_of(each)} AS {engine.identifier(title)}" for title, each in named))


def _first_of(spellings: list[str]) -> str:
    """A writer may change a key's letter case."""
    return spellings[0] if len(spellings) == 1 else f"coalesce({', '.join(f'{each}::VARCHAR' for each in spellings)})"


def _leaves(structure: object, keys: _Keys) -> Iterator[tuple[_Keys, str]]:
    if isinstance(structure, dict):
        for key, inner in structure.items():
            yield from _leaves(inner, (*keys, key))
    elif structure != "JSON":
        yield keys, str(structure)
