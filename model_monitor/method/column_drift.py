"""How one column of a batch differs from its reference. `steady` means compared, and alike.

PSI sees the bulk of a column move. What lies in a small share of rows is put to `_has_jumped`, one share at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from drift_core.statistics.psi import PSI_LINE, DecileBins, psi_of_shares
from drift_core.statistics.values import MIN_VALUES, Floats
from model_monitor.method.rows import CategoryLookup, Kind, Values

BLANKS_LINE = 0.10

# A share has jumped if it is this many times what it was, or this many times less, and moved by a point and a half.
_JUMP_FACTOR, _JUMP_POINTS = 3, 0.015
# Categories under this share of the reference share one bin, or every rare name would be drift.
_RARE_SHARE = 0.01
_NEW_CATEGORIES_NAMED = 10
# A column with fewer values, such as a weekday, can rightly hold one of them for a whole batch.
_MANY_VALUES = 50
_LARGEST = np.finfo(np.float64).max
_PLACEHOLDERS = (0, -1, -99, -999, -9999)
# A reference in which float32 and float64 are mixed has each value twice.
_SHARE_KEPT_APART = 0.5


@dataclass(frozen=True)
class ColumnDrift:
    column: str
    kind: Kind
    status: Literal["drifted", "steady", "cannot_be_evaluated"]
    # Why it is not steady, in words.
    reasons: tuple[str, ...]
    # Beyond what a new kind of row would do.
    looks_broken: bool
    psi: float | None
    psi_line: float | None
    ks: float | None
    blanks_in_reference: int
    blanks_in_batch: int
    # The rise in the share of blanks.
    missingness_delta: float
    # Infinities count as out of range too.
    out_of_range: int
    infinities: int
    new_categories: tuple[str, ...]

    @property
    def remarks(self) -> list[str]:
        """The reasons, and what is worth a look even in a steady column."""
        counts = {"infinite": self.infinities, "new": ", ".join(self.new_categories)}
        return [*self.reasons, *(f"{what}: {found}" for what, found in counts.items() if found)]


@dataclass(frozen=True)
class _Sign:
    reason: str
    looks_broken: bool = False


@dataclass
class _Comparison:
    """Of the cells that are not blank."""

    shares: tuple[Floats, Floats] | None = None
    signs: list[_Sign] = field(default_factory=list)
    obstacle: str | None = None
    ks: float | None = None
    out_of_range: int = 0
    infinities: int = 0
    new_categories: tuple[str, ...] = ()


class ColumnProfile:
    """A column of the reference. `chance` is how often noise alone may make one of its tests ring."""

    def __init__(self, title: str, kind: Kind | None, values: Values, chance: float) -> None:
        self.title, self._kind, self._chance = title, kind, chance
        self._rows, self._blanks = len(values), _count_blanks(values)
        self._numbers = self._categories = None
        if self._rows - self._blanks and kind != "time":
            if isinstance(values, pd.Categorical):
                self._categories = _Categories(values, chance)
            elif np.isfinite(values).any():
                self._numbers = _Numbers(values, chance)

    def compare(self, values: Values, *, with_ks: bool = True) -> ColumnDrift:
        """KS is only reported, and costs more than all the tests together."""
        rows, blanks = len(values), _count_blanks(values)
        sizes = self._rows - self._blanks, rows - blanks
        found = self._compare_present(values, with_ks) if sizes[1] else _Comparison()
        psi = line = None
        if min(sizes) < MIN_VALUES:
            found.signs, found.obstacle = [], f"a side has fewer than {MIN_VALUES} values"
        elif found.shares and not found.obstacle:
            # On few rows noise alone passes the usual line: PSI is then about chi-squared, scaled by the sizes.
            noise = _chi_squared_line(max(found.shares[0].size - 1, 1), self._chance) * (1 / sizes[0] + 1 / sizes[1])
            psi, line = float(psi_of_shares(*found.shares)), max(PSI_LINE, float(noise))
            if psi > line:
                found.signs.append(_Sign("its distribution moved"))

        delta = blanks / rows - self._blanks / self._rows
        is_far = abs(delta) > BLANKS_LINE and _is_beyond_chance(self._blanks, self._rows, blanks, rows, self._chance)
        if min(rows, self._rows) >= MIN_VALUES and (
            is_far or _has_jumped(self._blanks, self._rows, blanks, rows, self._chance)
        ):
            reason = f"{blanks / rows:.0%} of it is blank, against {self._blanks / self._rows:.0%} before"
            found.signs.insert(0, _Sign(reason, looks_broken=delta > 0.5))
        signs = sorted(found.signs, key=lambda sign: not sign.looks_broken)
        return ColumnDrift(
            column=self.title,
            kind=self._kind or ("categorical" if isinstance(values, pd.Categorical) else "numeric"),
            status="drifted" if signs else "cannot_be_evaluated" if found.obstacle else "steady",
            reasons=tuple(sign.reason for sign in signs) or ((found.obstacle,) if found.obstacle else ()),
            looks_broken=any(sign.looks_broken for sign in signs),
            psi=psi,
            psi_line=line,
            ks=found.ks,
            blanks_in_reference=self._blanks,
            blanks_in_batch=blanks,
            missingness_delta=delta,
            out_of_range=found.out_of_range,
            infinities=found.infinities,
            new_categories=found.new_categories,
        )

    def _compare_present(self, values: Values, with_ks: bool) -> _Comparison:
        if isinstance(values, pd.Categorical):
            if self._categories:
                return self._categories.compare(values)
        elif self._numbers:
            return self._numbers.compare(values, with_ks)
        return _Comparison(
            obstacle="it is a time column, and was set aside" if self._kind == "time" else "it had no values"
        )


class _Numbers:
    def __init__(self, values: Floats, chance: float) -> None:
        finite = values[np.isfinite(values)]
        self._precision = _precision_for(finite)
        self._chance, self._sorted = chance, self._in_order(finite)
        self._infinities = int(np.isinf(values).sum())
        self._bins = DecileBins.fit(self._sorted)
        self._mode, mode_count, distinct = _commonest(self._sorted)
        self._has_many_values = distinct >= _MANY_VALUES
        self._are_whole = bool((self._sorted % 1 == 0).all())
        # In a column that is mostly one value, the deciles say nothing of the others.
        self._rest = self._sorted[self._sorted != self._mode] if mode_count > 0.5 * self._sorted.size else None

    def compare(self, values: Floats, with_ks: bool) -> _Comparison:
        old, new = self._sorted, self._in_order(values)
        new = new[: new.searchsorted(np.nan)]
        starts = np.concatenate([[0], new.searchsorted(self._bins.edges), [new.size]])
        shares = (starts[1:] - starts[:-1]) / new.size
        outside = _count_outside(new, old[0], old[-1])
        return _Comparison(
            shares=(self._bins.shares, shares),
            signs=[*self._beyond_the_range(new, outside), *self._collapsed(new), *self._apart_from_the_mode(new)],
            ks=_ks(old, new) if with_ks else None,
            out_of_range=outside,
            infinities=_count_outside(new, -_LARGEST, _LARGEST),
        )

    def _in_order(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            rounded = values.astype(self._precision)
        rounded.sort()
        return rounded.astype(np.float64)

    def _beyond_the_range(self, new: Floats, outside: int) -> Iterator[_Sign]:
        old = self._sorted
        reach = 10 * (old[-1] - old[0])
        far = _count_outside(new, old[0] - reach, old[-1] + reach) if self._has_many_values else 0
        # The reference's own lowest and highest are what would have been outside the others' range.
        if outside > 2 * new.size / old.size and _has_jumped(
            2 + self._infinities, old.size, outside, new.size, self._chance
        ):
            reason = f"{outside:,} values lie outside the reference's range of {old[0]:.4g} to {old[-1]:.4g}"
            yield _Sign(reason, looks_broken=far >= _JUMP_POINTS * new.size)

    def _collapsed(self, new: Floats) -> Iterator[_Sign]:
        old, (value, count, _) = self._sorted, _commonest(new)
        before = int(old.searchsorted(value, "right") - old.searchsorted(value))
        rise = count / new.size - before / old.size
        if rise > 0.05 and _has_jumped(before, old.size, count, new.size, self._chance):
            is_odd = self._has_many_values and (not self._are_whole or value in _PLACEHOLDERS)
            reason = f"{count / new.size:.0%} of it is {value:g}, against {before / old.size:.0%} before"
            yield _Sign(reason, looks_broken=is_odd and rise > (0.2 if value in _PLACEHOLDERS else 0.8))
        elif self._has_many_values and 0 < 100 * _middle_half(new) < _middle_half(old):
            yield _Sign("it varies over a hundred times less than it did, as in another unit", looks_broken=True)

    def _apart_from_the_mode(self, new: Floats) -> Iterator[_Sign]:
        if self._rest is None:
            return
        old, rest = self._rest, new[new != self._mode]
        if _has_jumped(old.size, self._sorted.size, rest.size, new.size, self._chance):
            now, before = rest.size / new.size, old.size / self._sorted.size
            yield _Sign(f"{now:.1%} of it is not {self._mode:g}, against {before:.1%} before")
        elif old.size and rest.size:
            gap, size = _ks(old, rest), old.size * rest.size / (old.size + rest.size)
            if gap > 0.3 and special.kolmogorov(gap * np.sqrt(size)) < self._chance:
                typical = f"typically {np.median(rest):.4g}, against {np.median(old):.4g} before"
                yield _Sign(f"its values other than {self._mode:g} are {typical}")


class _Categories:
    def __init__(self, values: pd.Categorical, chance: float) -> None:
        counts = _counts(values)
        self._chance, self._names, self._counts = chance, values.categories[counts > 0], counts[counts > 0]
        self._is_common = self._counts >= max(_RARE_SHARE * counts.sum(), 5)
        # Good and Turing's estimate: new categories are as frequent as those that were seen once.
        self._seen_once = int((self._counts == 1).sum())
        self._lookup = CategoryLookup(self._names)

    def compare(self, values: pd.Categorical) -> _Comparison:
        counts, known = _counts(values), self._lookup.positions_of(values.categories)
        size, old_size = int(counts.sum()), int(self._counts.sum())
        seen = np.bincount(known[known >= 0], counts[known >= 0], self._counts.size)
        new = np.flatnonzero((known < 0) & (counts > 0))
        new, new_rows = new[np.argsort(-counts[new], kind="stable")], int(counts[new].sum())

        before = np.append(self._counts[self._is_common], self._seen_once) / old_size
        after = np.append(seen[self._is_common], new_rows) / size
        found = _Comparison(
            shares=(np.append(before, 1 - before.sum()), np.append(after, 1 - after.sum())),
            obstacle="most of its values occur only once" if self._seen_once > old_size / 2 else None,
            new_categories=tuple(values.categories[new[:_NEW_CATEGORIES_NAMED]]) if new.size else (),
        )
        if new_rows / size > self._seen_once / old_size and _has_jumped(
            self._seen_once, old_size, new_rows, size, self._chance
        ):
            is_renamed = new.size >= 3 and new_rows / size - self._seen_once / old_size > 0.8
            found.signs.append(_Sign(f"{new_rows / size:.0%} of it is new categories", looks_broken=is_renamed))

        rises = seen / size - self._counts / old_size
        top = int(rises.argmax())
        if rises[top] > 0 and _has_jumped(
            self._counts[top], old_size, int(seen[top]), size, self._chance / self._counts.size
        ):
            reason = (
                f"{seen[top] / size:.0%} of it is {self._names[top]}, against {self._counts[top] / old_size:.1%} before"
            )
            found.signs.append(_Sign(reason, looks_broken=bool(self._counts.size >= _MANY_VALUES and rises[top] > 0.8)))
        elif _has_thinned(self._counts[~self._is_common], np.append(seen[~self._is_common], counts[new])):
            found.signs.append(_Sign("its rarer categories are far fewer than they were"))
        return found


@cache
def _chi_squared_line(degrees_of_freedom: int, chance: float) -> float:
    return float(special.chdtri(degrees_of_freedom, chance))


def _precision_for(reference: Floats) -> type[np.floating[Any]]:
    """Single, so that 0.1 is one value whether it was stored as float32 or float64; unless that blurs the column."""
    with np.errstate(over="ignore"):
        single = reference.astype(np.float32)
    keeps_values_apart = np.unique(single).size >= _SHARE_KEPT_APART * np.unique(reference).size
    return np.float32 if keeps_values_apart and np.isfinite(single).all() else np.float64


def _has_jumped(before: int, of_before: int, now: int, of_now: int, chance: float) -> bool:
    low, high = sorted((before / of_before, now / of_now))
    return (
        high >= _JUMP_FACTOR * low
        and high - low >= _JUMP_POINTS
        and _is_beyond_chance(before, of_before, now, of_now, chance)
    )


def _is_beyond_chance(before: int, of_before: int, now: int, of_now: int, chance: float) -> bool:
    """With no change, each of the rows in question is as likely to be the batch's as any row is."""
    total, share = int(before + now), of_now / (of_before + of_now)
    return bool(min(special.bdtr(now, total, share), special.bdtr(int(before), total, 1 - share)) < chance)


