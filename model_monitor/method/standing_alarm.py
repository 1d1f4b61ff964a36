"""Evidence of harm across periods: Page's CUSUM, on each period's log ratio against the reference's own periods.

One sum raises the alarm, a second clears it, and a third notices that the harm has become much worse. The error has
one such set, and the level one for each direction. docs/monitor.md gives the formulas.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from math import ceil, exp, inf, log, sqrt
from statistics import fmean

from model_monitor.method.level import LEVEL_LIMIT
from model_monitor.method.variation import FURTHEST_RATIO, Variation, log_ratio
from model_monitor.method.verdicts import HURT_RATIO, Cause, Measure

# Each sum acts when it reaches this.
LINE = 4.5
# Real periods have wild ones among them, so a period's evidence beyond this much counts only by this share.
FULL_EVIDENCE, SHARE_BEYOND = 2, 0.5
# A holiday, or labels that were not loaded, can put one period's totals anywhere. So it takes two to raise the alarm.
MOST_EVIDENCE_OF_LEVEL = 3
# The smallest change that the sums are tuned to. Where periods differ by more, they are tuned to that.
SOUGHT_RATIO = 1.2
# A period speaks for health only up to this many of its standard deviations above the line of harm.
CLEARING_MARGIN = 0.5
# A harm is much worse at this factor of what it was.
WORSE_RATIO = 1.5


@dataclass(frozen=True)
class Alarm:
    # The first period of the run of evidence, and the one that took it over the line.
    since: date
    raised: date


@dataclass(frozen=True)
class Harm:
    """What a standing alarm rests on."""

    cause: Cause
    # The geometric mean over the periods that gave evidence of it, and their number.
    ratio: float
    periods: int
    # Whether some of those lay further out than the alarm counts.
    is_understated: bool
    # About how many ordinary periods would clear it.
    periods_to_clear: int
    # When it became much worse than it had been.
    worsened: tuple[date, ...]


@dataclass(frozen=True)
class AlarmState:
    """After one period."""

    # What the period added to the evidence of harm, and that evidence in all. It is `LINE` when an alarm is raised,
    # and falls to 0 as the alarm clears.
    evidence: float = 0
    level: float = 0
    alarm: Alarm | None = None
    harm: Harm | None = None


@dataclass(frozen=True)
class Observation:
    period: date
    error: Measure | None
    level: Measure | None


def follow(observations: Iterable[Observation], error: Variation, level: Variation) -> Iterator[AlarmState]:
    """In the order of the calendar. One alarm stands for as long as any of its causes does."""
    tracks = [_Track("error", error, 1), _Track("level", level, 1), _Track("level", level, -1)]
    alarm: Alarm | None = None
    worsened: tuple[date, ...] = ()
    for each in observations:
        states = [track.after(each.period, getattr(each, track.cause)) for track in tracks]
        leading = max(states, key=lambda state: (state.alarm is not None, state.level))
        standing = [state for state in states if state.alarm]
        alarm = (alarm or standing[0].alarm) if standing else None
        harms = [state.harm for state in standing if state.harm]
        # One harm may worsen both the error and the level, and is still one piece of news.
        worsened = max([worsened, *(harm.worsened for harm in harms)], key=len) if harms else ()
        yield replace(leading, alarm=alarm, harm=replace(harms[0], worsened=worsened) if harms else None)


class _Track:
    """`direction` is 1 to watch for ratios that are too high, and -1 for too low."""

    def __init__(self, cause: Cause, variation: Variation, direction: int) -> None:
        self.cause, self._variation, self._direction = cause, variation, direction
        self._limit = log(HURT_RATIO if cause == "error" else LEVEL_LIMIT)
        # The reference may have been on the good side by chance.
        self._usual = direction * variation.mean + variation.standard_error / 2
        self._state, self._raising = AlarmState(), _Cusum()

    def after(self, period: date, measure: Measure | None) -> AlarmState:
        """A period with no figure moves nothing."""
        if measure is None:
            return replace(self._state, evidence=0)
        value, variance = self._direction * log_ratio(measure), self._variation.cautious_variance + measure.variance
        step = max(log(SOUGHT_RATIO), sqrt(variance))
        line = max(self._usual + max(step / 2, self._limit), self._limit)
        evidence = min(step * (value - line) / variance, inf if self.cause == "error" else MOST_EVIDENCE_OF_LEVEL)

        if self._state.alarm is None:
            self._raising.add(evidence, period, value)
            self._state = AlarmState(_tempered(evidence), min(self._raising.total, LINE))
            if not self._raising.has_reached_the_line:
                return self._state
            alarm = Alarm(self._raising.since, period)
            self._seen, self._worsened = self._raising.values, tuple[date, ...]()
            self._raising, self._clearing, self._worsening = _Cusum(), _Cusum(), _Cusum()
        else:
            alarm, seen = self._state.alarm, fmean(self._seen)
            self._worsening.add(step * (value - seen - max(step / 2, log(WORSE_RATIO))) / variance, period, value)
            self._clearing.add(self._evidence_of_health(value, variance, line), period, value)
            if self._worsening.has_reached_the_line:
                self._seen, self._worsened = self._worsening.values, (*self._worsened, period)
                self._worsening = _Cusum()
            elif value > line and not self._worsening.total:
                self._seen.append(value)

        self._state = AlarmState(_tempered(evidence), max(LINE - self._clearing.total, 0))
        if not self._clearing.has_reached_the_line:
            each_ordinary = self._evidence_of_health(self._direction * self._variation.mean, variance, line)
            to_clear = ceil(self._state.level / _tempered(each_ordinary))
            harm = Harm(
                self.cause,
                exp(self._direction * fmean(self._seen)),
                len(self._seen),
                max(self._seen) >= log(FURTHEST_RATIO) - 1e-9,
                to_clear,
                self._worsened,
            )
            self._state = replace(self._state, alarm=alarm, harm=harm)
        return self._state

    def _evidence_of_health(self, value: float, variance: float, line: float) -> float:
        """For the usual against the harm that was seen, so a large harm clears quickly. A lesser one is no health."""
        harm = max(fmean(self._seen) - self._usual, 2 * (line - self._usual) if self.cause == "error" else 0)
        midpoint = min(self._usual + harm / 2, line + CLEARING_MARGIN * sqrt(variance))
        return harm * (midpoint - value) / variance


def _tempered(evidence: float) -> float:
    return min(evidence, FULL_EVIDENCE + SHARE_BEYOND * (evidence - FULL_EVIDENCE), LINE)


class _Cusum:
    """Adds evidence up, and forgets all that lay before it last fell to zero."""

    def __init__(self) -> None:
        self.total, self.since = 0.0, date.min
        # The log ratios of the periods that added to it.
        self.values: list[float] = []

    def add(self, evidence: float, period: date, value: float) -> None:
        if not self.total:
            self.since, self.values = period, []
        self.total = max(self.total + _tempered(evidence), 0)
        if evidence > 0:
            self.values.append(value)

    @property
    def has_reached_the_line(self) -> bool:
        return self.total >= LINE
