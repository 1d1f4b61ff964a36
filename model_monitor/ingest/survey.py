"""Reads one part of a log: which periods its rows are of, and what became of every line."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from drift_core.tables import column_key
from model_monitor.ingest import engine
from model_monitor.ingest.cells import names_of
from model_monitor.ingest.parts import DAMAGED, EMPTY, NO_TIME, Account, NotALogError, Part, Wanted
from model_monitor.ingest.sources import wanted_in_log
from model_monitor.ingest.spool import Place, Spool
from model_monitor.ingest.times import Times, local_times
from model_monitor.method.calendar import Calendar, Days
from model_monitor.method.rows import Hashes, id_hashes
from model_monitor.settings import MonitorSettings

# Two periods that lie before all others: the rows that are older than the reference, and the reference's own.
TOO_OLD, REFERENCE = date(1, 1, 1), date(1, 1, 2)

# A clock that was never set, or seconds that were taken for milliseconds. Such rows must not join the reference.
_CLOCK_UNSET = date(1969, 12, 31), date(1970, 1, 31)
_LARGEST = 2**64


@dataclass(frozen=True)
class Tally:
    """Sums up a period's rows, however they are cut into parts. Their order counts, as a later copy wins."""

    rows: int
    # In microseconds since 1970.
    earliest: int
    latest: int
    # The sum of the rows' hashes, and of each hash times its row's position.
    digest: int
    moment: int

    @classmethod
    def of(cls, hashes: Hashes, times: Times) -> Self:
        moment = hashes @ np.arange(hashes.size, dtype=np.uint64)
        numbers = times.view(np.int64)
        return cls(hashes.size, int(numbers.min()), int(numbers.max()), int(hashes.sum()), int(moment))

    def then(self, later: "Tally") -> "Tally":
        digest, moment = self.digest + later.digest, self.moment + later.moment + self.rows * later.digest
        earliest, latest = min(self.earliest, later.earliest), max(self.latest, later.latest)
        return Tally(self.rows + later.rows, earliest, latest, digest % _LARGEST, moment % _LARGEST)


@dataclass
class PartSummary:
    """All that is remembered of a part. Its lines are those that were used and those that were left out."""

    stamp: str
    modified: float | None
    lines: int = 0
    used: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
    # Why none of it could be read.
    fault: str | None = None
    is_passed_over: bool = False
    # Why lines were left out, where their reason alone does not say what to mend.
    hint: str | None = None

    # The rest is for a log, and not for labels.
    tallies: dict[date, Tally] = field(default_factory=dict)
    # Lines that are damaged or have no time, by the period of the row before them; under REFERENCE if there is none.
    lost: dict[date, int] = field(default_factory=dict)
    # The reference's rows, by their period of the calendar.
    reference_rows: dict[date, int] = field(default_factory=dict)


class PartReader:
    """Goes through a part's batches, and settles its account. A part that fails halfway gives no rows at all."""

    def __init__(self, part: Part, wanted: Wanted) -> None:
        self.part, self.account, self._wanted = part, Account(), wanted
        self.summary = PartSummary(part.stamp, part.modified)

    def read(self, use: Callable[[pa.Table, Hashes], int]) -> bool:
        """`use` returns how many of a batch's rows it used, and counts the others in the account."""
        try:
            used = sum(use(cells, hashes) for cells, hashes in self._batches())
        except NotALogError:
            self.summary = PartSummary(self.part.stamp, self.part.modified, is_passed_over=True)
            return False
        except Exception as error:  # Each decoder and each object store has classes of its own.
            fault = (getattr(error, "strerror", None) or str(error) or type(error).__name__).splitlines()[0]
            self.summary = PartSummary(self.part.stamp, self.part.modified, fault=fault.rstrip("."))
            return False
        left_out = self.account.left_out + Counter({DAMAGED: len(self.account.damaged_after)})
        # A file may grow while it is read. Lines that gave no row and no reason were swallowed by a damaged one.
        lines = max(self.account.lines, used + left_out.total())
        left_out += Counter({DAMAGED: lines - used - left_out.total()})
        self.summary.lines, self.summary.used, self.summary.left_out = lines, used, dict(sorted(left_out.items()))
        return True

    def _batches(self) -> Iterator[tuple[pa.Table, Hashes]]:
        has_rows = has_known_column = False
        for relation in self.part.read(self.account):
            for cells, hashes in engine.batches(relation):
                has_rows = True
                has_known_column |= engine.column(cells, *self._wanted.known) is not None
                yield cells.replace_schema_metadata({"dialect": self.account.dialect}), hashes
        if has_rows and not has_known_column:
            raise NotALogError


