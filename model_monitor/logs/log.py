"""A monitor's log and labels: which periods they hold, in what state, and the rows of any of them.

An index in the output folder remembers what each piece holds, so a piece is read only when it is new or is asked for.
"""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from importlib.metadata import version

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from drift_core.errors import DriftgateError, UsageError
from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import STORE, Folder
from drift_core.tables import Table, column_key
from drift_core.tables.cells import as_text
from drift_core.tables.spreadsheet import without_guards
from model_monitor.logs.files import DAMAGED, Files
from model_monitor.logs.matching import Hashes, Matching, id_hashes, row_hashes
from model_monitor.logs.pieces import Part, Piece, Source, only_of
from model_monitor.logs.sample import SampleLog
from model_monitor.method.calendar import Calendar, Days
from model_monitor.method.cells import as_names
from model_monitor.method.inputs import require_columns
from model_monitor.method.periods import MOST_ROWS_LOST
from model_monitor.settings import SAMPLE_LOG, MonitorSettings

FORMAT_VERSION = 1
# The reference's rows are kept as those of a period that lies before all others.
REFERENCE = date.min
NO_TIME = "with no readable time"

_INDEX = f"{STORE}/log/index.json"
_IDS = f"{STORE}/log/ids"
# A sensor's first look at a long log may be cut short. It then goes on from here.
_SECONDS_BETWEEN_SAVES = 10
_LARGEST = 2**64


@dataclass(frozen=True)
class Tally:
    """Of some rows, however they are cut into pieces. Their order counts, since a later copy corrects an earlier."""

    rows: int = 0
    # The sum of their hashes, and of each times its position.
    digest: int = 0
    moment: int = 0

    @classmethod
    def of(cls, hashes: Hashes) -> "Tally":
        return cls(hashes.size, int(hashes.sum()), int(hashes @ np.arange(hashes.size, dtype=np.uint64)))

    def __add__(self, later: "Tally") -> "Tally":
        moment = self.moment + later.moment + self.rows * later.digest
        return Tally(self.rows + later.rows, (self.digest + later.digest) % _LARGEST, moment % _LARGEST)


@dataclass(frozen=True)
class _Contents:
    by_period: dict[date, Tally]
    left_out: dict[str, int]


class _Index(BaseModel):
    format_version: int = FORMAT_VERSION
    # Of all that decides what a piece is taken to hold.
    basis: str
    log: dict[str, Part] = {}
    labels: dict[str, Part] = {}
    # By `_name_of` a piece.
    contents: dict[str, _Contents] = {}
    # None while the labels have yet to be matched with the log.
    matching: Matching | None = None


