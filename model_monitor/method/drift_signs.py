"""What the comparisons of numbers and of categories share: a sign of drift, and the test of one share."""

from dataclasses import dataclass, field

from scipy import special

from drift_core.statistics.values import Floats

# A share has jumped if it is this many times what it was, or this many times less, and moved by a point and a half.
JUMP_FACTOR, JUMP_POINTS = 3, 0.015
# A column with fewer values, such as a weekday, can rightly hold one of them for a whole batch.
MANY_VALUES = 50


@dataclass(frozen=True)
class Sign:
    # Which test gave it, and how far the column moved by that test's own measure.
    kind: str
    size: float
    reason: str
    looks_broken: bool = False


@dataclass
class Comparison:
    """Of the cells that are not blank."""

    shares: tuple[Floats, Floats] | None = None
    signs: list[Sign] = field(default_factory=list)
    obstacle: str | None = None
    ks: float | None = None
    out_of_range: int = 0
    infinities: int = 0
    new_categories: tuple[str, ...] = ()


def has_jumped(before: int, of_before: int, now: int, of_now: int, alpha: float) -> bool:
    low, high = sorted((before / of_before, now / of_now))
    return (
        high >= JUMP_FACTOR * low
        and high - low >= JUMP_POINTS
        and is_beyond_chance(before, of_before, now, of_now, alpha)
    )


def is_beyond_chance(before: int, of_before: int, now: int, of_now: int, alpha: float) -> bool:
    """With no change, each of the rows in question is as likely to be the batch's as any row is."""
    total, share = int(before + now), of_now / (of_before + of_now)
    return bool(min(special.bdtr(now, total, share), special.bdtr(int(before), total, 1 - share)) < alpha)