class LogSurvey:
    """One part of the log, read. The rows of the periods that `is_kept` chooses go to the spool."""

    def __init__(
        self, part: Part, settings: MonitorSettings, spool: Spool, is_kept: Callable[[date], bool], *, with_ids: bool
    ) -> None:
        self._settings, self._spool, self._is_kept, self._with_ids = settings, spool, is_kept, with_ids
        self._reader = PartReader(part, wanted_in_log(settings))
        self.places: dict[date, list[Place]] = defaultdict(list)
        self._ids: list[pa.Table] = []
        # The part as stretches of rows that are of one period, or that have no time: how many, and which period.
        self._stretches: list[tuple[int, date | None]] = []
        if self._reader.read(self._use):
            self._place_lost_lines()
        else:
            self.places, self._ids = {}, []
        self.summary = self._reader.summary

    @property
    def ids(self) -> pa.Table:
        """The hash of each row's id, and the row's period."""
        return pa.concat_tables(self._ids or [ids_table(np.empty(0, np.uint64), TOO_OLD)])

    def _use(self, cells: pa.Table, hashes: Hashes) -> int:
        times = self._times(cells)
        periods = self._periods(times.astype("datetime64[D]"))
        ids = engine.column(cells, column_key(self._settings.id))
        hashed_ids = id_hashes(names_of(ids)) if self._with_ids and ids is not None else None

        numbers, tallies = periods.view(np.int64), self._reader.summary.tallies
        starts = np.flatnonzero(np.diff(numbers, prepend=numbers[0] + 1))
        self._stretches += zip(np.diff(starts, append=numbers.size).tolist(), periods[starts].tolist(), strict=True)
        if (numbers[1:] < numbers[:-1]).any():
            order = np.argsort(numbers, kind="stable")
            cells, hashes, times, periods = cells.take(order), hashes[order], times[order], periods[order]
            hashed_ids = None if hashed_ids is None else hashed_ids[order]
            starts = np.flatnonzero(np.diff(numbers[order], prepend=numbers[order[0]] + 1))

        for start, end in zip(starts, [*starts[1:], numbers.size], strict=True):
            if (period := periods[start].item()) is None:
                self._count_undated(cells[start:end])
                continue
            tally = Tally.of(hashes[start:end], times[start:end])
            tallies[period] = tallies[period].then(tally) if period in tallies else tally
            if hashed_ids is not None:
                self._ids.append(ids_table(hashed_ids[start:end], period))
            if period != TOO_OLD and self._is_kept(period):
                self.places[period].append(self._spool.put(cells[start:end]))
        return int((~np.isnat(periods)).sum())

    def _times(self, cells: pa.Table) -> Times:
        if (column := engine.column(cells, column_key(self._settings.time))) is None:
            return np.full(len(cells), np.datetime64("NaT", "us"))
        return local_times(column, self._settings.time_zone, self._settings.time_format)

    def _periods(self, days: Days) -> Days:
        settings, counts = self._settings, self._reader.summary.reference_rows
        periods = Calendar(settings.every, settings.time_zone).first_days(days).copy()
        if settings.reference_until.year >= 2000 and (settings.reference_from or date.max) > _CLOCK_UNSET[1]:
            is_unset = (days >= np.datetime64(_CLOCK_UNSET[0])) & (days <= np.datetime64(_CLOCK_UNSET[1]))
            days, periods = (np.where(is_unset, np.datetime64("NaT"), each) for each in (days, periods))
        is_too_old = days < np.datetime64(settings.reference_from or TOO_OLD)
        is_reference = (days < np.datetime64(settings.reference_until)) & ~is_too_old
        for period, count in zip(*np.unique(periods[is_reference], return_counts=True), strict=True):
            counts[period.item()] = counts.get(period.item(), 0) + int(count)
        periods[is_reference], periods[is_too_old] = np.datetime64(REFERENCE), np.datetime64(TOO_OLD)
        return periods

    def _count_undated(self, cells: pa.Table) -> None:
        empty = int(np.all([column.is_null().to_numpy() for column in cells.columns], axis=0).sum())
        self._reader.account.left_out += Counter({EMPTY: empty, NO_TIME: len(cells) - empty})
        name, column = self._settings.time, engine.column(cells, column_key(self._settings.time))
        if column is None:
            self._reader.summary.hint = f"it has no column {name}, only {', '.join(cells.column_names[:40])}"
        elif len(given := pc.drop_null(column)):
            self._reader.summary.hint = (
                f"{given[:1].cast(pa.string())[0].as_py()[:80]!r} in {name} is not a believable time such as "
                "2024-03-31T14:00:00Z. For another form give --time-format, such as '%d/%m/%Y %H:%M'"
            )

    def _place_lost_lines(self) -> None:
        summary, damaged_after = self._reader.summary, self._reader.account.damaged_after
        total = summary.left_out.get(DAMAGED, 0) + summary.left_out.get(NO_TIME, 0)
        if not total or not summary.tallies:
            summary.lost = {REFERENCE: total} if total else {}
            return
        lost: Counter[date] = Counter()
        latest = next(period for _, period in self._stretches if period)
        ends = np.cumsum([size for size, _ in self._stretches])
        damaged = np.bincount(np.searchsorted(ends, damaged_after).clip(max=ends.size - 1), minlength=ends.size)
        for (size, period), count in zip(self._stretches, damaged.tolist(), strict=True):
            latest = period or latest
            lost[latest] += count + (0 if period else size)
        lost[latest] += total - lost.total()  # Swallowed lines lie at the end, and so do empty rows, as a rule.
        summary.lost = dict(+lost)


def ids_table(hashes: Hashes, period: date) -> pa.Table:
    return pa.table({"id": hashes, "period": np.full(hashes.size, np.datetime64(period))})
