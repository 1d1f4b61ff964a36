"""On simulated losses, whose truth is known and has nothing to do with the logs that the constants were chosen on."""

import numpy as np
import pytest
from scipy import stats

from model_monitor.method.betting import log_wealth
from model_monitor.method.draw import Sample
from model_monitor.method.harm_check import HarmCheck
from model_monitor.method.verdicts import FIRST_ASK

# Each has a mean of 1.
LOSSES = {
    "normal": lambda random, size: np.abs(random.normal(size=size)) * np.sqrt(np.pi / 2),
    "heavy": lambda random, size: random.lognormal(-0.6, np.sqrt(1.2), size),
    "rare mistakes": lambda random, size: 10.0 * (random.random(size) < 0.1),
}
shapes = pytest.mark.parametrize("shape", LOSSES.values(), ids=LOSSES)
SCORES = np.random.default_rng(0).random(600)


def fitted(shape, random, rows=5000):
    return HarmCheck.fit(random.random(rows), shape(random, rows), is_regression=True)


def answers(check, batches, random):
    readings = [check.ask_until_answered(SCORES, losses, random.random(600)) for losses in batches]
    for each in readings:
        low, high = each.interval
        assert low <= each.error_ratio <= high
        assert (each.status == "hurt") == (low > 1.1)
        assert each.status != "fine" or (each.error_ratio <= 1.1 and high < 1.5)
    return np.array([each.status for each in readings])


def test_the_bets_on_paper():
    by_hand = np.mean([(1 + stake * (2.2 / 1.1 - 1)) * (1 - stake) for stake in (0.15, 0.3, 0.5)])
    assert np.exp(log_wealth(np.array([2.2, 0]), 1.1))[-1] == pytest.approx(by_hand)


@shapes
def test_ordinary_batches_rarely_ring_and_bad_ones_are_rarely_fine(shape):
    random = np.random.default_rng(1)
    check, losses = fitted(shape, random), shape(random, (100, 600))
    losses *= check.usual_loss / losses.mean(axis=1, keepdims=True)
    at = [answers(check, losses * ratio, random) for ratio in (1, 1.1, 1.5, 2.5)]
    assert ((at[0] == "hurt").sum() <= 2, (at[1] == "hurt").sum() <= 7, (at[2] == "fine").sum() <= 10) == (True,) * 3
    assert (at[3] == "hurt").sum() >= 85


@shapes
def test_a_small_reference_keeps_the_false_alarm_rate(shape):
    random = np.random.default_rng(2)
    statuses = [fitted(shape, random, 200).on_every_label(SCORES, shape(random, 600)).status for _ in range(600)]
    assert statuses.count("hurt") <= stats.binom.ppf(0.99, 600, 0.01)


def test_a_weighted_draw_estimates_the_ratio_without_bias():
    random = np.random.default_rng(3)
    scores = random.random(5000)
    check = HarmCheck.fit(scores, scores**3 * random.exponential(size=5000), is_regression=True)
    losses, estimates, drawn = 1 - SCORES, [], []
    for _ in range(400):
        draw = check.sampler.draw(SCORES, random.random(600))
        known = np.where(np.isin(np.arange(600), draw.order[:40]), losses, np.nan)
        estimates.append(check.on_sample(Sample(draw, np.isfinite(known)), known).error_ratio)
        drawn += list(SCORES[draw.order[:40]])
    assert np.mean(drawn) > 0.6
    assert np.mean(estimates) == pytest.approx(losses.mean() / check.usual_loss, rel=0.03)


def test_every_label_gives_the_exact_ratio_and_never_fine_above_the_line():
    random = np.random.default_rng(4)
    check, losses = fitted(LOSSES["normal"], random), LOSSES["normal"](random, 600)
    readings = [
        check.on_every_label(SCORES, losses / losses.mean() * check.usual_loss * ratio) for ratio in (1.099, 1.101, 1.3)
    ]
    assert [each.status for each in readings] == ["fine", "inconclusive", "hurt"]
    assert readings[2].error_ratio == pytest.approx(1.3)


def test_a_sample_that_met_no_rare_mistake_is_not_yet_fine():
    random = np.random.default_rng(5)
    check = fitted(lambda random, size: 1.0 * (random.random(size) < 0.01), random)
    assert check.ask_until_answered(SCORES, np.zeros(600), random.random(600)).counted.size > 5 * FIRST_ASK


def test_a_small_reference_raises_the_line_that_a_sample_must_pass():
    """By its own gamma bound. Each label is 1.6 times the usual, so the bets' wealth can be worked out."""
    random = np.random.default_rng(6)
    losses = random.exponential(size=150)
    check = HarmCheck.fit(np.zeros(150), losses, is_regression=True)
    shape = 150 / (losses / losses.mean()).var()
    line = 1.1 * shape / stats.gamma.ppf(0.01, shape) / 1.05
    needed = np.argmax(np.exp(log_wealth(np.full(300, 1.6), line)) >= 20) + 1
    answer = check.ask_until_answered(np.zeros(5000), np.full(5000, 1.6 * losses.mean()), random.random(5000))
    assert (answer.status, needed <= answer.counted.size < needed + 5, needed > 25) == ("hurt", True, True)
