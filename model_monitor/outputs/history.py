"""A monitor's periods taken together: its state, and the sentences that say it."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from math import expm1, sqrt
from typing import Literal

from drift_core.storage.encoding import fingerprint
from model_monitor.method import Every
from model_monitor.method.periods import PeriodReading
from model_monitor.method.reading import as_ratio, level_in_words, next_step_for
from model_monitor.method.segments import Segment
from model_monitor.method.standing_alarm import Alarm, AlarmState, Harm
from model_monitor.method.verdicts import HURT_RATIO
from model_monitor.outputs.blindness import Blindness
from model_monitor.outputs.eras import Era, ReferenceChange, change_between, earlier_eras
from model_monitor.outputs.notes import notes_of
from model_monitor.watch import Watch

State = Literal["ok", "alarm", "blind"]
# An alarm's segment is looked for over so many of its latest periods.
PERIODS_FOR_A_SEGMENT = 30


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
    def eras(self) -> list[Era]:
        """The oldest first. There is none until the monitor has a reference."""
        reference = self.watch.records.reference
        return [Era(reference, self.readings), *earlier_eras(self.watch)][::-1] if reference else []

    @cached_property
    def periods(self) -> list[tuple[PeriodReading, AlarmState]]:
        """Of every era. `readings` are those of the present reference alone."""
        return [pair for era in self.eras for pair in zip(era.readings, era.states, strict=True)]

    @property
    def reference_changes(self) -> list[ReferenceChange]:
        return [change_between(old.reference, new.reference) for old, new in pairwise(self.eras)]

    @property
    def alarm(self) -> Alarm | None:
        return self._latest_state.alarm

    @property
    def harm(self) -> Harm | None:
        return self._latest_state.harm

    @property
    def alarms(self) -> list[AlarmSpan]:
        """Every alarm so far, the oldest first. One that stood when the reference changed ended there."""
        following = [each.period for each, _ in self.periods[1:]]
        following_the_last = None if self.readings else self.watch.first_period
        # The period after an alarm's last is the one that cleared it.
        pairs = zip(self.periods, [*following, following_the_last], strict=False)
        cleared = {state.alarm: after for (_, state), after in pairs if state.alarm}
        return [AlarmSpan(alarm.since, alarm.raised, period) for alarm, period in cleared.items()]

    @property
    def state(self) -> State:
        """An alarm stands while the monitor is blind, for nothing has cleared it."""
        return "alarm" if self.alarm else "blind" if self.blind_because else "ok"

    @cached_property
    def blindness(self) -> Blindness:
        return Blindness(self.watch, self.readings)

    @property
    def blind_because(self) -> list[str]:
        return self.blindness.causes

    @cached_property
    def notes(self) -> list[str]:
        changes = [each.summary for each in self.reference_changes if not each.is_worse]
        return [*notes_of(self.watch, self.readings), *changes]

    @property
    def is_complete(self) -> bool:
        return all(each.status != "not_run" for each in self.readings)

    @property
    def labels_wanted(self) -> int:
        return sum(len(each.label_next) for each in self.readings)

    @cached_property
    def version(self) -> str:
        """Of all that is published. An error's own words are left out, as they may hold a request's number."""
        watch = self.watch
        periods = [(watch.version_of(each.period), each.status) for each in self.readings]
        state = watch.today, len(self.blind_because), bool(watch.fault), self.blindness.out_of_date_on
        return fingerprint(
            watch.reference_version, periods, self.notes, self.blindness.broken_feed, self.reference_changes, state
        )

    @property
    def blind_summary(self) -> str | None:
        return f"BLIND: {' '.join(self.blind_because)}" if self.blind_because else None

    @property
    def summary(self) -> str:
        if self.alarm and self.blind_summary:
            return f"{self.harm_summary} {self.blind_summary}"
        return self.blind_summary or self.harm_summary

    @property
    def harm_summary(self) -> str:
        """What the labels show, and how far they reach."""
        measured = [each for each in self.readings if each.error_ratio is not None]
        unfinished = "" if self.is_complete else " Some periods have yet to be run, so this may change."
        worse = "".join(f" {each.summary}" for each in self.reference_changes[-1:] if each.is_worse)
        if self.alarm and self.harm:
            task = self.eras[-1].reference.schema.task
            found = _alarm_in_words(self.alarm, self.harm, self.watch.settings.every, self._alarm_segment)
            return f"{found} {next_step_for(self.harm.cause, task)}{worse}{unfinished}"
        if not measured:
            why = (
                "no period has enough labels" if self.readings else "no period after the reference has ended with rows"
            )
            return f"NO ANSWER YET: {why}.{worse}{unfinished}"
        hurt, last = [each for each in self.readings if each.status == "hurt"], measured[-1].period
        earlier = f" Periods that were hurt: {len(hurt):,}, the last on {hurt[-1].period}." if hurt else ""
        opening = "It can't tell whether the model is hurt now." if self.blind_because else "No alarm stands."
        return f"{opening} The last period with labels that count is {last}.{earlier}{worse}{unfinished}"

    @property
    def where_it_hurts(self) -> str | None:
        """Over the alarm's periods, or else in the last one that was measured."""
        if self._alarm_segment:
            return f"Since {self.alarm and self.alarm.since}: {self._alarm_segment}"
        measured = [each for each in self.readings if each.error_ratio is not None]
        return next((f"On {each.period}: {each.segment}" for each in measured[-1:] if each.segment), None)

    @property
    def reference_trial(self) -> str:
        """How the alarm did on the reference's own periods."""
        ordinary, every = self.eras[-1].reference.usual.ordinary, self.watch.settings.every
        variation = ordinary.error
        times = {0: "never raised", 1: "raised once"}.get(ordinary.alarms, f"raised {ordinary.alarms} times")
        trial = f"On the reference's own {_counted(variation.periods, every)}, the alarm is {times}."
        spread = f"by about {expm1(sqrt(variation.variance)):.0%}"
        if variation.is_assumed:
            opening = (
                f"{trial} They are too few" if variation.periods else f"The reference has no {every} with enough rows"
            )
            return f"{opening} to show how much ordinary {every}s differ, so it is taken to be {spread}."
        return f"{trial} Ordinary {every}s differ in their error {spread}."

    @cached_property
    def _latest_state(self) -> AlarmState:
        return self.eras[-1].states[-1] if self.eras and self.readings else AlarmState()

    @cached_property
    def _alarm_segment(self) -> Segment | None:
        if not self.alarm:
            return None
        above = [
            each for each in self.readings if each.period >= self.alarm.since and (each.error_ratio or 0) > HURT_RATIO
        ]
        records = (self.watch.records.load_period(each.period) for each in above[-PERIODS_FOR_A_SEGMENT:])
        return self.watch.judge.segment_over([each.loss_by_bin for each in records if each and each.loss_by_bin])


def _alarm_in_words(alarm: Alarm, harm: Harm, every: Every, segment: Segment | None) -> str:
    bound = ("at least " if harm.ratio > 1 else "at most ") * harm.is_understated
    finding = f"the error is {bound}{as_ratio(harm.ratio)} times the usual"
    if harm.cause == "level":
        finding = level_in_words(harm.ratio, bound)
    sentences = (
        f"ALARM: evidence of harm has built up since {alarm.since}.",
        f"It became much worse on {harm.worsened[-1]}." if harm.worsened else None,
        f"Over the {_counted(harm.periods, every)} that showed it, {finding}.",
        str(segment or ""),
        f"About {_counted(harm.periods_to_clear, f'ordinary {every}')} with labels would clear it.",
    )
    return " ".join(filter(None, sentences))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
