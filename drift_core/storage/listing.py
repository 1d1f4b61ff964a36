"""The files of a folder, local or in an object store, each with a stamp that changes when its bytes do."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import fsspec

from drift_core.errors import DriftgateError


@dataclass(frozen=True)
class ListedFile:
    # From the folder on. Empty if the location is itself this file.
    name: str
    location: str
    stamp: str
    # In seconds since 1970.
    modified: float


def list_files(location: str, under: str = "", *, missing_ok: bool = False) -> list[ListedFile]:
    """Those of a subfolder or file `under` the location, or else all. Links are followed."""
    root = f"{location.rstrip('/')}/{under}" if under else location.rstrip("/")
    try:
        return list(_remote(root, under) if "://" in location else _local(root, under))
    except (FileNotFoundError, NotADirectoryError):
        if missing_ok:
            return []
        raise DriftgateError(f"Can't read {root}: there is no such file or folder.") from None
    except Exception as error:  # An object store's client raises classes of its own.
        raise DriftgateError(f"Can't read {root}: {error}.") from error


def _local(root: str, name: str) -> Iterator[ListedFile]:
    facts = Path(root).stat()
    yield from _walk(root, name, {(facts.st_dev, facts.st_ino)}) if Path(root).is_dir() else [_file(root, name, facts)]


def _walk(folder: str, prefix: str, seen: set[tuple[int, int]]) -> Iterator[ListedFile]:
    """What a link leads to is listed once, under its own name if it has one here."""
    for entry in sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name)):
        name = f"{prefix}/{entry.name}" if prefix else entry.name
        if entry.is_symlink() and not Path(entry.path).exists():
            yield _file(entry.path, name, entry.stat(follow_symlinks=False))  # Its reader will say that it is broken.
            continue
        with suppress(FileNotFoundError):  # A writer renamed it just now.
            facts = entry.stat()
            if (identity := (facts.st_dev, facts.st_ino)) not in seen:
                seen.add(identity)
                if entry.is_dir():
                    yield from _walk(entry.path, name, seen)
                elif entry.is_file():
                    yield _file(entry.path, name, facts)


def _file(path: str, name: str, facts: os.stat_result) -> ListedFile:
    # A program can set a file's time back after an edit, but not the time of its last change.
    return ListedFile(name, path, f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}", facts.st_mtime)


def _remote(root: str, prefix: str) -> Iterator[ListedFile]:
    store, path = fsspec.url_to_fs(root, use_listings_cache=False)
    found = store.find(path, detail=True)
    if not found and not store.exists(path):
        raise FileNotFoundError
    for key, facts in found.items():
        rest, modified = key.removeprefix(path), facts.get("LastModified")
        # An empty object may only mark a folder.
        if facts["size"] and facts["type"] == "file":
            stamp = f"{facts['size']} {facts.get('ETag')} {modified or facts.get('mtime')}"
            yield ListedFile(f"{prefix}{rest}".lstrip("/"), root + rest, stamp, modified.timestamp() if modified else 0)
