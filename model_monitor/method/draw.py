"""Which rows are asked for, in what order, and which of the labels in hand are a fair sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from drift_core.statistics.values import Floats, Mask
from model_monitor.method.verdicts import EVERY_LABEL, FIRST_ASK, Positions, no_rows

# The rest of a row's chance is the same for all, so that a confident mistake can't hide among easy rows.
SHARE_BY_EXPECTED_LOSS = 0.7
ROWS_PER_BIN, MOST_BINS = 100, 20
# So many average rows are added to each bin, so that none is taken for easy by chance.
PRIOR_ROWS = 20
# A prediction is suspect beyond the reference's range by half that range, and by a tenth of its largest value.
SUSPECT_BY_RANGE, SUSPECT_BY_SIZE = 0.5, 0.1
MOST_SUSPECTS = 100
# Labels that all lie in this first share of the draw can only be those that were asked for.
EARLY_IN_THE_DRAW = 0.75
# The gaps that a sample may have: some rows, and some more for each label. For labels that were asked for, and others.
GAPS_IF_ASKED, GAPS_OTHERWISE = (5, 0.5), (3, 1 - EVERY_LABEL)


@dataclass(frozen=True)
class Draw:
    # Predictions far outside the reference's range. They are asked for first, and each stands for itself alone.
    suspects: Positions
    has_more_suspects: bool
    order: Positions
    # For each row of the batch, in proportion to its chance of being drawn next.
    weights: Floats
    # The squared coefficient of variation of one drawn row's estimate, on the reference.
    squared_cv: float

    def without(self, is_left_out: Mask) -> "Draw":
        suspects, order = (rows[~is_left_out[rows]] for rows in (self.suspects, self.order))
        has_unseen = self.has_more_suspects or suspects.size < self.suspects.size
        return Draw(suspects, has_unseen, order, self.weights, self.squared_cv)


@dataclass(frozen=True)
class Sampler:
    """A row's `score` is its prediction, as one number. Rows whose scores usually go with large losses come first."""

    # For each bin of scores: its usual loss over the whole's, and its weight in a draw.
    edges: list[float]
    hardness: list[float]
    weights: list[float]
    # Squared coefficients of variation of one row's estimate: in a draw with these weights, and with equal ones.
    weighted_squared_cv: float
    squared_cv: float
    # Scores beyond these are suspect. None for a classifier, whose scores have a range of their own.
    believable: tuple[float, float] | None

    @classmethod
    def fit(cls, scores: Floats, z: Floats, *, is_regression: bool) -> Self:
        """`z` are the losses over their mean."""
        bin_count = int(np.clip(z.size // ROWS_PER_BIN, 1, MOST_BINS))
        edges = np.unique(np.quantile(scores, np.linspace(0, 1, bin_count + 1)[1:-1]))
        bins = np.searchsorted(edges, scores, "right")

        def by_bin(values: Floats) -> Floats:
            sums, counts = (np.bincount(bins, each, edges.size + 1) for each in (values, None))
            return np.asarray((sums + PRIOR_ROWS * values.mean()) / (counts + PRIOR_ROWS))

        # Chances in proportion to the root mean square give the least variance (Neyman's allocation).
        best = np.sqrt(by_bin(z**2))
        weights = 1 - SHARE_BY_EXPECTED_LOSS + SHARE_BY_EXPECTED_LOSS * best / best[bins].mean()
        margin = max(SUSPECT_BY_RANGE * np.ptp(scores), SUSPECT_BY_SIZE * np.abs(scores).max())
        return cls(
            edges=edges.tolist(),
            hardness=by_bin(z).tolist(),
            weights=weights.tolist(),
            weighted_squared_cv=float((z**2 / weights[bins]).mean() - 1),
            squared_cv=float(z.var()),
            believable=(float(scores.min() - margin), float(scores.max() + margin)) if is_regression else None,
        )

    def weights_of(self, scores: Floats) -> Floats:
        return np.take(self.weights, np.searchsorted(self.edges, scores, "right"))

    def mix_ratio(self, scores: Floats) -> float:
        """The ratio of mean losses that such predictions would usually have."""
        return float(np.take(self.hardness, np.searchsorted(self.edges, scores, "right")).mean())

    def far_out(self, scores: Floats) -> Positions:
        """The rows whose prediction is suspect, the furthest first."""
        if self.believable is None:
            return no_rows()
        beyond = np.maximum(self.believable[0] - scores, scores - self.believable[1])
        rows = np.flatnonzero(beyond > 0)
        return rows[np.argsort(-beyond[rows], kind="stable")]

    def draw(self, scores: Floats, uniforms: Floats, sampled: Mask | None = None) -> Draw:
        """`uniforms` are random from 0 to 1. Rows that a team `sampled` at random come first, with equal weights."""
        far_out = self.far_out(scores)
        suspects = far_out[:MOST_SUSPECTS]
        if sampled is None:
            weights, squared_cv = self.weights_of(scores), self.weighted_squared_cv
            # A race of exponential waits draws without replacement, and a late row leaves the others' order alone.
            order = np.argsort(-np.log1p(-uniforms) / weights)
        else:
            weights, squared_cv, order = np.ones(scores.size), self.squared_cv, np.argsort(uniforms - sampled)
        order = order[~np.isin(order, suspects)] if suspects.size else order
        return Draw(suspects, far_out.size > suspects.size, order, weights, squared_cv)


class Sample:
    """The labelled rows at the start of a draw, weighted as by Des Raj (1956)."""

    def __init__(self, draw: Draw, is_known: Mask) -> None:
        self.draw, self._is_known = draw, is_known
        self.reach = _reach(is_known[draw.order])
        reached = draw.order[: self.reach]
        self.drawn, self.skipped = reached[is_known[reached]], reached[~is_known[reached]]
        self.suspects = draw.suspects[is_known[draw.suspects]]
        self.counted = np.append(self.suspects, self.drawn)
        # How many rows it speaks for: all but those that were passed over.
        self.population = self.counted.size + draw.order.size - self.reach
        # Each drawn row stands for all that were left to draw from when it came up.
        weights = draw.weights[self.drawn]
        self.expansion = (draw.weights[draw.order[self.reach :]].sum() + weights[::-1].cumsum()[::-1]) / weights

    @property
    def stands_for(self) -> Floats:
        """Each counted row's part in the mean of the estimates: once as the latest, and in full in every later one."""
        count = self.drawn.size
        return np.append(np.ones(self.suspects.size), (self.expansion + np.arange(count)[::-1]) / max(count, 1))

    @cached_property
    def waiting(self) -> Positions:
        rest = self.draw.order[self.reach :]
        return rest[~self._is_known[rest]]

    @property
    def unseen_suspects(self) -> Positions:
        return self.draw.suspects[~self._is_known[self.draw.suspects]]


def _reach(is_known: Mask) -> int:
    """How far into the draw labels count. A few rows may lack one; labels beyond a longer gap may not be random."""
    known = is_known.cumsum()
    gaps = np.arange(1, known.size + 1) - known
    were_asked_for = not is_known[int(known.size * EARLY_IN_THE_DRAW) :].any()
    rows, per_label = GAPS_IF_ASKED if were_asked_for else GAPS_OTHERWISE
    can_end = is_known & (gaps <= np.where(known >= FIRST_ASK / 2, rows + per_label * known, 0))
    return int(np.flatnonzero(can_end)[-1]) + 1 if can_end.any() else 0
