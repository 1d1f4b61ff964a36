"""On simulated errors, whose truth is known and has nothing to do with houses."""

import numpy as np
import pytest

from model_monitor.method.expected_error import expect_errors
from model_monitor.method.harm_check import HarmCheck

NOISES = {
    "normal": lambda random, size: random.normal(size=size),
    "heavy": lambda random, size: random.standard_t(2.5, size),
    "skewed": lambda random, size: random.exponential(size=size) - 1,
}
ONES = np.ones(500)


def share_hurt(check, batches, expected=ONES):
    return np.mean([check.run(0 * ONES, expected, errors.__getitem__).status == "hurt" for errors in batches])


@pytest.fixture(scope="module")
def check():
    return HarmCheck.calibrate(np.random.default_rng(0).normal(size=5000), np.ones(5000), 500)


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_the_stated_false_alarm_rate_holds_whatever_the_errors_shape(noise):
    random = np.random.default_rng(1)
    check = HarmCheck.calibrate(noise(random, 20_000), np.ones(20_000), 500, false_alarm_rate=0.05)
    assert share_hurt(check, noise(random, (2000, 500))) == pytest.approx(0.05, abs=0.02)


def test_errors_that_are_mostly_ties():
    errors = np.random.default_rng(1).choice([-1.0, 0, 0, 0, 0, 0, 0, 1], (200, 500))
    check = HarmCheck.calibrate(errors[:4].ravel(), np.ones(2000), 500)
    assert share_hurt(check, errors) <= 0.02 < 0.8 < share_hurt(check, errors + 1)


@pytest.mark.parametrize(
    "harm",
    [lambda e: e * 2, lambda e: e + 1, lambda e: e - 1, lambda e: e + 10 * (np.arange(500) % 5 == 0)],
    ids=["wider", "too low", "too high", "some far off"],
)
def test_each_kind_of_harm_is_caught(check, harm):
    assert share_hurt(check, harm(np.random.default_rng(2).normal(size=(200, 500)))) > 0.97


def test_smaller_errors_and_one_wild_label_are_no_harm(check):
    errors = np.random.default_rng(3).normal(size=(200, 500))
    assert share_hurt(check, errors / 2) == 0
    errors[:, 0] = 1e9
    assert share_hurt(check, errors) < 0.1


def test_harder_rows_excuse_only_a_small_rise(check):
    errors = np.random.default_rng(4).normal(size=(300, 500))
    assert share_hurt(check, errors * 1.08, ONES * 1.08) < 0.04
    assert share_hurt(check, errors * 2, ONES * 2) > 0.97


def test_rows_that_only_look_easy_are_held_to_the_usual_error(check):
    assert share_hurt(check, np.random.default_rng(4).normal(size=(300, 500)), ONES / 2) < 0.04


def test_it_asks_a_few_at_a_time_and_waits_at_a_gap(check):
    asked, truths = [], np.random.default_rng(5).normal(size=500)

    def ask(rows):
        asked.extend(range(500)[rows])
        return truths[rows]

    assert list(range(check.run(0 * ONES, ONES, ask).labels_used)) == asked
    truths[7] = np.nan
    reading = check.run(0 * ONES, ONES, ask)
    assert (reading.status, reading.labels_used) == ("needs_labels", 5)


def test_the_error_model_finds_where_errors_are_large():
    random = np.random.default_rng(6)
    inputs = random.random((4000, 2))
    errors = random.normal(size=4000) * np.where(inputs[:, 0] > 0.5, 3, 1)
    _, expected = expect_errors(inputs, errors, np.repeat([[0.2, 0.5], [0.8, 0.5]], 4, axis=0))
    assert expected.reshape(2, 4).mean(axis=1) == pytest.approx(np.sqrt(2 / np.pi) * np.array([1, 3]), rel=0.2)
