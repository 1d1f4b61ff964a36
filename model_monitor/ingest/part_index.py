"""Remembers what each part of a source holds, so that a part is read only when it is new or has changed."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import Folder
from drift_core.threads import in_threads
from model_monitor.cache import CACHE, Cached
from model_monitor.ingest.parts import Part
from model_monitor.ingest.spool import as_bytes, from_bytes
from model_monitor.ingest.survey import PartSummary

# A sensor's first look at a long log may be cut short. It then goes on from here.
_SECONDS_BETWEEN_SAVES = 10

# A part's summary, and its extract: the few columns that labels are matched on.
Read = Callable[[Part], tuple[PartSummary, pa.Table]]


@dataclass(frozen=True)
class _Summaries:
    by_part: dict[str, PartSummary]


class PartIndex:
    def __init__(self, folder: Folder, name: str, basis: str) -> None:
        """`basis` is a hash of the settings and code that affect how a part is read."""
        self._folder, self._basis, self._extracts = folder, basis, f"{CACHE}/{name}"
        self._cached = Cached(folder, name, _Summaries, basis)
        self.summaries = (self._cached.load() or _Summaries({})).by_part
        self._parts: Sequence[Part] = ()

    @property
    def version(self) -> str:
        return fingerprint(self._basis, [(name, each.stamp, each.fault) for name, each in self.summaries.items()])

    def update(self, parts: Sequence[Part], read: Read, *, with_extracts: bool, is_saved: bool = True) -> None:
        """A part that could not be read is tried again each time, since the cause may have passed."""
        known, stored = dict(self.summaries), set(self._folder.names(self._extracts))
        needed = {part.name: self._extract_name(part) for part in parts if with_extracts}
        changed = [
            part
            for part in parts
            if part.name not in known
            or known[part.name].stamp != part.stamp
            or known[part.name].fault
            or (with_extracts and needed[part.name] not in stored)
        ]
        saved_at = time.monotonic()
        for part, (summary, extract) in zip(changed, in_threads(read, changed), strict=True):
            known[part.name] = summary
            if with_extracts:
                self._folder.write(f"{self._extracts}/{needed[part.name]}", as_bytes(extract).to_pybytes())
            if is_saved and time.monotonic() > saved_at + _SECONDS_BETWEEN_SAVES:
                self._cached.save(_Summaries(known))
                saved_at = time.monotonic()

        is_changed = bool(changed) or [*self.summaries] != [part.name for part in parts]
        self._parts, self._read, self.summaries = parts, read, {part.name: known[part.name] for part in parts}
        if is_saved and is_changed:
            self._cached.save(_Summaries(self.summaries))
            self._folder.remove(*(f"{self._extracts}/{name}" for name in stored - {*needed.values()}))

    def extracts(self) -> Iterator[pa.Table]:
        """Of each part, after `update`. Another run may have removed one meanwhile."""
        for part in self._parts:
            content = self._folder.read(f"{self._extracts}/{self._extract_name(part)}")
            yield self._read(part)[1] if content is None else from_bytes(content)

    def _extract_name(self, part: Part) -> str:
        return fingerprint(self._basis, part.name, part.stamp)
