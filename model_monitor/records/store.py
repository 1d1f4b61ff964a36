"""The files under records/: one for the reference, and one for each period, so that two runs never share a file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import pyarrow as pa

from drift_core.errors import notices
from drift_core.storage import artifacts
from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import KEPT, Folder
from drift_core.storage.listing import list_files
from drift_core.tables import column_key
from model_monitor.cache import Cached
from model_monitor.ingest.schema import Schema
from model_monitor.ingest.survey import Tally
from model_monitor.method.ordinary import Ordinary
from model_monitor.method.periods import PeriodReading
from model_monitor.method.segments import KeptSums
from model_monitor.method.verdicts import HURT_RATIO
from model_monitor.settings import MonitorSettings

RECORDS = "records"
_DAMAGED = "damaged"
_RECORD_NAME = re.compile(r"(reference-[\w-]*)?\d{4}-\d\d-\d\d\.parquet")


@dataclass(frozen=True)
class Trace:
    """Where a record's rows lay in the log when it was made, and how much of the record the log no longer had."""

    # A hash of the rows, labels, settings and code that it was made from.
    version: str
    # As in `Holding`. The log may have had no rows left.
    origins: dict[str, Tally]
    tally: Tally | None
    expired_rows: int = 0
    # Labels that arrived apart from the log; and those of them that are now known only from the record.
    labels_apart: int = 0
    expired_labels: int = 0


@dataclass(frozen=True)
class PeriodFacts:
    trace: Trace
    # Of the reference that it was judged against.
    reference_until: date
    reading: PeriodReading


@dataclass(frozen=True)
class Usual:
    """What the history needs of a reference, even of one that is no longer in use."""

    rows: int
    error: float
    auc: float | None
    positive_rate: float | None
    # The true total over the predicted total, where the level is tested.
    level: float | None
    ordinary: Ordinary


@dataclass(frozen=True)
class ReferenceFacts:
    trace: Trace
    since: date | None
    until: date
    usual: Usual
    # A hash of the log's address.
    log: str
    schema: Schema
    # A hash of the settings that the schema follows from.
    schema_basis: str
    # A hash of the rows and their schema. Expiry leaves it as it is.
    content: str
    # The median number of rows in one of its periods. None if it has too few periods to tell.
    usual_rows: float | None
    notes: tuple[str, ...] = ()
    # Why the reference as the log now has it can't be used, so that this earlier one stands in.
    fault: str | None = None


@dataclass(frozen=True)
class PeriodRecord:
    facts: PeriodFacts
    # Ids, predictions and true values: enough to judge it again. No input is kept.
    rows: pa.Table
    loss_by_bin: dict[str, KeptSums] = field(default_factory=dict)


@dataclass(frozen=True)
class ReferenceRecord:
    facts: ReferenceFacts
    # Its labelled rows with their inputs, or an even sample of them.
    rows: pa.Table


@dataclass(frozen=True)
class Encoded:
    name: str
    facts: PeriodFacts | ReferenceFacts
    content: bytes


@dataclass(frozen=True)
class _Catalogue:
    """The facts of each file, with the file's stamp, so that a run opens only those that changed."""

    periods: dict[str, tuple[str, PeriodFacts]]
    references: dict[str, tuple[str, ReferenceFacts]]


