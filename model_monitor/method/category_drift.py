"""How a column of categories differs from its reference."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drift_core.statistics.values import MIN_VALUES, Floats
from model_monitor.method.drift_signs import MANY_VALUES, Comparison, Sign, has_jumped
from model_monitor.method.rows import CategoryLookup

# Categories under this share of the reference, or with fewer rows, share one bin, or every rare name would be drift.
RARE_SHARE, FEWEST_ROWS = 0.01, 5
# It looks broken if one of many categories gains this share, or so many new ones do together.
BROKEN_RISE, RENAMED_CATEGORIES = 0.8, 3
# Rare categories have thinned if two rows share one this many times as often as before, by so many standard errors.
THINNING, THINNING_ERRORS = 1.5, 6

_NEW_CATEGORIES_NAMED = 10


class CategoryProfile:
    def __init__(self, values: pd.Categorical, alpha: float) -> None:
        counts = _counts(values)
        self._alpha, self._names, self._counts = alpha, values.categories[counts > 0], counts[counts > 0]
        self._is_common = self._counts >= max(RARE_SHARE * counts.sum(), FEWEST_ROWS)
        # Good and Turing's estimate: new categories are as frequent as those that were seen once.
        self._seen_once = int((self._counts == 1).sum())
        self._lookup = CategoryLookup(self._names)

    def compare(self, values: pd.Categorical) -> Comparison:
        counts, known = _counts(values), self._lookup.positions_of(values.categories)
        size, old_size = int(counts.sum()), int(self._counts.sum())
        seen = np.bincount(known[known >= 0], counts[known >= 0], self._counts.size)
        new = np.flatnonzero((known < 0) & (counts > 0))
        new, new_rows = new[np.argsort(-counts[new], kind="stable")], int(counts[new].sum())

        before = np.append(self._counts[self._is_common], self._seen_once) / old_size
        after = np.append(seen[self._is_common], new_rows) / size
        found = Comparison(
            shares=(np.append(before, 1 - before.sum()), np.append(after, 1 - after.sum())),
            obstacle="most of its values occur only once" if self._seen_once > old_size / 2 else None,
            new_categories=tuple(values.categories[new[:_NEW_CATEGORIES_NAMED]]) if new.size else (),
        )
        if new_rows / size > self._seen_once / old_size and has_jumped(
            self._seen_once, old_size, new_rows, size, self._alpha
        ):
            is_renamed = new.size >= RENAMED_CATEGORIES and new_rows / size - self._seen_once / old_size > BROKEN_RISE
            found.signs.append(
                Sign("new", new_rows / size, f"{new_rows / size:.0%} of it is new categories", looks_broken=is_renamed)
            )

        rises = seen / size - self._counts / old_size
        top = int(rises.argmax())
        if rises[top] > 0 and has_jumped(
            self._counts[top], old_size, int(seen[top]), size, self._alpha / self._counts.size
        ):
            reason = (
                f"{seen[top] / size:.0%} of it is {self._names[top]}, against {self._counts[top] / old_size:.1%} before"
            )
            found.signs.append(
                Sign(
                    "one value",
                    rises[top],
                    reason,
                    looks_broken=bool(self._counts.size >= MANY_VALUES and rises[top] > BROKEN_RISE),
                )
            )
        elif _has_thinned(self._counts[~self._is_common], np.append(seen[~self._is_common], counts[new])):
            found.signs.append(Sign("thinned", 1, "its rarer categories are far fewer than they were"))
        return found


def _has_thinned(before: NDArray[np.intp], now: Floats) -> bool:
    pairs_before, pairs_now = (float((counts * (counts - 1.0)).sum() / 2) for counts in (before, now))
    if min(before.sum(), now.sum()) < MIN_VALUES:
        return False
    expected = (pairs_before + 1) * now.sum() * (now.sum() - 1) / (before.sum() * (before.sum() - 1.0))
    return bool(pairs_now > THINNING * expected + THINNING_ERRORS * np.sqrt(expected))


def _counts(values: pd.Categorical) -> NDArray[np.intp]:
    return np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)[1:]
