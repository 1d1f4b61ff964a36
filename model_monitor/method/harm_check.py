"""Whether a batch's mean loss is above the usual, from every label or from as few as will do.

Losses are taken over the reference's mean, so the batch's mean is the error ratio. With a sample, harm is shown by
betting against a ratio of 1.1 (Waudby-Smith and Ramdas, 2024), on Des Raj's estimator for rows that are drawn with
unequal chances. docs/check.md gives the formulas and what they guarantee.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from drift_core.statistics.values import Floats
from model_monitor.method import FALSE_ALARM_RATE

HURT_RATIO = 1.1
# What a sample must rule out before it says fine.
BAD_RATIO = 1.5
# From this share of labelled rows on, the answer is taken on all of them.
EVERY_LABEL = 0.95
FIRST_ASK = 20
MAX_LABELS = 300

# The shares of its wealth that each bettor stakes on a row.
STAKES = np.array([0.15, 0.3, 0.5])[:, None]
# How often a batch of the bad ratio may look fine at one look.
_MISS_RATE = 0.01
# The rest of a row's chance is the same for all, so that a confident mistake can't hide among easy rows.
_SHARE_BY_EXPECTED_LOSS = 0.7
_ROWS_PER_BIN, _MOST_BINS = 100, 20
_MOST_SUSPECTS, _SUSPECTS_PER_ASK = 100, 10

Status = Literal["hurt", "fine", "inconclusive", "needs_labels"]
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Draw:
    """The order in which a batch's rows are asked for."""

    # Predictions far outside the reference's range. They are asked for first, and each stands for itself alone.
    suspects: Positions
    has_more_suspects: bool
    order: Positions
    # For each row of the batch, in proportion to its chance of being drawn next.
    weights: Floats
    # The squared coefficient of variation of one drawn row's estimate, on the reference.
    spread: float


@dataclass(frozen=True)
class HarmReading:
    status: Status
    has_every_label: bool
    # None before there are labels that count.
    error_ratio: float | None
    interval: tuple[float, float] | None
    # The rows that were counted, and how many of the batch's each stands for.
    counted: Positions
    stands_for: Floats
    ask: Positions
    # Each counted row's own estimate of the ratio, in the order of the draw.
    estimates: Floats
    # Drawn rows that were passed over for lack of a label.
    skipped: Positions = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    # The rows with no label that come next in the draw, whether or not the answer needs them.
    waiting: Positions = field(default_factory=lambda: np.empty(0, dtype=np.intp))


