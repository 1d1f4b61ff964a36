"""A log in a file, or in a folder of them, on this machine or in an object store."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import fsspec
from duckdb import DuckDBPyRelation as Relation

from drift_core.errors import DriftgateError
from drift_core.storage.listing import ListedFile, list_files
from drift_core.tables import column_key
from model_monitor.ingest import engine
from model_monitor.ingest.formats import read_file
from model_monitor.ingest.parts import Account, Part, Wanted

_HIDDEN = re.compile(r"(^|/)[._~]|_\$folder\$$")
_ROTATED = re.compile(r"(.*[a-z])\.(\d{1,3})(\.(gz|bz2|xz|zst))?")
_DATED = re.compile(r"(?<=[a-z])[.-](\d{4}[\d_-]*)((?:\.(?:gz|bz2|xz|zst))?)$")
# Folders such as day=15 repeat the time. They are no inputs, or each period would drift.
_CALENDAR_FOLDERS = ("year", "month", "week", "day", "hour", "minute", "date", "dt", "ds")


def parts_of_folder(location: str, wanted: Wanted, others: Collection[str]) -> list[Part]:
    """By name, oldest first. `others` are places of the monitor's own that may lie inside the folder."""
    root = location.rstrip("/")
    skipped = tuple(f"{each.removeprefix(f'{root}/').rstrip('/')}/" for each in others if each.startswith(f"{root}/"))
    files = [file for file in list_files(location) if not f"{file.name}/".startswith(skipped)]
    if any(file.name.startswith("_delta_log/") for file in files):
        from model_monitor.ingest.delta import parts_of_delta_table  # Late: it needs an extra.

        return parts_of_delta_table(location)
    for file in files:
        # Their folders keep the files of rows that were deleted, so reading the files would give wrong rows.
        if "/_delta_log/" in file.name:
            raise DriftgateError(f"{location} has a Delta table inside it. Give that table's own folder.")
        if re.search(r"(^|/)metadata/[^/]*\.metadata\.json(\.gz)?$", file.name):
            raise DriftgateError(f"{location} is an Iceberg table, which can't be read. Export it to Parquet.")
    shown = sorted((file for file in files if not _HIDDEN.search(file.name)), key=lambda file: _age_order(file.name))
    return [as_part(file, wanted) for file in shown]


def as_part(file: ListedFile, wanted: Wanted) -> Part:
    return Part(file.name or file.location.rpartition("/")[2], file.stamp, partial(_read, file, wanted), file.modified)


def _read(file: ListedFile, wanted: Wanted, account: Account) -> Iterator[Relation]:
    with ExitStack() as stack:
        path = Path(file.location)
        if "://" in file.location:
            path = Path(stack.enter_context(TemporaryDirectory()), "download")
            store, key = fsspec.url_to_fs(file.location, use_listings_cache=False)
            store.get_file(key, str(path))
        for relation in read_file(path, file.location.rpartition("/")[2], wanted, account):
            yield _with_folder_columns(relation, file.name, wanted)


def _with_folder_columns(relation: Relation, name: str, wanted: Wanted) -> Relation:
    """In Hive's layout, the rows under shop=east/ have a column `shop`."""
    taken = {*map(column_key, relation.columns), *(key for key in _CALENDAR_FOLDERS if key not in wanted.known)}
    cells = [
        f"nullif({engine.literal(unquote(value))}, '__HIVE_DEFAULT_PARTITION__') AS {engine.identifier(unquote(title))}"
        for title, value in re.findall(r"([^/=]+)=([^/]*)/", name)
        if column_key(unquote(title)) not in taken
    ]
    return relation.project(f"*, {', '.join(cells)}") if cells else relation


def _age_order(name: str) -> tuple[str, int, str]:
    """Numbers go in their order, but rotation counts backwards: log.csv.2, log.csv.1, log.csv."""
    generation, rotated_on = 0, "~"
    if rotated := _ROTATED.fullmatch(name):
        name, generation = rotated[1], -int(rotated[2])
    elif dated := _DATED.search(name):
        name, rotated_on = name[: dated.start()], dated[1]
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), generation, rotated_on