class Log:
    def __init__(self, settings: MonitorSettings, folder: Folder, code_version: str) -> None:
        self._settings, self._folder = settings, folder
        self.calendar = Calendar(settings.every, settings.time_zone)
        self._time, self._id, self._target = map(column_key, (settings.time, settings.id, settings.target))
        self._rows = _source(settings.log.get_secret_value(), settings.table, settings, settings.time)
        self._labels = (
            _source(settings.labels.get_secret_value(), settings.labels_table, settings) if settings.labels else None
        )
        where = [each and each.get_secret_value() for each in (settings.log, settings.labels)]
        shaping = settings.model_dump(exclude={"output", "look_every_seconds"})
        self._basis = fingerprint(where, shaping, code_version, version("duckdb"), version("pandas"))
        self._index = self._stored_index()

    def survey(self) -> None:
        """Bring the index up to date. Only what has changed is read."""
        before = self._index.model_copy(update={"contents": dict(self._index.contents)})
        log, labels = self._parts(self._rows, before.log), self._parts(self._labels, before.labels)
        if (log, labels) == (before.log, before.labels) and before.matching is not None:
            return
        names, saved_at = set(), time.monotonic()
        for kind, parts, describe in (("log", log, self._describe_rows), ("labels", labels, self._describe_labels)):
            for piece in _pieces(parts):
                names.add(name := _name_of(kind, piece))
                if name not in before.contents or (self._labels and not self._folder.has(f"{_IDS}/{name}")):
                    before.contents[name] = describe(piece, name)
                if time.monotonic() > saved_at + _SECONDS_BETWEEN_SAVES:
                    self._folder.write(_INDEX, before.model_dump_json().encode())
                    saved_at = time.monotonic()
        contents = {name: each for name, each in before.contents.items() if name in names}
        matching = Matching.of(
            [self._ids("labels", piece) for piece in _pieces(labels)], (self._ids("log", each) for each in _pieces(log))
        )
        self._index = _Index(basis=self._basis, log=log, labels=labels, contents=contents, matching=matching)
        vars(self).pop("tallies", None)
        self._folder.write(_INDEX, self._index.model_dump_json().encode())
        self._folder.remove(*(f"{_IDS}/{name}" for name in self._folder.names(_IDS) if name not in names))

    @cached_property
    def tallies(self) -> dict[date, Tally]:
        """Of each period that has rows."""
        tallies: dict[date, Tally] = {}
        for _, contents in self._log_contents():
            for period, tally in contents.by_period.items():
                tallies[period] = tallies.get(period, Tally()) + tally
        return tallies

    @property
    def was_surveyed(self) -> bool:
        """At any time, with these settings."""
        return self._index.matching is not None

    @property
    def version(self) -> str:
        return fingerprint([(period, self.version_of(period)) for period in sorted(self.tallies)])

    def version_of(self, period: date) -> str:
        """Changes when the period's rows or labels do."""
        labels = self._matching.by_period.get(period)
        return fingerprint(self._basis, self.tallies.get(period), labels and labels.digest)

    def notes(self) -> Iterator[str]:
        for kind, parts in (("log", self._index.log), ("labels", self._index.labels)):
            counts = (Counter(self._index.contents[_name_of(kind, piece)].left_out) for piece in _pieces(parts))
            for reason, count in sorted(sum(counts, Counter[str]()).items()):
                yield f"Lines of the {kind} left out, {reason}: {count:,}."
            if unfinished := [name for name, part in parts.items() if not part.pieces]:
                yield (
                    f"Files of the {kind} left out, as they are empty, still being written or of no known kind: "
                    f"{len(unfinished):,}, such as {unfinished[-1] or 'the one that is named'}."
                )
        if self._matching.strays:
            yield f"Labels whose id is in no row that is read: {self._matching.strays:,}."
        if count := len(self._matching.ambiguous_ids):
            yield f"Labels not used, as their id is in several periods: {count:,}. Give each prediction its own id."

    @property
    def lines_lost_of_late(self) -> str | None:
        """A line with no time is of no period, so the pieces where the log ends are asked what they lost."""
        latest = max(self.tallies, default=REFERENCE)
        for piece, contents in self._log_contents():
            lost = sum(contents.left_out.get(reason, 0) for reason in (DAMAGED, NO_TIME))
            lines = lost + sum(tally.rows for tally in contents.by_period.values())
            is_late = latest in contents.by_period or not contents.by_period
            if is_late and lost > max(MOST_ROWS_LOST * lines, 1):
                place = piece.part or "the log"
                return f"{lost:,} of the last {lines:,} lines of {place} are damaged, or have no readable time."
        return None

    def pieces_of(self, periods: Collection[date]) -> Iterator[tuple[Table, Days]]:
        """The rows of these periods, a piece at a time, with each row's period."""
        holding = (piece for piece, contents in self._log_contents() if contents.by_period.keys() & set(periods))
        tables = (self._read(self._rows, piece) for piece in holding)
        return only_of(periods, ((table, self._periods(table)) for table in tables))

    def labels_of(self, periods: Collection[date], names: pd.Series) -> pd.Series:
        """The latest label of each of these ids that has one, by id."""
        matched, pieces, found = self._matching.by_period, _pieces(self._index.labels), []
        wanted = pd.Index(names.unique())  # Hashed once, however many pieces there are.
        for position in sorted({at for period in periods if period in matched for at in matched[period].pieces}):
            given = self._given_labels(pieces[position])[0]
            given = given[wanted.get_indexer(given.index) >= 0]
            if self._matching.ambiguous_ids:
                given = given[~np.isin(row_hashes(pd.DataFrame({"id": given.index})), self._matching.ambiguous_ids)]
            found.append(as_text(given))
        labels = pd.concat(found) if found else pd.Series(dtype="str")
        return labels[~labels.index.duplicated(keep="last")]

    @property
    def _matching(self) -> Matching:
        return self._index.matching or Matching({}, 0, [])

    def _stored_index(self) -> _Index:
        with suppress(ValidationError):
            index = _Index.model_validate_json(self._folder.read(_INDEX) or b"")
            if (index.format_version, index.basis) == (FORMAT_VERSION, self._basis):
                return index
        return _Index(basis=self._basis)

    def _parts(self, source: Source | None, known: dict[str, Part]) -> dict[str, Part]:
        if not source:
            return {}
        return {
            name: known[name] if name in known and known[name].stamp == stamp else Part(stamp, source.cut(name, stamp))
            for name, stamp in source.stamps().items()
        }

    def _log_contents(self) -> Iterator[tuple[Piece, _Contents]]:
        return ((piece, self._index.contents[_name_of("log", piece)]) for piece in _pieces(self._index.log))

    def _read(self, source: Source, piece: Piece) -> Table:
        return replace(source.read(piece), decimal=self._settings.decimal)

    def _periods(self, table: Table) -> Days:
        """NaT for a row with no time, and for one from before the reference."""
        if table.rows.empty:
            return np.empty(0, dtype="datetime64[D]")
        require_columns(table, self._settings.time, self._settings.id)
        days = self.calendar.days(table, self._time)
        periods = self.calendar.first_days(days).copy()
        periods[days < np.datetime64(self._settings.reference_until)] = np.datetime64(REFERENCE)
        periods[days < np.datetime64(self._settings.reference_from or REFERENCE)] = np.datetime64("NaT")
        return periods

    def _describe_rows(self, piece: Piece, name: str) -> _Contents:
        table = self._read(self._rows, piece)
        periods = self._periods(table)
        is_dated = ~np.isnat(periods)
        if self._labels:
            ids = id_hashes(table.rows[self._id]) if len(periods) else periods.view(np.uint64)
            self._save_ids(name, ids[is_dated], periods[is_dated].view(np.uint64))
        days = periods[is_dated]
        hashes = row_hashes(table.rows)[is_dated] if days.size else np.empty(0, np.uint64)
        rows_by_day = pd.Series(hashes).groupby(days.view(np.int64)).indices.values()
        tallies = {days[rows[0]].item(): Tally.of(hashes[rows]) for rows in rows_by_day}
        undated = 0 if is_dated.all() else int(np.isnat(self.calendar.days(table, self._time)).sum())
        return _Contents(tallies, {**table.left_out, NO_TIME: undated})

    def _describe_labels(self, piece: Piece, name: str) -> _Contents:
        given, left_out = self._given_labels(piece)
        pairs = pd.DataFrame({"id": given.index, "target": given.array})
        self._save_ids(name, row_hashes(pairs[["id"]]), row_hashes(pairs))
        return _Contents({}, left_out)

    def _given_labels(self, piece: Piece) -> tuple[pd.Series, dict[str, int]]:
        """By id. A blank is no label."""
        assert self._labels
        table = self._read(self._labels, piece)
        if table.rows.empty:
            return pd.Series(index=pd.Index([], dtype="str"), dtype="str"), dict(table.left_out)
        require_columns(table, self._settings.id, self._settings.target)
        names = as_names(table.rows[self._id])
        names = without_guards(names) if names.str.startswith("'").any() else names
        given = table.rows[self._target].set_axis(pd.Index(names))
        return given[given.notna().to_numpy() & names.notna().to_numpy()], dict(table.left_out)

    def _save_ids(self, name: str, ids: Hashes, beside: Hashes) -> None:
        self._folder.write(f"{_IDS}/{name}", np.stack([ids, beside]).tobytes())

    def _ids(self, kind: str, piece: Piece) -> Hashes:
        if (content := self._folder.read(f"{_IDS}/{_name_of(kind, piece)}")) is None:
            raise DriftgateError("The log changed while it was being read. Run again.")
        return np.frombuffer(content, dtype=np.uint64).reshape(2, -1)


def _source(location: str, table: str | None, settings: MonitorSettings, time_column: str | None = None) -> Source:
    if location == SAMPLE_LOG:
        return SampleLog()
    if not location.startswith("postgresql"):
        return Files(location, (settings.time, settings.id, settings.prediction, settings.target))
    if not table:
        raise UsageError("A database needs the name of its table: give `table` for a log, or `labels_table`.")
    from model_monitor.logs.database import DatabaseTable  # Late: files need none of SQLAlchemy's start-up time.

    return DatabaseTable(location, table, time_column)


def _pieces(parts: dict[str, Part]) -> Sequence[Piece]:
    return [piece for part in parts.values() for piece in part.pieces]


def _name_of(kind: str, piece: Piece) -> str:
    return fingerprint(kind, piece)