def _has_thinned(before: NDArray[np.intp], now: Floats) -> bool:
    """Whether two rows share a category over 1.5 times as often as they did, by six standard errors."""
    pairs_before, pairs_now = (float((counts * (counts - 1.0)).sum() / 2) for counts in (before, now))
    if min(before.sum(), now.sum()) < MIN_VALUES:
        return False
    expected = (pairs_before + 1) * now.sum() * (now.sum() - 1) / (before.sum() * (before.sum() - 1.0))
    return bool(pairs_now > 1.5 * expected + 6 * np.sqrt(expected))


def _count_blanks(values: Values) -> int:
    return int(np.count_nonzero(values.codes < 0 if isinstance(values, pd.Categorical) else np.isnan(values)))


def _counts(values: pd.Categorical) -> NDArray[np.intp]:
    return np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)[1:]


def _commonest(ordered: Floats) -> tuple[float, int, int]:
    """The value, how often it occurs, and how many distinct values there are."""
    bounds = np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]).nonzero()[0]
    lengths = bounds[1:] - bounds[:-1]
    longest = lengths.argmax()
    return float(ordered[bounds[longest]]), int(lengths[longest]), lengths.size


def _count_outside(ordered: Floats, low: float, high: float) -> int:
    return int(ordered.searchsorted(low) + ordered.size - ordered.searchsorted(high, "right"))


def _middle_half(ordered: Floats) -> float:
    return float(ordered[3 * ordered.size // 4]) - float(ordered[ordered.size // 4])


def _ks(old: Floats, new: Floats) -> float:
    """Both are sorted. The widest gap lies just before or just after a new value, never inside a tie."""
    steps = np.arange(new.size + 1) / new.size
    before, after = (np.searchsorted(old, new, side) / old.size for side in ("left", "right"))
    return float(max((before - steps[:-1]).max(), (steps[1:] - after).max()))
