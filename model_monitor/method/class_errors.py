"""Two errors of a classifier that don't move with the classes' rates: 1 - AUC, and the balanced error rate.

Each is worked out for one class at a time, with every row's influence on it. The squares of the influences add up
to its variance, which for AUC is DeLong's (1988).
"""

import numpy as np

from drift_core.statistics.values import Floats, Mask


def ranking_error(scores: Floats, is_positive: Mask, weights: Floats) -> tuple[float, Floats]:
    """How often a negative row scores above a positive one. A tie counts half."""
    _, ranks = np.unique(scores, return_inverse=True)
    shares = weights / np.where(is_positive, weights[is_positive].sum(), weights[~is_positive].sum())
    positives, negatives = (np.bincount(ranks, shares * side) for side in (is_positive, ~is_positive))
    negatives_above = 1 - negatives.cumsum() + negatives / 2
    positives_below = positives.cumsum() - positives / 2
    error = max(float(positives @ negatives_above), 0)
    return error, shares * (np.where(is_positive, negatives_above[ranks], positives_below[ranks]) - error)


def miss_rate(is_wrong: Mask, is_of_class: Mask, weights: Floats) -> tuple[float, Floats]:
    """How often a row of the class is taken for another."""
    shares = weights * is_of_class / weights[is_of_class].sum()
    error = float(shares @ is_wrong)
    return error, shares * (is_wrong - error)


def expected_ranking_error(probabilities: Floats) -> float:
    """What it would be if these probabilities were right. It nears 0.5 as they become alike."""
    both = probabilities.clip(1e-9, 1 - 1e-9)
    is_positive = np.arange(2 * both.size) < both.size
    return ranking_error(np.tile(both, 2), is_positive, np.concatenate([both, 1 - both]))[0]