@dataclass(frozen=True)
class HarmCheck:
    """All that the check needs of the reference. A row's `score` is its prediction, as one number."""

    usual_loss: float
    reference_rows: int
    # Squared coefficients of variation: of a row's loss, and of a weighted draw's estimate.
    spread: float
    weighted_spread: float
    # For each bin of scores: its usual loss over the whole's, and its weight in a draw.
    edges: list[float]
    hardness: list[float]
    weights: list[float]
    # Scores beyond these are suspect. None for a classifier, whose scores have a range of their own.
    believable: tuple[float, float] | None
    false_alarm_rate: float

    @classmethod
    def fit(
        cls, scores: Floats, losses: Floats, *, is_regression: bool, false_alarm_rate: float = FALSE_ALARM_RATE
    ) -> Self:
        """On ordinary rows that the model did not learn from."""
        z = losses / losses.mean()
        bin_count = int(np.clip(z.size // _ROWS_PER_BIN, 1, _MOST_BINS))
        edges = np.unique(np.quantile(scores, np.linspace(0, 1, bin_count + 1)[1:-1]))
        bins = np.searchsorted(edges, scores, "right")

        def by_bin(values: Floats) -> Floats:
            """Twenty average rows are added to each, so that no bin is taken for easy by luck."""
            sums, counts = (np.bincount(bins, each, edges.size + 1) for each in (values, None))
            return np.asarray((sums + 20 * values.mean()) / (counts + 20))

        # Chances in proportion to the root mean square give the least variance (Neyman's allocation).
        best = np.sqrt(by_bin(z**2))
        weights = 1 - _SHARE_BY_EXPECTED_LOSS + _SHARE_BY_EXPECTED_LOSS * best / best[bins].mean()
        margin = max(np.ptp(scores) / 2, np.abs(scores).max() / 10)
        return cls(
            usual_loss=float(losses.mean()),
            reference_rows=z.size,
            spread=float(z.var()),
            weighted_spread=float((z**2 / weights[bins]).mean() - 1),
            edges=edges.tolist(),
            hardness=by_bin(z).tolist(),
            weights=weights.tolist(),
            believable=(float(scores.min() - margin), float(scores.max() + margin)) if is_regression else None,
            false_alarm_rate=false_alarm_rate,
        )

    @property
    def chance_at_the_line(self) -> float:
        """How often a batch whose true ratio is 1.1 may ring. One like the reference rings far less often."""
        return min(5 * self.false_alarm_rate, 0.25)

    @cached_property
    def allowance(self) -> float:
        """A small reference may have been lucky. This is how far the usual loss could be above its mean, beyond 5%."""
        shape = self.reference_rows / max(self.spread, 1e-6)
        return max(float(shape / special.gammaincinv(shape, self.false_alarm_rate)) / 1.05, 1)

    def mix_ratio(self, scores: Floats) -> float:
        """The error ratio that such predictions would usually have."""
        return float(np.take(self.hardness, np.searchsorted(self.edges, scores, "right")).mean())

    def far_out(self, scores: Floats) -> Positions:
        """The rows whose prediction is suspect, the furthest first."""
        if self.believable is None:
            return np.empty(0, dtype=np.intp)
        beyond = np.maximum(self.believable[0] - scores, scores - self.believable[1])
        rows = np.flatnonzero(beyond > 0)
        return rows[np.argsort(-beyond[rows], kind="stable")]

    def draw(self, scores: Floats, luck: Floats, sampled: NDArray[np.bool_] | None = None) -> Draw:
        """`luck` is uniform between 0 and 1. Rows that a team `sampled` at random come first, with equal weights."""
        far_out = self.far_out(scores)
        suspects = far_out[:_MOST_SUSPECTS]
        if sampled is None:
            weights, spread = np.take(self.weights, np.searchsorted(self.edges, scores, "right")), self.weighted_spread
            # A race of exponential waits draws without replacement, and a late row leaves the others' order alone.
            order = np.argsort(-np.log1p(-luck) / weights)
        else:
            weights, spread, order = np.ones(scores.size), self.spread, np.argsort(luck - sampled)
        order = order[~np.isin(order, suspects)] if suspects.size else order
        return Draw(suspects, far_out.size > suspects.size, order, weights, spread)

    def read(self, scores: Floats, losses: Floats, draw: Callable[[], Draw]) -> HarmReading:
        """`losses` are NaN where there is no label. Rows are drawn only if too many lack one."""
        z = losses / self.usual_loss
        if np.isfinite(z).mean() < EVERY_LABEL:
            return _Sample(self, draw(), z).reading()
        counted, far_out = np.flatnonzero(np.isfinite(z)), self.far_out(scores)
        ratio, unseen = float(z[counted].mean()), far_out[np.isnan(z[far_out])][:FIRST_ASK]
        down, up = self.chance_factors(counted.size, float(z[counted].var()) / ratio**2 if ratio else 0)
        status: Status = "hurt" if ratio / down > HURT_RATIO else "inconclusive"
        if ratio <= HURT_RATIO and not unseen.size:
            status = "fine"
        # Rows with no loss at all may have met none of a few large ones by luck.
        highest = max(ratio, 0.5 * self.spread / counted.size) * up
        stands_for, ask = np.full(counted.size, z.size / counted.size), unseen if status != "hurt" else unseen[:0]
        return HarmReading(status, True, ratio, (ratio / down, highest), counted, stands_for, ask, z[counted])

    def ask_until_answered(self, scores: Floats, losses: Floats, luck: Floats) -> HarmReading:
        """As a team would, given every row's loss but shown only those that are asked for."""
        draw, known = self.draw(scores, luck), np.full(losses.size, np.nan)
        while np.isfinite(known).mean() < EVERY_LABEL:
            sample = _Sample(self, draw, known / self.usual_loss)
            if sample.status != "needs_labels":
                break
            known[sample.ask] = losses[sample.ask]
        return self.read(scores, known, lambda: draw)

    def chance_factors(self, rows: int, batch_spread: float) -> tuple[float, float]:
        """How far up and down chance alone moves the ratio of two means, each taken as gamma: so their ratio is F."""
        total = rows + self.reference_rows
        spread = max((batch_spread * rows + self.spread * self.reference_rows) / total, 1e-6)
        error = np.sqrt(spread * (1 / rows + 1 / self.reference_rows))
        # Wide enough for both promises: at the line, and on batches like the reference, with half to spare as
        # the gamma is only an approximation.
        tail = min(
            self.chance_at_the_line, special.ndtr(special.ndtri(self.false_alarm_rate / 2) + np.log(HURT_RATIO) / error)
        )
        high, low = special.fdtri(2 * rows / spread, 2 * self.reference_rows / spread, [1 - tail, tail])
        return max(float(high), 1), max(float(1 / low), 1)


def log_wealth(estimates: Floats, ratio: float) -> Floats:
    """After each row, of bettors who start with 1 between them and win only if the mean is above `ratio`."""
    each = np.log1p(STAKES * (estimates / ratio - 1)).cumsum(axis=1)
    return np.asarray(np.logaddexp.reduce(each, axis=0) - np.log(STAKES.size))


class _Sample:
    """What the labels of the first drawn rows say."""

    def __init__(self, check: HarmCheck, draw: Draw, z: Floats) -> None:
        self._check, self._draw, self._z = check, draw, z
        is_known = np.isfinite(z[draw.order])
        self._reach = _reach(is_known)
        self._drawn = draw.order[: self._reach][is_known[: self._reach]]
        self._suspects = draw.suspects[np.isfinite(z[draw.suspects])]
        self._count = self._suspects.size + self._drawn.size

        # Des Raj: the rows seen count in full, and the latest one stands for all that were left to draw from.
        weights, seen = draw.weights[self._drawn], z[self._drawn]
        self._left = draw.weights[draw.order[self._reach :]].sum() + weights[::-1].cumsum()[::-1]
        self._rows = self._count + draw.order.size - self._reach
        self._estimates = (z[self._suspects].sum() + seen.cumsum() - seen + seen * self._left / weights) / self._rows

    @cached_property
    def _proven(self) -> float:
        """No loss is negative, so any labels at all put a floor under the ratio, however they were chosen."""
        return float(np.nansum(self._z) / self._z.size)

    @cached_property
    def _ratio(self) -> float:
        return max(float(self._estimates.mean()) if self._drawn.size else 0, self._proven)

    @cached_property
    def _chance(self) -> float:
        """The factor that the rule for every label would allow, so that a sample never rings where that would not."""
        spread = np.nansum(self._z**2) / self._z.size / self._ratio**2 - 1 if self._ratio else 0
        return self._check.chance_factors(self._z.size, max(spread, self._check.spread))[0]

    def _is_above(self, ratio: float) -> bool:
        if self._ratio <= ratio or self._ratio / self._chance <= ratio:
            return False
        has_won = self._drawn.size and log_wealth(self._estimates, ratio * self._check.allowance)[-1] >= -np.log(
            self._check.chance_at_the_line
        )
        return bool(has_won or self._proven / self._chance > ratio)

    def _lowest(self) -> float:
        """The largest ratio that the labels rule out from below, by halving."""
        low, high = (HURT_RATIO, self._ratio) if self._is_above(HURT_RATIO) else (0.0, min(HURT_RATIO, self._ratio))
        for _ in range(16):
            middle = (low + high) / 2
            low, high = (middle, high) if self._is_above(middle) else (low, middle)
        return (low + high) / 2

    @cached_property
    def _highest(self) -> float:
        """Losses have no ceiling, so this side takes the mean as gamma, as wide as reference or sample shows."""
        count, ratio = max(self._drawn.size, 1), max(self._ratio, 1e-9)
        spread = max(self._draw.spread, float(self._estimates.var()) / ratio**2 if self._drawn.size else 0, 1e-6)
        shape = 1 / (spread * ((1 - count / self._rows / 2) / count + 1 / self._check.reference_rows))
        # A sample that met none of a few large losses has a mean near 0, and a multiple of that says nothing.
        return float(max(ratio, 0.5 / shape) * shape / special.gammaincinv(max(shape, 0.05), _MISS_RATE))

    @cached_property
    def status(self) -> Status:
        if self._is_above(HURT_RATIO):
            return "hurt"
        if self._drawn.size >= FIRST_ASK and self._ratio <= HURT_RATIO and self._highest < BAD_RATIO:
            are_all_seen = self._suspects.size == self._draw.suspects.size and not self._draw.has_more_suspects
            return "fine" if are_all_seen else "inconclusive"
        return "inconclusive" if self._count >= MAX_LABELS or self._reach == self._draw.order.size else "needs_labels"

    @property
    def ask(self) -> Positions:
        suspects = self._draw.suspects[np.isnan(self._z[self._draw.suspects])]
        if self.status != "needs_labels":
            return suspects if self.status == "inconclusive" else suspects[:0]
        suspects = suspects[:_SUSPECTS_PER_ASK]
        # Small steps where most batches are decided, and then fewer round trips.
        step = max(FIRST_ASK - self._count - suspects.size, 5 if self._count < 60 else 10 if self._count < 120 else 20)
        return np.concatenate([suspects, self._waiting[:step]])

    @cached_property
    def _waiting(self) -> Positions:
        rest = self._draw.order[self._reach :]
        return rest[np.isnan(self._z[rest])]

    def reading(self) -> HarmReading:
        count, reached = self._drawn.size, self._draw.order[: self._reach]
        # Each row's part in the mean of the estimates: once as the latest, and in full in every later one.
        stands_for = (self._left / self._draw.weights[self._drawn] + np.arange(count)[::-1]) / max(count, 1)
        counted, stands_for = (
            np.append(self._suspects, self._drawn),
            np.append(np.ones(self._suspects.size), stands_for),
        )
        if self.status == "hurt" and self._proven == self._ratio:  # The answer rests on every label in hand.
            counted = np.flatnonzero(np.isfinite(self._z))
            stands_for = np.ones(counted.size)
        has_figure = self.status != "needs_labels" or count >= FIRST_ASK / 2
        return HarmReading(
            status=self.status,
            has_every_label=False,
            error_ratio=self._ratio if has_figure else None,
            interval=(self._lowest(), max(self._highest, self._ratio)) if has_figure else None,
            counted=counted,
            stands_for=stands_for,
            ask=self.ask,
            estimates=self._estimates,
            skipped=reached[np.isnan(self._z[reached])],
            waiting=self._waiting,
        )


def _reach(is_known: NDArray[np.bool_]) -> int:
    """How far into the draw labels count. A few rows may lack one; labels beyond a longer gap may not be random."""
    known = is_known.cumsum()
    gaps = np.arange(1, known.size + 1) - known
    # Labels that all lie early in the draw can only be those that were asked for, so more may be missing among them.
    were_asked_for = not is_known[known.size * 3 // 4 :].any()
    allowed = 5 + known / 2 if were_asked_for else 3 + (1 - EVERY_LABEL) * known
    can_end = is_known & (gaps <= np.where(known >= FIRST_ASK / 2, allowed, 0))
    return int(np.flatnonzero(can_end)[-1]) + 1 if can_end.any() else 0