class Records:
    def __init__(self, folder: Folder, settings: MonitorSettings, code_version: str) -> None:
        columns = [column_key(each) for each in (settings.time, settings.id, settings.prediction, settings.target)]
        # Other columns, or other periods, make another history.
        self.place = f"{RECORDS}/{settings.every}-{fingerprint(columns, settings.time_zone)[:8]}"
        since = f"{settings.reference_from}-" if settings.reference_from else ""
        self._folder, self.reference_path = (
            folder,
            f"{self.place}/reference-{since}until-{settings.reference_until}.parquet",
        )
        self._cached = Cached(folder, "records", _Catalogue, code_version)

    @property
    def reference(self) -> ReferenceFacts | None:
        return (
            self._catalogue.references[self.reference_path][1]
            if self.reference_path in self._catalogue.references
            else None
        )

    def reference_before(self, later: ReferenceFacts) -> ReferenceFacts | None:
        """That of the model before. One that shares most of the later one's days was a first try at it.

        But a change that makes the usual error worse must never pass without a word.
        """
        halfway = later.since + (later.until - later.since) / 2 if later.since else date.min
        earlier = (
            facts
            for _, facts in self._catalogue.references.values()
            if facts.until < later.until
            and (facts.until <= halfway or later.usual.error > HURT_RATIO * facts.usual.error)
        )
        in_use = {facts.reference_until for facts in self.periods.values()}
        return max(earlier, key=lambda facts: (facts.until in in_use, facts.until), default=None)

    @cached_property
    def periods(self) -> dict[date, PeriodFacts]:
        """In the order of the calendar, with those of earlier references."""
        return {facts.reading.period: facts for _, (_, facts) in sorted(self._catalogue.periods.items())}

    @property
    def damaged(self) -> list[str]:
        """The records that failed their checksum, where they are kept."""
        return [
            file.name for file in list_files(str(self._folder.root), f"{KEPT}/{_DAMAGED}/{self.place}", missing_ok=True)
        ]

    def load_reference(self) -> ReferenceRecord | None:
        record: ReferenceRecord | None = self._load(self.reference_path, ReferenceRecord)
        return record

    def load_period(self, period: date) -> PeriodRecord | None:
        record: PeriodRecord | None = self._load(self.path_of(period), PeriodRecord)
        return record

    def path_of(self, period: date) -> str:
        return f"{self.place}/{period}.parquet"

    def encoded(self, record: PeriodRecord | ReferenceRecord) -> Encoded:
        name = self.path_of(record.facts.reading.period) if isinstance(record, PeriodRecord) else self.reference_path
        return Encoded(name, record.facts, artifacts.encode(record, "record", record.facts.trace.version))

    def save(self, batches: Iterable[list[Encoded]]) -> None:
        _ = self._catalogue  # This moves damaged and foreign files out of the way.
        written: dict[str, Any] = {}
        for batch in batches:
            with self._folder.exclusive():
                for each in batch:
                    self._folder.write(each.name, each.content, is_self_checking=True)
            written |= {each.name: each.facts for each in batch}
        self._refresh(written)

    def set_aside(self) -> None:
        """The reference goes last: while it is there, a run that was killed here comes back to finish."""
        for name in [*self._catalogue.periods, *self._catalogue.references]:
            self._folder.keep(name)
        notices.warning(f"This is another log. The records of the last one are kept in {self._folder.root / KEPT}.")
        self._refresh({})

    @cached_property
    def _catalogue(self) -> _Catalogue:
        return self._listed(self._cached.load() or _Catalogue({}, {}), {})

    def _refresh(self, written: dict[str, Any]) -> None:
        self._catalogue = self._listed(self._catalogue, written)
        vars(self).pop("periods", None)

    def _listed(self, known: _Catalogue, written: dict[str, Any]) -> _Catalogue:
        found = _Catalogue({}, {})
        for file in list_files(str(self._folder.root), self.place, missing_ok=True):
            if not _RECORD_NAME.fullmatch(name := file.name.removeprefix(f"{self.place}/")):
                continue
            is_reference = name.startswith("reference")
            before: dict[str, Any] = known.references if is_reference else known.periods
            stamp, facts = (
                (file.stamp, written[file.name]) if file.name in written else before.get(file.name, ("", None))
            )
            if stamp != file.stamp:
                record = self._load(file.name, ReferenceRecord if is_reference else PeriodRecord)
                facts = record and record.facts
            if facts:
                (found.references if is_reference else found.periods)[file.name] = file.stamp, facts
        if found != known:
            self._cached.save(found)
        return found

    def _load(self, name: str, kind: type) -> Any:
        if (content := self._folder.read(name)) is None:
            return None
        try:
            return artifacts.decode(content).build(kind)
        except artifacts.DamagedArtifactError:
            notices.warning(f"{name} fails its checksum. It is kept as {self._folder.keep(name, _DAMAGED)}.")
            return None
