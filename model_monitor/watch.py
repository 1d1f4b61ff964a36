"""One monitor's steps: look at the log, bring the reference up to date, and judge the periods that changed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property, partial
from importlib.metadata import version

import pandas as pd
import pyarrow as pa

from drift_core.errors import DriftgateError
from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import Folder
from drift_core.storage.lineage import Code
from drift_core.tables import column_key
from drift_core.threads import in_threads
from model_monitor.cache import Cached
from model_monitor.ingest.account import notes_on_parts
from model_monitor.ingest.cells import names_of
from model_monitor.ingest.labels import Labels
from model_monitor.ingest.log import Log
from model_monitor.ingest.part_index import PartIndex
from model_monitor.ingest.parts import Part
from model_monitor.ingest.sources import label_parts
from model_monitor.ingest.survey import REFERENCE, PartSummary, ids_table
from model_monitor.ingest.typed_rows import missing_truth, typed_periods
from model_monitor.method import Every, periods
from model_monitor.method.calendar import Calendar
from model_monitor.method.judge import Judge
from model_monitor.method.periods import PeriodJudge, PeriodReading
from model_monitor.method.rows import id_hashes
from model_monitor.migrations import take_over_earlier_folder
from model_monitor.records.expiry import expiring_periods, is_another_log
from model_monitor.records.periods import PeriodMaker
from model_monitor.records.reference import ReferenceMaker, fitted
from model_monitor.records.store import Encoded, Records, Trace
from model_monitor.settings import MonitorSettings

CODE = Code(
    (
        "drift_core/decimal_mark.py",
        "drift_core/statistics/ks.py",
        "drift_core/statistics/psi.py",
        "drift_core/statistics/values.py",
        "drift_core/storage/artifacts.py",
        "drift_core/storage/encoding.py",
        "drift_core/tables",
        "model_monitor/ingest",
        "model_monitor/method",
        "model_monitor/migrations.py",
        "model_monitor/records",
        "model_monitor/watch.py",
    )
)
# Periods are typed together up to this size, so that small ones cost little each.
_ROWS_AT_ONCE = 400_000
# These settings change no period's reading.
_NOT_SHAPING = {
    "log",
    "labels",
    "output",
    "look_every_seconds",
    "as_of",
    "label_delay_days",
    "max_periods_behind",
    "min_rows_per_period",
}


@dataclass(frozen=True)
class _LastLook:
    # Why the log or the labels could not be listed.
    fault: str | None


class Watch:
    def __init__(self, name: str, settings: MonitorSettings) -> None:
        self.name, self.settings, self.folder = name, settings, Folder(settings.output_of(name))
        self.calendar = Calendar(settings.every, settings.time_zone)
        self.today = settings.as_of or self.calendar.today()
        self.first_period, self.under_way = map(self.calendar.period_of, (settings.reference_until, self.today))

        self._code_version = code_version = CODE.version()
        self._basis = fingerprint(settings.model_dump(exclude=_NOT_SHAPING), code_version, version("duckdb"))
        self.log = Log(settings, self.folder, fingerprint(self._basis, settings.log_identity))
        self.labels = Labels(settings, self.folder, self._basis)
        self.records = Records(self.folder, settings, code_version)
        self._expired_ids = PartIndex(self.folder, "expired", self._basis)
        self._last_look = Cached(self.folder, "look", _LastLook, fingerprint(self._basis, settings.log_identity))

    def update(self) -> int:
        """All the steps. Returns how many periods were new or changed.

        With a reference on record, a log that can't be read is no error: it makes the monitor blind.
        """
        try:
            self.survey(keeps_rows=True)
        except DriftgateError:
            if not self.records.reference or not self.fault:
                raise
            return 0
        self.update_reference()
        before = dict(self.records.periods)
        found = self.judge_periods(each.period for each in self.readings() if each.status == "not_run")
        self.record_period_under_way()
        return sum(each.period not in self._expiring or each != before[each.period].reading for each in found)

    def survey(self, *, keeps_rows: bool = False, is_saved: bool = True) -> None:
        """Find out what the log and the labels hold now. Only what has changed is read."""
        if not self.records.reference and take_over_earlier_folder(self.folder, self.settings, self._code_version):
            self.records = Records(self.folder, self.settings, self._code_version)
        try:
            parts = label_parts(self.settings, self.folder)
            self.log.survey(with_ids=bool(parts), keeps_rows=keeps_rows, is_saved=is_saved)
        except DriftgateError as error:
            self._remember(str(error), is_saved)
            raise
        reference = self.records.reference
        is_new_address = reference and reference.log != self.settings.log_identity
        if is_new_address and is_another_log(self.traces(), self.log):
            self.records.set_aside()
        traces = self.traces()
        self._expiring = expiring_periods({each: traces[each] for each in traces if each != REFERENCE}, self.log)
        # The reference stands apart, as a team may keep its files while later ones expire.
        self._expiring |= expiring_periods({each: traces[each] for each in traces if each == REFERENCE}, self.log)
        if parts:
            stamps = [Part(str(each), traces[each].version, lambda _: iter(())) for each in sorted(self._expiring)]
            self._expired_ids.update(stamps, self._recorded_ids, with_extracts=True, is_saved=is_saved)
        # Labels of expired rows may still come, and must not go to a row that reuses the id.
        self.labels.survey(parts, [self.log.index, self._expired_ids], is_saved=is_saved)
        self._remember(None, is_saved)

    @cached_property
    def _look(self) -> _LastLook | None:
        return self._last_look.load()

    @property
    def was_surveyed(self) -> bool:
        """At any time, with these settings."""
        return self._look is not None

    @property
    def fault(self) -> str | None:
        """Why the log or the labels could not be read at the last look."""
        return self._look.fault if self._look else None

    @property
    def periods(self) -> list[date]:
        """From the reference's end to the last that has rows or a record, as far as they are over."""
        ended = (
            each for each in (*self.log.holdings, *self.records.periods) if self.first_period <= each < self.under_way
        )
        return self.calendar.periods(self.first_period, last) if (last := max(ended, default=None)) else []

    @property
    def output_is_inside_the_log(self) -> bool:
        return str(self.folder.root).startswith(f"{self.settings.log.get_secret_value().rstrip('/')}/")

    @property
    def log_version(self) -> str:
        return fingerprint([self._source_version(period) for period in sorted(self.log.holdings)])

    @property
    def has_current_reference(self) -> bool:
        reference = self.records.reference
        is_current = reference and reference.trace.version == self._source_version(REFERENCE)
        return bool(is_current and reference and reference.log == self.settings.log_identity)

    @property
    def reference_version(self) -> str:
        return fingerprint(self._basis, self.records.reference and self.records.reference.content)

    def version_of(self, period: date) -> str:
        """Changes when the period's rows or labels do, or the reference."""
        return fingerprint(self.reference_version, self._source_version(period), self._labels_due_on(period))

    def update_reference(self) -> None:
        if self.has_current_reference:
            return
        self.log.fetch([REFERENCE])
        earlier, trace = self.records.load_reference(), self._trace(REFERENCE, self._source_version(REFERENCE))
        labels = self.labels.of([REFERENCE]).get(REFERENCE)
        maker = ReferenceMaker(
            self.settings, lambda: self.log.rows_of(REFERENCE), labels, earlier, self._expiring.get(REFERENCE)
        )
        try:
            record, self.judge = maker.record(trace, self.log.reference_rows_by_period)
        except DriftgateError as error:
            if earlier is None or earlier.facts.schema_basis != maker.schema_basis:
                causes = [
                    *notes_on_parts("log", self.log.index.summaries),
                    *notes_on_parts("labels", self.labels.index.summaries),
                ]
                raise type(error)(" ".join([*causes, str(error)])) from None
            trace = replace(earlier.facts.trace, version=trace.version)
            record = replace(
                earlier, facts=replace(earlier.facts, trace=trace, log=self.settings.log_identity, fault=str(error))
            )
        self.records.save([[self.records.encoded(record)]])

    @cached_property
    def judge(self) -> Judge:
        """Fitted on the reference that is on record."""
        if (record := self.records.load_reference()) is None:
            raise DriftgateError("The monitor has no reference on record. Materialise its reference first.")
        return fitted(record.facts.schema, record.rows, self.settings)

    def readings(self) -> list[PeriodReading]:
        """One for each period. It is `not_run` if its rows have changed since, unless the log can't be read."""

        def reading(period: date) -> PeriodReading:
            facts = self.records.periods.get(period)
            if facts and (self.fault or facts.trace.version == self.version_of(period)):
                return facts.reading
            return periods.not_run(period) if facts or period in self.log.holdings else periods.empty(period)

        return [reading(period) for period in self.periods]

    def judge_periods(self, wanted: Iterable[date]) -> list[PeriodReading]:
        """After `survey` and `update_reference`. Reads these periods alone, and records what it found."""
        wanted = sorted(wanted)
        if known := [each for each in wanted if each in self.log.holdings or each in self.records.periods]:
            judge, reference, settings = self.judge, self.records.reference, self.settings
            assert reference
            missing = missing_truth(reference.schema, settings.missing_label)
            by_period = PeriodJudge(
                judge, reference.usual.ordinary, settings.labels_per_period, settings.labels_are_random, missing
            )
            maker = PeriodMaker(reference.schema, by_period, settings.reference_until, self._labels_due_on)
            self.log.fetch(known)
            work = partial(self._judge_group, maker, self.labels.of(known))
            self.records.save(in_threads(work, [*self._in_groups(known)]))
        return [self.records.periods[each].reading if each in known else periods.empty(each) for each in wanted]

    def record_period_under_way(self) -> None:
        """A week's or a month's first rows may expire before it ends. Its reading is not shown until then."""
        facts, period = self.records.periods.get(self.under_way), self.under_way
        is_recorded = facts and facts.trace.version == self.version_of(period)
        if self.settings.every != Every.DAY and period in self.log.holdings and not is_recorded:
            self.judge_periods([period])

    def _judge_group(
        self, maker: PeriodMaker, labels: Mapping[date, pd.DataFrame], group: Sequence[date]
    ) -> list[Encoded]:
        records = []
        typed = typed_periods(maker.schema, [[*self.log.rows_of(period)] for period in group])
        for period, logged in zip(group, typed, strict=True):
            facts, expiry = self.records.periods.get(period), self._expiring.get(period)
            earlier = self.records.load_period(period) if facts and (expiry or facts.trace.labels_apart) else None
            trace = self._trace(period, self.version_of(period))
            records.append(maker.record(period, trace, logged, labels.get(period), earlier, expiry))
        return [*map(self.records.encoded, records)]

    def _in_groups(self, wanted: Sequence[date]) -> Iterator[list[date]]:
        group: list[date] = []
        rows = 0
        for period in wanted:
            if group and rows + self.log.rows_in(period) > _ROWS_AT_ONCE:
                yield group
                group, rows = [], 0
            group, rows = [*group, period], rows + self.log.rows_in(period)
        yield group

    def _labels_due_on(self, period: date) -> date | None:
        """None once they are due, or if a missing label is never taken for a value."""
        if self.settings.missing_label is None:
            return None
        due = self.calendar.shifted(period, 1) + timedelta(days=self.settings.label_delay_days)
        return due if due > self.today else None

    def _source_version(self, period: date) -> str:
        tally = self.log.holdings[period].tally if period in self.log.holdings else None
        return fingerprint(self._basis, tally, self.labels.summary.digests.get(period))

    def _trace(self, period: date, version: str) -> Trace:
        holding = self.log.holdings.get(period)
        return Trace(version, holding.origins, holding.tally) if holding else Trace(version, {}, None)

    def traces(self) -> dict[date, Trace]:
        """Of this reference and its periods."""
        reference = {REFERENCE: self.records.reference.trace} if self.records.reference else {}
        return reference | {
            each: facts.trace for each, facts in self.records.periods.items() if each >= self.first_period
        }

    def _recorded_ids(self, part: Part) -> tuple[PartSummary, pa.Table]:
        period = date.fromisoformat(part.name)
        record = self.records.load_reference() if period == REFERENCE else self.records.load_period(period)
        ids = record.rows[column_key(self.settings.id)] if record else pa.array([], pa.string())
        return PartSummary(part.stamp, None), ids_table(id_hashes(names_of(ids)), period)

    def _remember(self, fault: str | None, is_saved: bool) -> None:
        if is_saved and self._look != _LastLook(fault):
            self._last_look.save(_LastLook(fault))
        self._look = _LastLook(fault)
