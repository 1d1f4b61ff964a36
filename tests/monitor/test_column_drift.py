"""Inputs that are known to break drift statistics."""

import numpy as np
import pandas as pd
import pytest

from model_monitor.method.column_drift import compare_column

A = list(np.arange(1.0, 101))


def compare(reference, batch, dtype=float):
    return compare_column("x", pd.Series(reference, dtype=dtype), pd.Series(batch, dtype=dtype), chance=0.005)


@pytest.mark.parametrize(
    ("reference", "batch", "status", "ks"),
    [
        ([5] * 50, [5] * 50, "steady", 0),
        ([5] * 50, [9] * 50, "drifted", 1),
        ([5] * 50, [1] * 50, "drifted", 1),
        ([0] * 95 + [1] * 5, [1] * 100, "drifted", 0.95),
        ([*A, np.nan], [a + 1000 for a in A], "drifted", 1),
        (A, [a + 50 for a in A[:-1]] + [1e6], "drifted", 0.5),
        (A, [np.nan] * 2, "cannot_be_evaluated", None),
        (A, A[:5], "cannot_be_evaluated", 0.95),
        ([1, 1, 2, 2], [1, 2, 2, 2], "cannot_be_evaluated", 0.25),
    ],
)
def test_numbers(reference, batch, status, ks):
    drift = compare(reference, batch)
    assert (drift.status, drift.ks) == (status, pytest.approx(ks))
    assert drift.blanks_in_reference == np.isnan(reference).sum()


def test_an_empty_bin_is_finite():
    assert compare(A, A[:90]).psi == pytest.approx(0.701, abs=0.0005)


def test_blanks_are_counted_apart():
    drift = compare(A, A + [np.nan] * 100)
    assert (drift.psi, drift.ks, drift.missingness_delta, drift.status) == (0, 0, 0.5, "drifted")


def test_a_new_category_is_finite_and_named():
    drift = compare(["a", "b"] * 25, ["a", "b"] * 20 + ["c"] * 10, "str")
    by_hand = 2 * (0.4 - 0.5) * np.log(0.4 / 0.5) + (0.2 - 1e-4) * np.log(0.2 / 1e-4)
    assert (drift.psi, drift.new_categories, drift.status) == (pytest.approx(by_hand), ("c",), "drifted")


def test_a_column_of_unique_names_does_not_drift():
    assert compare([f"old {n}" for n in range(200)], [f"new {n}" for n in range(200)], "str").status == "steady"


def test_recurring_codes_that_are_all_replaced_drift():
    old, new = ([f"{prefix}{n % 300}" for n in range(900)] for prefix in "ab")
    assert [compare(old, batch, "str").status for batch in (old[:300], new)] == ["steady", "drifted"]


def test_noise_in_a_small_batch_is_rarely_drift():
    random = np.random.default_rng(0)
    drifts = [compare(random.normal(size=200), random.normal(size=80)) for _ in range(200)]
    assert sum(drift.status == "drifted" for drift in drifts) <= 8 < sum(drift.psi > 0.25 for drift in drifts)
