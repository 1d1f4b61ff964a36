"""Evidence of harm across periods: Page's CUSUM of bets against an error ratio just above the usual.

A period's evidence is the logarithm of what a bettor's wealth was multiplied by. The alarm adds these up, and forgets
whatever lay before the sum last fell to zero. docs/monitor.md gives the formulas.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from model_monitor.method.harm_check import MAX_LABELS, HarmCheck, HarmReading

HARMLESS_RATIO = 1.03
# The bet is the best one on this ratio. It then breaks even near 1.1, so that less than harm adds up to nothing.
SOUGHT_RATIO = 1.2
LINE = 4.0
# The sum stops here, so that an alarm clears soon after its cause, however long it stood.
CEILING = 6.0


@dataclass(frozen=True)
class Alarm:
    # The first period of the run of evidence, and the one that took it over the line.
    since: date
    raised: date


@dataclass(frozen=True)
class AlarmState:
    """After one period."""

    level: float
    alarm: Alarm | None


def evidence_of(check: HarmCheck, harm: HarmReading) -> float:
    """A period that is hurt by itself is enough. Rows of one period are alike, so it counts for 300 labels at most."""
    if harm.status == "hurt":
        return CEILING
    if not harm.estimates.size:
        return 0
    gain, spread = SOUGHT_RATIO / HARMLESS_RATIO - 1, check.spread if harm.has_every_label else check.weighted_spread
    stake = min(gain / (gain**2 + (1 + gain) ** 2 * spread), 0.5)  # Kelly's, to second order.
    bets = np.log1p(stake * (harm.estimates / (HARMLESS_RATIO * check.allowance) - 1))
    return float(bets.mean() * min(bets.size, MAX_LABELS))


def follow(evidence: Iterable[tuple[date, float]]) -> Iterator[AlarmState]:
    """From each period's evidence, in the order of the calendar. It is raised at the line, and clears at zero."""
    level, since, alarm = 0.0, None, None
    for period, added in evidence:
        level = min(max(level + added, 0), CEILING)
        since = (since or period) if level else None
        if since is None:
            alarm = None
        elif alarm is None and level >= LINE:
            alarm = Alarm(since, period)
        yield AlarmState(level, alarm)
