"""Inputs that are known to break drift statistics, as frames and as CSV."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from drift_core.tables import read_tables
from model_monitor import Columns, Monitor
from model_monitor.method.column_drift import ColumnProfile

A = list(np.arange(1.0, 101))
RANDOM = np.random.default_rng(0)


def compare(reference, batch):
    return ColumnProfile("x", "numeric", np.array(reference, float), 0.001).compare(np.array(batch, float))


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


def test_ks_is_scipys():
    old, new = RANDOM.integers(20, size=300), RANDOM.integers(3, 25, size=120)
    assert compare(old, new).ks == pytest.approx(stats.ks_2samp(old, new).statistic)


def test_an_empty_bin_is_finite():
    assert compare(A, A[:90]).psi == pytest.approx(0.701, abs=0.0005)


def test_blanks_are_counted_apart():
    drift = compare(A, A + [np.nan] * 100)
    assert (drift.psi, drift.ks, drift.missingness_delta, drift.status) == (0, 0, 0.5, "drifted")


def test_noise_in_a_small_batch_is_rarely_drift():
    drifts = [compare(RANDOM.normal(size=200), RANDOM.normal(size=80)) for _ in range(200)]
    assert sum(drift.status == "drifted" for drift in drifts) <= 8 < sum(drift.psi > 0.25 for drift in drifts)


def drift_of(old, new, through_csv=False):
    tables = []
    for name, cells in (("reference", old), ("batch", new)):
        rows = pd.DataFrame({"x": cells, "id": range(len(cells)), "said": np.arange(len(cells)) % 97, "truth": 40.5})
        if through_csv:
            rows.to_csv(name, index=False)
        tables.append(read_tables(Path(name), ["id"])[0] if through_csv else rows)
    (drift,) = Monitor.fit(tables[0], Columns("id", "said", "truth")).check(tables[1]).input_drift
    return drift


def sparse(size, level, share=0.08):
    return np.where(RANDOM.random(size) < share, RANDOM.normal(level, level / 5, size), 0)


def shops(size, count=300):
    return [f"shop {number}" for number in RANDOM.integers(count, size=size)]


def flags(size, share):
    return np.arange(size) < share * size


def codes(size):
    return RANDOM.choice(["10", "20", "30", "A1"], size, p=[0.33, 0.33, 0.32, 0.02])


def hours(start, size):
    return pd.date_range(start, periods=size, freq="h")


def waits(size, scale):
    return pd.to_timedelta(RANDOM.exponential(scale, size).round(), unit="s")


NORMAL = RANDOM.normal(size=1000)
CASES = {
    "times": (hours("2024", 1000), hours("2030", 400), "cannot_be_evaluated", False),
    "dates": (hours("2024", 1000).date, hours("2030", 400).date, "cannot_be_evaluated", False),
    "durations": (waits(1000, 600), waits(400, 600), "steady", False),
    "longer durations": (waits(1000, 600), waits(400, 1800), "drifted", False),
    "truths as numbers": (flags(1000, 0.3), flags(400, 0.3).astype(int), "steady", False),
    "numbers as truths": (flags(1000, 0.3).astype(float), flags(400, 0.3), "steady", False),
    "numbers as text": (NORMAL, NORMAL[:400].astype(str), "steady", False),
    "shops": (shops(1000), shops(400), "steady", False),
    "one shop": (shops(1000), ["shop 7"] * 400, "drifted", True),
    "a third of the shops": (shops(1000), shops(400, 100), "drifted", False),
    "renamed shops": (shops(1000), [name.upper() for name in shops(400)], "drifted", True),
    "a tenth far out": (NORMAL, np.where(flags(400, 0.1), 1e6, NORMAL[:400]), "drifted", True),
    "sparse": (sparse(1000, 10), sparse(400, 10), "steady", False),
    "sparse and larger": (sparse(1000, 10), sparse(400, 10_000), "drifted", True),
    "sparse and smaller": (sparse(1000, 10), sparse(400, 5), "drifted", False),
    "a rare flag": (flags(1000, 0.002), flags(400, 0.03), "drifted", False),
    "a rare category": (np.where(flags(1000, 0.002), "y", "n"), np.where(flags(400, 0.03), "y", "n"), "drifted", False),
    "all blank": (NORMAL, np.full(400, np.nan), "drifted", True),
    "filled with zero": (NORMAL + 5, np.where(flags(400, 0.3), 0, NORMAL[:400] + 5), "drifted", True),
    "another unit": (NORMAL, NORMAL[:400] / 1000, "drifted", True),
    "one weekday": (np.arange(1000) % 7, np.zeros(400), "drifted", False),
    "one infinity": (NORMAL, np.append(NORMAL[:399], np.inf), "steady", False),
    "codes": (codes(1000), codes(400), "steady", False),
    "free text": ([f"old {n}" for n in range(1000)], [f"new {n}" for n in range(400)], "cannot_be_evaluated", False),
    "blank before": (np.full(1000, np.nan), shops(400), "drifted", False),
}


@pytest.mark.parametrize("through_csv", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_columns_of_a_log(case, through_csv):
    old, new, status, looks_broken = CASES[case]
    drift = drift_of(old, new, through_csv)
    assert (drift.status, drift.looks_broken) == (status, looks_broken)
    assert bool(drift.reasons) == (status != "steady")
    assert (drift.kind == "time") == (case in ("times", "dates"))
    assert case != "a tenth far out" or drift.out_of_range == 40
    assert drift.infinities == (case == "one infinity")


def test_a_new_category_is_finite_and_named():
    drift = drift_of(["a", "b"] * 50, ["a", "b"] * 20 + ["c"] * 10)
    by_hand = 2 * (0.4 - 0.5) * np.log(0.4 / 0.5) + (0.2 - 1e-4) * np.log(0.2 / 1e-4)
    assert (drift.psi, drift.new_categories, drift.status) == (pytest.approx(by_hand), ("c",), "drifted")


@pytest.mark.parametrize(("blank", "status"), [(0.38, "steady"), (0.45, "drifted")])
def test_blanks_that_move_by_ten_points_without_tripling(blank, status):
    def values(share):
        return np.where(np.arange(4000) < 4000 * share, np.nan, np.arange(4000) % 97)

    assert ColumnProfile("x", "numeric", values(0.3), 0.001).compare(values(blank)).status == status


def test_noise_alone_seldom_flags_any_of_many_columns():
    random = np.random.default_rng(0)

    def rows(count):
        table = pd.DataFrame(random.normal(size=(count, 40))).add_prefix("x")
        return table.assign(id=range(count), said=table["x0"], truth=table["x0"] + table["x1"])

    monitor = Monitor.fit(rows(3000), Columns("id", "said", "truth"))
    flagged = [any(each.status == "drifted" for each in monitor.check(rows(100)).input_drift) for _ in range(100)]
    assert sum(flagged) <= 4
