"""A sequential test of whether a regression model is hurt, which asks for labels until the evidence is enough.

Each labelled row's error is divided by the error expected for that row, and falls in a bin. The evidence is the log of
how much likelier those bins are under some kind of harm than on ordinary data. docs/check.md gives the reasons.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from drift_core.statistics.psi import bin_shares, quantile_edges
from drift_core.statistics.values import Floats
from model_monitor.method import FALSE_ALARM_RATE

LABELS_PER_STEP = 5
MAX_LABELS = 200
# The check says "fine" once harm is twenty times less likely than no harm.
FINE_LINE = float(np.log(0.05))
# An error up to this multiple of the usual one is no harm.
TOLERATED_RATIO = 1.1

# The harms that it looks for: wider errors, a bias either way, and a few rows that are far off.
_WIDER_BY = 1.5
_BIAS_RAISES_ERROR_BY = 1.2
_FAR_OFF_SHARE, _FAR_OFF_BY = 0.1, 5

_BIN_LEVELS = np.array([0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99])
_MIN_ROWS_PER_BIN = 25
_SIMULATED_BATCHES = 10_000
_RESAMPLED_ROWS = 20_000

Status = Literal["hurt", "fine", "inconclusive", "needs_labels"]
# Gives the true values of these rows, with NaN for those that nobody has labelled yet.
AskForLabels = Callable[[slice], Floats]


@dataclass(frozen=True)
class HarmReading:
    status: Status
    labels_used: int
    # After each step.
    evidence: tuple[float, ...]
    # The error that this batch's kind of rows would usually have, as a multiple of the ordinary rows'.
    mix_ratio: float


@dataclass(frozen=True)
class HarmCheck:
    edges: list[float]
    # For each kind of harm and each bin.
    log_ratios: list[list[float]]
    hurt_line: float
    max_labels: int
    usual_error: float
    usual_expected_error: float

    @classmethod
    def calibrate(
        cls, errors: Floats, expected: Floats, batch_size: int, false_alarm_rate: float = FALSE_ALARM_RATE
    ) -> Self:
        """`errors` are true values less predictions, on ordinary rows that the model did not learn from."""
        scale = float(np.abs(errors).mean() / expected.mean())
        edges, log_ratios = _fit_bins(errors, expected * scale)
        labels = min(MAX_LABELS, batch_size) // LABELS_PER_STEP * LABELS_PER_STEP
        line = max(float(np.quantile(_highest_evidence(errors, expected, labels), 1 - false_alarm_rate)), 0)
        return cls(
            edges.tolist(), log_ratios.tolist(), line, labels, float(np.abs(errors).mean()), float(expected.mean())
        )

    def run(self, predictions: Floats, expected: Floats, ask: AskForLabels) -> HarmReading:
        """The rows must come in random order. Labels are asked for from the first row on."""
        mix = expected / self.usual_expected_error
        # Harder rows excuse a small rise in the error. Any other clear change of mix is held to the usual error.
        doubt = 2 * mix.std() / np.sqrt(mix.size)
        is_excused = 1 - doubt <= mix.mean() <= TOLERATED_RATIO + doubt
        yardstick = self.usual_error * (mix if is_excused else mix / mix.mean())
        bins = np.array(self.edges), np.array(self.log_ratios)
        errors, evidence = np.empty(0), np.empty(0)
        status: Status = "needs_labels"
        while status == "needs_labels":
            rows = slice(errors.size, errors.size + LABELS_PER_STEP)
            if np.isnan(truths := ask(rows)).any():
                break
            errors = np.append(errors, truths - predictions[rows])
            evidence, error_ratio = _walk(*bins, errors, yardstick[: errors.size])
            if _case_for_harm(evidence, error_ratio, self.max_labels)[-1] > self.hurt_line:
                status = "hurt"
            elif _is_fine(evidence, error_ratio, self.max_labels)[-1]:
                status = "fine"
            elif errors.size >= self.max_labels:
                status = "inconclusive"
        return HarmReading(status, errors.size, tuple(evidence.tolist()), float(mix.mean()))


def _fit_bins(errors: Floats, expected: Floats) -> tuple[Floats, Floats]:
    scores = errors / expected
    # A small reference gets fewer bins, or its accidents would count as evidence.
    finest = scores.size // _MIN_ROWS_PER_BIN
    edges = quantile_edges(scores, np.unique(np.round(_BIN_LEVELS * finest).clip(1, finest - 1)) / finest)

    def shares(values: Floats) -> Floats:
        # Half a row more keeps each bin possible, so that no single label is overwhelming evidence.
        return (bin_shares(edges, values) * values.size + 0.5) / (values.size + 0.5 * (edges.size + 1))

    ordinary, far_off = shares(scores), shares(scores + np.copysign(_FAR_OFF_BY, scores))
    harmed = [
        shares(scores * _WIDER_BY),
        *(shares(_biased(errors, direction * expected) / expected) for direction in (1, -1)),
        (1 - _FAR_OFF_SHARE) * ordinary + _FAR_OFF_SHARE * far_off,
    ]
    return edges, np.log(np.array(harmed) / ordinary)


def _biased(errors: Floats, lean: Floats) -> Floats:
    harmed = _BIAS_RAISES_ERROR_BY * np.abs(errors).mean()
    size = brentq(lambda by: np.abs(errors + by * lean).mean() - harmed, 0, 2 * harmed / np.abs(lean).mean())
    return errors + size * lean


def _walk(edges: Floats, log_ratios: Floats, errors: Floats, usual: Floats) -> tuple[Floats, Floats]:
    """After each step along the last axis: the evidence, and the error so far as a multiple of the usual."""

    def so_far(values: Floats) -> Floats:
        return values.cumsum(axis=-1)[..., LABELS_PER_STEP - 1 :: LABELS_PER_STEP]

    by_harm = so_far(log_ratios[:, np.searchsorted(edges, errors / usual, side="right")])
    evidence = np.logaddexp.reduce(by_harm, axis=0) - np.log(len(log_ratios))
    return evidence, so_far(np.abs(errors)) / so_far(usual)


def _is_last(evidence: Floats, max_labels: int) -> NDArray[np.bool_]:
    return np.arange(1, evidence.shape[-1] + 1) * LABELS_PER_STEP >= max_labels


def _case_for_harm(evidence: Floats, error_ratio: Floats, max_labels: int) -> Floats:
    """What is held against the line. A bias can be plain to see and do no harm, so the error itself must be up too."""
    doubled_at_the_end = np.where(_is_last(evidence, max_labels), 2 * evidence, evidence)
    return np.where(error_ratio > TOLERATED_RATIO, doubled_at_the_end, FINE_LINE)


def _is_fine(evidence: Floats, error_ratio: Floats, max_labels: int) -> NDArray[np.bool_]:
    """Bins hide how far off a few wild rows are, so the error itself must not be far up."""
    return ((evidence <= FINE_LINE) | _is_last(evidence, max_labels)) & (error_ratio <= _WIDER_BY)


def _highest_evidence(errors: Floats, expected: Floats, labels: int) -> Floats:
    """How high simulated ordinary batches get before they are called fine.

    The bins are fitted again on resamples of the reference, so that the luck of a small one is allowed for.
    """
    random, resamples = np.random.default_rng(0), -(-_RESAMPLED_ROWS // errors.size)
    highest = []
    for chosen in random.integers(errors.size, size=(resamples, errors.size)):
        if errors[chosen].any():
            usual = expected * np.abs(errors[chosen]).mean() / expected[chosen].mean()
            drawn = random.integers(errors.size, size=(_SIMULATED_BATCHES // resamples, labels))
            walk = _walk(*_fit_bins(errors[chosen], usual[chosen]), errors[drawn], usual[drawn])
            is_fine = _is_fine(*walk, labels)
            had_stopped = is_fine.cumsum(axis=1) > is_fine
            highest.append(np.where(had_stopped, FINE_LINE, _case_for_harm(*walk, labels)).max(axis=1))
    return np.concatenate(highest)
