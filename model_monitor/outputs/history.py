"""A monitor's periods taken together: its state, and the sentences that say it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from drift_core.storage.encoding import fingerprint
from model_monitor.ingest.account import labels_not_read, notes_on_matching, notes_on_parts, rows_not_accounted_for
from model_monitor.ingest.survey import REFERENCE
from model_monitor.method.blindness import Deadlines, Lag, Supply
from model_monitor.method.periods import PeriodReading
from model_monitor.method.reading import as_ratio
from model_monitor.method.standing_alarm import Alarm, AlarmState, follow
from model_monitor.watch import Watch

State = Literal["ok", "alarm", "blind"]


@dataclass(frozen=True)
class AlarmSpan:
    since: date
    raised: date
    cleared: date | None


@dataclass(frozen=True)
class History:
    watch: Watch

    @cached_property
    def readings(self) -> list[PeriodReading]:
        return self.watch.readings()

    @cached_property
    def states(self) -> list[AlarmState]:
        return list(follow((each.period, each.evidence) for each in self.readings))

    @property
    def alarm(self) -> Alarm | None:
        return self.states[-1].alarm if self.states else None

    @property
    def alarms(self) -> list[AlarmSpan]:
        """Every alarm so far, the oldest first."""
        following = [*(each.period for each in self.readings[1:]), None]
        # The period after an alarm's last is the one that cleared it.
        cleared = {state.alarm: after for state, after in zip(self.states, following, strict=False) if state.alarm}
        return [AlarmSpan(alarm.since, alarm.raised, period) for alarm, period in cleared.items()]

    @property
    def state(self) -> State:
        """An alarm stands while the monitor is blind, for nothing has cleared it."""
        return "alarm" if self.alarm else "blind" if self.blind_because else "ok"

    @cached_property
    def blind_because(self) -> list[str]:
        watch, reference, log = self.watch, self.watch.records.reference, self.watch.log
        if watch.fault:
            causes = [f"{watch.fault} Restore it, or correct its address."]
        elif not log.holdings:
            causes = [" ".join(["The log has no rows that can be read.", *notes_on_parts("log", log.index.summaries)])]
        else:
            causes = [*filter(None, [reference.fault if reference else None, self.broken_feed])]
            causes += labels_not_read(watch.labels.index.summaries)
        causes += (_damaged_record(name) for name in self._damaged_records if not self._log_has_all_of(name))
        log_is_behind = self._deadlines.log_is_behind(self.lag, has_resumed=watch.under_way in log.holdings)
        behind = (log_is_behind, self._deadlines.labels_are_behind(self._supplies)) if reference else ()
        return [*causes, *filter(None, behind)]

    @cached_property
    def lag(self) -> Lag:
        reference = self.watch.records.reference
        usual_rows = reference.usual_rows if reference else None
        return self._deadlines.lag_of_log(self.watch.first_period, self._supplies, usual_rows)

    @property
    def out_of_date_on(self) -> date | None:
        """From this day on, what is published says nothing of the present. None for a replay."""
        return None if self.watch.settings.as_of else self._deadlines.overdue_on(self.lag)

    @property
    def is_complete(self) -> bool:
        return all(each.status != "not_run" for each in self.readings)

    @property
    def labels_wanted(self) -> int:
        return sum(len(each.label_next) for each in self.readings)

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
    def notes(self) -> list[str]:
        watch, reference = self.watch, self.watch.records.reference
        return [
            *notes_on_parts("log", watch.log.index.summaries),
            *notes_on_parts("labels", watch.labels.index.summaries),
            *notes_on_matching(watch.labels.summary),
            *(reference.notes if reference else ()),
            *map(_damaged_record, self._damaged_records),
            *self._notes_on_periods(),
            *self._notes_on_records(),
        ]

    @cached_property
    def version(self) -> str:
        """Of all that is published. An error's own words are left out, as they may hold a request's number."""
        watch = self.watch
        periods = [(watch.version_of(each.period), each.status) for each in self.readings]
        state = watch.today, len(self.blind_because), bool(watch.fault), self.out_of_date_on
        return fingerprint(watch.reference_version, periods, self.notes, self.broken_feed, state)

    @property
    def blindness(self) -> str | None:
        return f"BLIND: {' '.join(self.blind_because)}" if self.blind_because else None

    @property
    def summary(self) -> str:
        return (
            " ".join(filter(None, (self.harm_summary, self.blindness)))
            if self.alarm
            else self.blindness or self.harm_summary
        )

    @property
    def harm_summary(self) -> str:
        """What the labels show, and how far they reach."""
        measured = [each for each in self.readings if each.error_ratio is not None]
        unfinished = "" if self.is_complete else " Some periods have yet to be run, so this may change."
        if alarm := self.alarm:
            return f"ALARM: evidence of harm has built up since {alarm.since}. {_extent(alarm, measured)}{unfinished}"
        if not measured:
            why = (
                "no period has labels that count"
                if self.readings
                else "no period after the reference has ended with rows"
            )
            return f"NO ANSWER YET: {why}.{unfinished}"
        hurt, last = [each for each in measured if each.status == "hurt"], measured[-1].period
        earlier = f" Earlier periods that were hurt: {len(hurt):,}, the last on {hurt[-1].period}." if hurt else ""
        opening = "It can't tell whether the model is hurt now." if self.blind_because else "No alarm stands."
        return f"{opening} The last period with labels that count is {last}.{earlier}{unfinished}"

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
            Supply(each.period, each.rows or self.watch.log.rows_in(each.period), each.error_ratio is not None)
            for each in self.readings
        ]

    @cached_property
    def _damaged_records(self) -> list[str]:
        return self.watch.records.damaged

    def _log_has_all_of(self, record: str) -> bool:
        """As far as can be told without the record: nothing has expired yet, or the log still has older rows."""
        name, held = record.rpartition("/")[2], self.watch.log.holdings
        if name.startswith("reference"):
            return not any(trace.expired_rows for trace in self.watch.traces().values())
        period = date.fromisoformat(name[:10])
        return period in held and any(REFERENCE <= each < period for each in held)

    def _notes_on_periods(self) -> Iterator[str]:
        watch = self.watch
        if unreadable := [each for each in self.readings if each.status == "unreadable"]:
            last = unreadable[-1]
            yield f"Periods that can't be read: {len(unreadable):,}. The last is {last.period}: {last.broken_feed}"
        if waiting := sum(watch.log.rows_in(period) for period in watch.log.holdings if period >= watch.under_way):
            yield f"Rows that wait for their {watch.settings.every} to end: {waiting:,}."
        if watch.output_is_inside_the_log:
            yield f"The output folder {watch.folder.root.name} lies inside the log, and was passed over."

    def _notes_on_records(self) -> Iterator[str]:
        records, traces = self.watch.records, self.watch.traces()
        for what, counts in (
            ("Rows that have left the log", {period: each.expired_rows for period, each in traces.items()}),
            ("Labels that are no longer given", {period: each.expired_labels for period, each in traces.items()}),
        ):
            if periods := [period for period, count in counts.items() if count]:
                last = records.reference_path if periods[-1] == REFERENCE else records.path_of(periods[-1])
                yield (
                    f"{what}, and still count from the records: {sum(counts.values()):,}. If they were taken away "
                    f"because they were wrong, delete their records, of which the latest is {last}."
                )


def _damaged_record(name: str) -> str:
    return f"A record was damaged. Restore it from a backup if its rows have expired, and then delete {name}."


def _extent(alarm: Alarm, measured: Sequence[PeriodReading]) -> str:
    since = [each for each in measured if each.period >= alarm.since]
    mean, last = np.average([each.error_ratio or 0 for each in since], weights=[each.rows for each in since]), since[-1]
    return (
        f"The error ratio since then is {as_ratio(float(mean))}. In the last period with labels, {last.period}, it was "
        f"{as_ratio(last.error_ratio or 0)} (labels: {last.labels_used:,})."
    )
