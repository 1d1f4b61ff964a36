"""Files for people, with a record of what was written, so that only what is ours and unchanged is ever replaced.

A file is one of four things:

- unchanged: its hash is on record. It may be replaced or removed.
- edited: it is on record with another hash. It moves to `kept` first.
- unchecked: it stands beside a JSON file of ours, but there is no record. It too moves to `kept` first.
- foreign: anything else. It stops a run before any change.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from drift_core.errors import DriftgateError, notices
from drift_core.storage.encoding import sha256, to_json
from drift_core.storage.folder import KEPT, STORE, Folder

FORMAT_VERSION = 1
RECORDS = f"{STORE}/written"
UNCHECKED = "unchecked"

# What the files were built from: the part of their `lineage` by which a later run judges them.
Basis = TypeVar("Basis", bound=BaseModel)
_Hashes = dict[str, list[str]]


class _Record(BaseModel):
    format_version: int = FORMAT_VERSION
    basis: dict[str, Any]
    # Each file's hash. It has two while it is being replaced, so that a killed run leaves none unexplained.
    hashes: _Hashes


class Publication(Generic[Basis]):
    """A set of files that belong together. Each set has its own record, as an object store has no lock."""

    def __init__(self, folder: Folder, name: str, files: Sequence[str], basis_type: type[Basis]) -> None:
        """`files` are all that the set can ever have, in the order in which they are removed."""
        self.folder, self.files = folder, tuple(files)
        self._record_name, self._basis_type = f"{RECORDS}/{name}.json", basis_type

    def basis(self) -> Basis | None:
        """None if nothing is published."""
        basis, hashes = self._load()
        return basis if hashes else None

    def present(self) -> set[str]:
        """The files that were written and are still there, edited or not."""
        return set(self._load()[1])

    def read(self, name: str) -> bytes | None:
        """A file as it was written; None if it is not published."""
        # A run may replace the file meanwhile, so the record is read on both sides of it.
        before, content, after = self._load()[1], self.folder.read(name), self._load()[1]
        if content is None or (name not in before and name not in after):
            return None
        return _verified(self.folder, name, content, [*before.get(name, []), *after.get(name, [])])

    def require_room(self) -> None:
        self._require_room(self.files)

    def replace(self, contents: Mapping[str, bytes], basis: Basis) -> None:
        """Make these the whole set. A reader may find some absent, but never an old one beside a new one."""
        with self.folder.exclusive():
            self._require_room(contents)
            self._clear([name for name in self.files if name not in contents or not self._holds(name, contents[name])])
            self.add(contents, basis)

    def add(self, contents: Mapping[str, bytes], basis: Basis) -> None:
        """Write these in order, and leave the rest of the set."""
        with self.folder.exclusive():
            self._require_room(contents)
            changed = [name for name, content in contents.items() if not self._holds(name, content)]
            hashes, written = self._load()[1], {name: [sha256(content)] for name, content in contents.items()}
            self._set_aside(changed, hashes)
            self._save(basis, hashes | {name: [*hashes.get(name, []), *written[name]] for name in written})
            for name in changed:
                self.folder.write(name, contents[name])
            self._save(basis, hashes | written)

    def withdraw(self) -> None:
        with self.folder.exclusive():
            self._clear(self.files)
            self.folder.remove(self._record_name)

    def is_own(self, document: Mapping[str, Any]) -> bool:
        """Whether a JSON file of ours belongs to this set, and is not a copy from another."""
        return True

    def basis_without_record(self) -> Basis | None:
        """As the lineage in one of the set's JSON files states it. None if nothing shows that the files are ours."""
        for name in (name for name in self.files if name.endswith(".json") and self.is_own(self._json(name))):
            with suppress(ValidationError):
                return self._basis_type.model_validate(self._json(name).get("lineage"))
        return None

    def rebuilt_contents(self) -> Iterable[tuple[str, bytes]]:
        """What files must hold, as far as the others tell. It spares them from being kept when there is no record."""
        return ()

    def _holds(self, name: str, content: bytes) -> bool:
        return self.folder.read(name) == content

    def _require_room(self, names: Iterable[str]) -> None:
        # With no lock, another run may write or remove a file meanwhile. It records each before it writes it.
        there = [name for name in names if self.folder.has(name)]
        ours = self.present()
        foreign = [name for name in there if name not in ours and self.folder.has(name)]
        self.folder.require_room([*self.files, self._record_name], foreign)

    def _clear(self, names: Sequence[str]) -> None:
        basis, hashes = self._load()
        if basis and (ours := [name for name in names if name in hashes]):
            self._save(basis, hashes)  # A record that was pieced together must outlast the files that told it.
            self._set_aside(ours, hashes)
            self.folder.remove(*ours)

    def _set_aside(self, names: Sequence[str], hashes: _Hashes) -> None:
        """Keep those of the files that may hold a person's work."""
        unchecked = []
        for name in names:
            content = self.folder.read(name) if name in hashes else None
            if content is None or sha256(content) in hashes[name]:
                continue
            if hashes[name]:
                notices.warning(f"{name} was changed after it was written. It is kept as {self.folder.keep(name)}.")
            else:
                self.folder.keep(name, UNCHECKED)
                unchecked.append(name)
        if unchecked:
            notices.warning(
                f"No record tells whether anybody edited {', '.join(unchecked)}, so each is kept in "
                f"{self.folder.root / KEPT / UNCHECKED}."
            )

    def _save(self, basis: Basis, hashes: _Hashes) -> None:
        record = _Record(basis=basis.model_dump(mode="json", exclude_unset=True), hashes=dict(sorted(hashes.items())))
        self.folder.write(self._record_name, to_json(record))

    def _load(self) -> tuple[Basis | None, _Hashes]:
        """The record, as far as its files are still there."""
        basis, hashes = self._recorded() or self._pieced_together()
        return basis, {name: hashes[name] for name in self.files if name in hashes and self.folder.is_file(name)}

    def _recorded(self) -> tuple[Basis, _Hashes] | None:
        document = self._json(self._record_name)
        if isinstance(version := document.get("format_version"), int) and version > FORMAT_VERSION:
            raise DriftgateError(f"{self.folder.root / self._record_name} is of a later format. Upgrade Driftgate.")
        with suppress(ValidationError):
            record = _Record.model_validate(document)
            return self._basis_type.model_validate(record.basis), record.hashes
        return None

    def _pieced_together(self) -> tuple[Basis | None, _Hashes]:
        """For a set whose record is lost or damaged, or that version 0.1.0 wrote without one."""
        if (basis := self.basis_without_record()) is None:
            return None, {}
        hashes: _Hashes = {name: [] for name in self.files}
        for rebuilt, content in self.rebuilt_contents():
            hashes[rebuilt].append(sha256(content))
        return basis, hashes

    def _json(self, name: str) -> dict[str, Any]:
        """Empty if the file is absent or damaged."""
        with suppress(ValueError, RecursionError):
            if isinstance(document := json.loads(self.folder.read(name) or b"{}"), dict):
                return document
        return {}


def recorded_files(folder: Folder) -> _Hashes:
    """The files of every set that has a record."""
    hashes: _Hashes = {}
    for name in folder.names(RECORDS):
        with suppress(ValidationError):
            hashes |= _Record.model_validate_json(folder.read(f"{RECORDS}/{name}") or b"").hashes
    return hashes


def read_recorded(folder: Folder, name: str) -> bytes | None:
    """A file of any set that has a record, as it was written; None if it is not published."""
    known = None if {"", ".."} & {*name.split("/")} else recorded_files(folder).get(name)
    return _verified(folder, name, content, known) if known and (content := folder.read(name)) is not None else None


def was_edited(folder: Folder, name: str) -> bool:
    """Whether a file is there, and is not known to be as it was written."""
    content = folder.read(name)
    return content is not None and sha256(content) not in recorded_files(folder).get(name, [])


def _verified(folder: Folder, name: str, content: bytes, known: Sequence[str]) -> bytes:
    if known and sha256(content) not in known:
        raise DriftgateError(
            f"{folder.root / name} was edited or damaged after it was written. "
            f"Run again, which writes it afresh and moves this one to {KEPT}/."
        )
    return content
