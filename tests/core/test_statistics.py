import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import HuberRegressor

from drift_core.statistics.psi import DecileBins, psi
from drift_core.statistics.robust import Scale, huber_fit, robust_z

A = np.arange(1.0, 101)
NAN = float("nan")


@given(st.integers(0, 2**32))
def test_scale_matches_scipy(seed):
    values = np.random.default_rng(seed).lognormal(size=101 + seed % 2)
    scale = Scale.fit(values)
    assert scale.mad == pytest.approx(stats.median_abs_deviation(values))
    z = (values - np.median(values)) / stats.median_abs_deviation(values, scale="normal")
    assert robust_z(values, scale.median, scale.mad) == pytest.approx(z, rel=1e-4)


@given(st.integers(0, 2**32))
def test_psi_is_scipys_symmetric_relative_entropy(seed):
    random = np.random.default_rng(seed)
    reference, candidate = random.normal(size=1000), random.normal(0.3, 1.2, size=700)
    edges = [-np.inf, *np.percentile(reference, range(10, 100, 10)), np.inf]
    p, q = (np.histogram(values, edges)[0] for values in (reference, candidate))
    assert psi(reference, candidate) == pytest.approx(stats.entropy(p, q) + stats.entropy(q, p))


def test_a_value_on_an_edge_goes_to_the_bin_above():
    assert DecileBins.fit(np.arange(101.0)).shares_of([10.0]).argmax() == 1


def test_an_empty_bin_gives_a_finite_psi():
    on_paper = 9 * (1 / 9 - 0.1) * math.log(10 / 9) + (1e-4 - 0.1) * math.log(1e-3)
    assert psi(A, A[:90]) == pytest.approx(on_paper) == pytest.approx(0.701, abs=5e-4)


@pytest.mark.parametrize(("reference", "candidate"), [([5] * 50, [5] * 50), (A, [*A, *[NAN] * 100])])
def test_no_drift(reference, candidate):
    assert psi(reference, candidate) == 0


@pytest.mark.parametrize(
    ("reference", "candidate"),
    [
        ([5] * 50, [9] * 50),
        ([5] * 50, [1] * 50),
        ([0] * 95 + [1] * 5, [1] * 100),
        ([*A, NAN], A + 1000),
        (A, [*(A + 50)[:-1], 1e6]),
    ],
)
def test_drift(reference, candidate):
    assert 0.25 < psi(reference, candidate) < math.inf


@pytest.mark.parametrize("few", [[NAN, NAN], A[:5], A[:49], []])
def test_too_few_values_are_not_judged(few):
    assert psi(A, few) is None
    assert psi(few, A) is None


def test_a_value_far_below_its_peers():
    scale = Scale.fit([1, 2, 3, 4, 5])
    assert robust_z(-10, scale.median, scale.mad) == pytest.approx(-8.77, abs=0.005)


@pytest.mark.parametrize("values", [[], [NAN], [3, 3, 3], [3, 3, 3, 9]])
def test_values_without_spread_have_no_scale(values):
    assert Scale.fit(values) is None


def test_the_robust_regression_agrees_with_scikit_learns_where_least_squares_does_not():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2000, 3))
    outcomes = inputs @ [1, -2, 0] + random.normal(0, 0.1, 2000) + 30 * inputs[:, 2] * (random.random(2000) < 0.05)
    expected = HuberRegressor(fit_intercept=False, alpha=0).fit(inputs, outcomes).coef_
    assert huber_fit(inputs, outcomes) == pytest.approx(expected, abs=0.005)
    assert np.linalg.lstsq(inputs, outcomes)[0] != pytest.approx(expected, abs=0.5)
