"""What one monitor works from, and its three steps: fit the reference, judge periods, and tell their history."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from drift_core.errors import DriftgateError
from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import STORE, Folder
from drift_core.storage.lineage import Code
from drift_core.storage.store import ArtifactStore, UnavailableError
from drift_core.tables import BadCellsError, Table, column_key
from drift_core.tables.cells import as_text
from model_monitor.logs.log import REFERENCE, Log
from model_monitor.logs.matching import id_hashes
from model_monitor.logs.pieces import joined, only_of
from model_monitor.method import periods
from model_monitor.method.calendar import Days
from model_monitor.method.cells import as_names
from model_monitor.method.inputs import Columns, require_columns
from model_monitor.method.monitor import MIN_REFERENCE_ROWS, Monitor
from model_monitor.method.periods import PeriodJudge, PeriodReading
from model_monitor.method.typed_periods import TypedPeriods
from model_monitor.settings import MonitorSettings

FORMAT_VERSION = 1
CODE = Code(
    (
        "drift_core/decimal_mark.py",
        "drift_core/statistics/psi.py",
        "drift_core/statistics/values.py",
        "drift_core/storage/artifacts.py",
        "drift_core/storage/encoding.py",
        "drift_core/tables",
        "model_monitor/logs",
        "model_monitor/method",
        "model_monitor/watch.py",
    )
)
MOST_REFERENCE_ROWS = 100_000
# Periods are read together up to this size, so that small ones cost little each.
_ROWS_AT_ONCE = 500_000
_READINGS = f"{STORE}/readings.json"


@dataclass(frozen=True)
class Reference:
    """Its labelled rows, or an even sample of them."""

    rows: pd.DataFrame
    titles: dict[str, str]


class _Readings(BaseModel):
    format_version: int = FORMAT_VERSION
    # Each with the version of the rows that it is of.
    by_period: dict[date, tuple[str, PeriodReading]] = {}


class Watch:
    def __init__(self, name: str, settings: MonitorSettings) -> None:
        self.name, self.settings, self.folder = name, settings, Folder(settings.output_of(name))
        self.code_version = CODE.version()
        self.log = Log(settings, self.folder, self.code_version)
        self._store = ArtifactStore(self.folder, "fitted", {"reference": Reference}, lambda *_: self.reference_version)
        self._columns = Columns(settings.id, settings.prediction, settings.target, settings.categorical)
        self._columns = replace(self._columns, ignored=(settings.time, *settings.ignore))

    @property
    def periods(self) -> list[date]:
        """From the reference's end to the last that has rows, as far as they are over."""
        calendar = self.log.calendar
        under_way = calendar.under_way()
        last = max((period for period in self.log.tallies if period < under_way), default=REFERENCE)
        return calendar.periods(calendar.period_of(self.settings.reference_until), last) if last > REFERENCE else []

    @property
    def reference_version(self) -> str:
        return self.log.version_of(REFERENCE)

    def version_of(self, period: date) -> str:
        return fingerprint(self.reference_version, self.log.version_of(period))

    def notes(self) -> Iterator[str]:
        yield from self.log.notes()
        under_way = self.log.calendar.under_way()
        if waiting := sum(tally.rows for period, tally in self.log.tallies.items() if period >= under_way):
            yield f"Rows that wait for their {self.settings.every} to end: {waiting:,}."

    def has_reference(self) -> bool:
        with suppress(UnavailableError):
            return bool(self._store.load("reference", None))
        return False

    @cached_property
    def monitor(self) -> Monitor:
        """Fitted on the stored reference, which is read from the log first if it is not that of today's rows."""
        if not self.has_reference():
            self._store.save("reference", None, self._read_reference())
        stored, settings = self._store.load("reference", None), self.settings
        assert isinstance(stored, Reference)
        try:
            return Monitor.fit(
                Table("the reference", stored.rows, stored.titles, decimal=settings.decimal),
                self._columns,
                loss=settings.loss,
                positive_class=settings.positive_class,
                false_alarm_rate=settings.false_alarm_rate,
                seed=settings.seed,
            )
        except BadCellsError as error:  # The sample's row numbers are not the log's.
            name = stored.rows[self._columns.keys[0]][error.rows[0]]
            raise DriftgateError(f"The reference, id {name}, column {error.title}: {error.fault}.") from None

    def readings(self) -> list[PeriodReading]:
        """One for each period. Where its rows have changed since it was judged, it is `not_run`."""
        stored = self._stored_readings().by_period
        return [
            stored[each][1] if each in stored and stored[each][0] == self.version_of(each) else periods.not_run(each)
            for each in self.periods
        ]

    def judge(self, wanted: Iterable[date]) -> list[PeriodReading]:
        """Reads these periods alone, and stores what it found."""
        found: list[PeriodReading] = []
        for group in self._in_groups(sorted(wanted)):
            found += self._judge_together(group, list(self.log.pieces_of(group)))
        new, current = {each.period: (self.version_of(each.period), each) for each in found}, set(self.periods)
        with self.folder.exclusive():
            kept = {period: each for period, each in self._stored_readings().by_period.items() if period in current}
            self.folder.write(_READINGS, _Readings(by_period=kept | new).model_dump_json().encode())
        return found

    def _stored_readings(self) -> _Readings:
        with suppress(ValidationError):
            if (
                stored := _Readings.model_validate_json(self.folder.read(_READINGS) or b"")
            ).format_version == FORMAT_VERSION:
                return stored
        return _Readings()

    def _read_reference(self) -> Reference:
        """The rows with the smallest hashes of their ids are an even sample, whatever their order in the log."""
        (id_key, _, target), settings = self._columns.keys, self.settings
        kept: list[Table] = []
        ids, labelled_ids = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
        for piece, _ in self.log.pieces_of([REFERENCE]):
            table = self._with_labels(piece, [REFERENCE])
            has_label = as_text(table.rows[target]).notna() & table.rows[id_key].notna()
            ids.append(id_hashes(table.rows[id_key]))
            labelled_ids.append(ids[-1][has_label])
            kept.append(table.keep(has_label, "no label"))
            if sum(len(each.rows) for each in kept) > 3 * MOST_REFERENCE_ROWS:
                kept = [self._even_sample(kept)]
        seen, labelled = (pd.unique(np.concatenate(each)).size for each in (ids, labelled_ids))
        if labelled < MIN_REFERENCE_ROWS:
            raise DriftgateError(
                f"The reference needs {MIN_REFERENCE_ROWS} labelled rows. Before {settings.reference_until} the log "
                f"has {seen:,} rows, and {labelled:,} have a {settings.target}. Give their labels, or a later date."
            )
        if labelled < seen / 2 and not settings.labels_are_random:
            raise DriftgateError(
                f"Only {labelled:,} of the reference's {seen:,} rows have a label, and they may not be typical: those "
                "that a monitor asks for lean towards hard rows. Label most of them, or choose other dates. If they "
                "are a random sample of your own, say that the labels are random."
            )
        table = self._even_sample(kept)
        require_columns(table, *settings.ignore)
        rows = table.rows.drop(columns=column_key(settings.time)).reset_index(drop=True)
        rows = rows.assign(**{str(key): as_text(rows[key]) for key in rows if rows[key].dtype == object})
        return Reference(rows, {key: title for key, title in table.titles.items() if key in rows})

    def _even_sample(self, tables: Sequence[Table]) -> Table:
        table = joined("the reference", tables)
        names = as_names(table.rows[self._columns.keys[0]])
        luck = pd.util.hash_pandas_object(names.drop_duplicates(keep="last"), index=False)
        return replace(table, rows=table.rows.loc[luck.sort_values().index[:MOST_REFERENCE_ROWS]])

    def _with_labels(self, table: Table, of: Sequence[date]) -> Table:
        """A label that arrived on its own wins over one in the log."""
        id_key, _, target = self._columns.keys
        if not self.settings.labels and target in table:
            return table
        names = as_names(table.rows[id_key])
        truths = self.log.labels_of(of, names).reindex(pd.Index(names)).set_axis(names.index)
        if target in table:
            truths = truths.fillna(as_text(table.rows[target]))
        titles = {target: self.settings.target, **table.titles}
        return replace(table, rows=table.rows.assign(**{target: truths}), titles=titles)

    def _in_groups(self, wanted: Sequence[date]) -> Iterator[list[date]]:
        group: list[date] = []
        rows = 0
        for period in wanted:
            size = self.log.tallies[period].rows if period in self.log.tallies else 0
            if group and rows + size > _ROWS_AT_ONCE:
                yield group
                group, rows = [], 0
            group, rows = [*group, period], rows + size
        if group:
            yield group

    def _judge_together(self, group: list[date], pieces: Sequence[tuple[Table, Days]]) -> Iterator[PeriodReading]:
        """A period that can't be read is found by halving the group, and leaves the others as they would be."""
        judge = PeriodJudge(self.monitor, self.settings.labels_per_period, self.settings.labels_are_random)
        if not pieces:
            yield from map(periods.empty, group)
            return
        table = self._with_labels(joined("the log", [table for table, _ in pieces]), group)
        try:
            typed = TypedPeriods(self.monitor.layout, table, np.concatenate([of_row for _, of_row in pieces]))
        except DriftgateError as error:
            if len(group) == 1:
                yield periods.unreadable(group[0], self._where_it_lies(error, pieces))
                return
            for half in (group[: len(group) // 2], group[len(group) // 2 :]):
                yield from self._judge_together(half, list(only_of(half, pieces)))
            return
        yield from (judge.read(period, typed.of(period)) for period in group)

    def _where_it_lies(self, error: DriftgateError, pieces: Sequence[tuple[Table, Days]]) -> str:
        """A piece by itself knows its file and its row numbers."""
        for table, of_row in pieces:
            try:
                TypedPeriods(self.monitor.layout, table, of_row)
            except DriftgateError as own:
                return str(own)
        return f"A label can't be used: {str(error).partition(', column ')[2] or error}"
