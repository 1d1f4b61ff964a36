"""Why a monitor can't see, if it can't: every cause, from its log, its labels and its records."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from model_monitor.ingest.account import labels_not_read, notes_on_parts, rows_not_accounted_for
from model_monitor.ingest.survey import REFERENCE
from model_monitor.method.blindness import Deadlines, Lag, Supply
from model_monitor.method.periods import PeriodReading
from model_monitor.outputs.notes import damaged_record_in_words
from model_monitor.watch import Watch


@dataclass(frozen=True)
class Blindness:
    watch: Watch
    readings: Sequence[PeriodReading]

    @cached_property
    def causes(self) -> list[str]:
        watch, reference, log = self.watch, self.watch.records.reference, self.watch.log
        if watch.fault:
            causes = [f"{watch.fault} Restore it, or correct its address."]
        elif not log.holdings:
            causes = [" ".join(["The log has no rows that can be read.", *notes_on_parts("log", log.index.summaries)])]
        else:
            causes = [*filter(None, [reference.fault if reference else None, self.broken_feed])]
            causes += labels_not_read(watch.labels.index.summaries)
        causes += (damaged_record_in_words(name) for name in watch.records.damaged if not self._log_has_all_of(name))
        log_is_behind = self._deadlines.log_is_behind(self._lag, has_resumed=watch.under_way in log.holdings)
        behind = (log_is_behind, self._deadlines.labels_are_behind(self._supplies)) if reference else ()
        return [*causes, *filter(None, behind)]

    @cached_property
    def _lag(self) -> Lag:
        reference = self.watch.records.reference
        usual_rows = reference.usual_rows if reference else None
        return self._deadlines.lag_of_log(self.watch.first_period, self._supplies, usual_rows)

    @property
    def out_of_date_on(self) -> date | None:
        """From this day on, what is published says nothing of the present. None for a replay."""
        return None if self.watch.settings.as_of else self._deadlines.overdue_on(self._lag)

    @cached_property
    def broken_feed(self) -> str | None:
        """In the latest period, in the latest that has labels, or among the lines where the log ends."""
        watch, window = self.watch, self.readings[-self._deadlines.allowed - 1 :]
        labelled = [each for each in self.readings if each.labels_used or each.status == "unreadable"]
        latest = {each.period: each for each in [*labelled[-1:], *self.readings[-1:]]}
        broken = [
            f"{period}: {each.broken_feed} Check what writes the log and its labels."
            for period, each in latest.items()
            if each.broken_feed and (each.status == "unreadable" or each is self.readings[-1])
        ]
        recent = [*([each.period for each in window] or [REFERENCE]), watch.under_way]
        future = date.max if watch.settings.as_of else watch.calendar.shifted(watch.under_way, 2)
        return " ".join([*broken, *rows_not_accounted_for(watch.log, recent, future)]) or None

    @cached_property
    def _deadlines(self) -> Deadlines:
        settings = self.watch.settings
        return Deadlines(
            self.watch.calendar,
            self.watch.today,
            settings.label_delay_days,
            settings.max_periods_behind,
            settings.min_rows_per_period,
        )

    @cached_property
    def _supplies(self) -> list[Supply]:
        """A period that was not judged has its rows all the same."""
        return [
            Supply(each.period, each.rows or self.watch.log.rows_in(each.period), each.is_measured, each.labels_used)
            for each in self.readings
        ]

    def _log_has_all_of(self, record: str) -> bool:
        """As far as can be told without the record: nothing has expired yet, or the log still has older rows."""
        name, held = record.rpartition("/")[2], self.watch.log.holdings
        if name.startswith("reference"):
            return not any(trace.expired_rows for trace in self.watch.traces().values())
        period = date.fromisoformat(name[:10])
        return period in held and any(REFERENCE <= each < period for each in held)
