import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from drift_core.statistics.batches import judge_batches
from drift_core.statistics.psi import DecileBins

A = np.arange(1.0, 101)


@given(st.integers(0, 2**32), st.sampled_from([60, 400, 10_500]), st.sampled_from([0, 1, 6]))
def test_every_value_and_verdict_equals_scipys(seed, reference_size, decimals):
    random = np.random.default_rng(seed)
    reference = random.normal(size=(reference_size, 2)).round(decimals)
    pool = random.normal([0, 0.4], size=(300, 2)).round(decimals)
    batches = random.integers(0, 300, (8, 50))
    drift = judge_batches(reference, pool, batches, 0.05)
    for batch, column in np.ndindex(drift.ks.shape):
        old, new = reference[:, column], pool[batches[batch], column]
        expected = stats.ks_2samp(old, new)
        assert drift.ks[batch, column] == pytest.approx(expected.statistic)
        assert drift.is_ks_significant[batch, column] == (expected.pvalue < 0.05)
        assert drift.psi[batch, column] == pytest.approx(DecileBins.fit(old).psi(new))


@pytest.mark.parametrize(
    ("reference", "candidate", "gap"),
    [
        ([5] * 50, [5] * 50, 0),
        ([5] * 50, [9] * 50, 1),
        ([5] * 50, [1] * 50, 1),
        ([0] * 95 + [1] * 5, [1] * 100, 0.95),
        (A, [*(A + 50)[:-1], 1e6], 0.5),
        ([1, 1, 2, 2], [1, 2, 2, 2], 0.25),
    ],
)
def test_ties_and_outliers(reference, candidate, gap):
    drift = judge_batches(np.c_[reference], np.c_[candidate], np.arange(len(candidate))[None], 0.05)
    assert drift.ks.item() == pytest.approx(gap)
    assert (drift.psi.item() > 0.25) == (gap > 0)


def test_a_missing_value_is_refused_and_not_ranked():
    with pytest.raises(ValueError, match="finite"):
        judge_batches(np.c_[A], np.c_[[np.nan]], np.array([[0]]), 0.05)
