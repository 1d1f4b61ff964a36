import numpy as np
import pytest
from scipy import stats

from education_finance_assets.method.declarations import CODE, VALUE
from tests.education.support import queue_of, towns


@pytest.fixture
def rows():
    rows = towns({2021: 1, 2022: 1})
    return rows.assign(**{VALUE: rows[VALUE] * np.exp(np.random.default_rng(2).normal(0, 0.04, len(rows)))})


def test_a_doubled_value_is_found_though_it_looks_like_its_peers(rows):
    lowest = rows[VALUE].iloc[603:].idxmin()
    rows.loc[lowest, VALUE] *= 2
    queue = queue_of(rows, 2022)
    assert rows.loc[lowest, CODE] not in set(queue.peer_signals[CODE])

    change = np.log(rows[VALUE].to_numpy()[600:] / rows[VALUE].to_numpy()[:600])
    states = rows["state_code"].to_numpy()[600:]
    surprise = change - [np.median(change[states == state]) for state in states]
    first = queue.own_history_signals.iloc[0]
    assert (first[CODE], first["direction"]) == (rows.loc[lowest, CODE], "above")
    assert first["robust_z"] == pytest.approx(0.6745 * surprise.max() / stats.median_abs_deviation(surprise), rel=0.01)


def test_a_state_that_moves_as_one_raises_no_signal(rows):
    before = set(queue_of(rows, 2022).own_history_signals[CODE])
    rows.loc[(rows["year"] == 2022) & (rows["state_code"] == "GO"), VALUE] *= 1.25
    assert set(queue_of(rows, 2022).own_history_signals[CODE]) == before


def test_years_that_differ_by_rounding_raise_no_signal():
    rows = towns({2021: 1, 2022: 1})
    rows.loc[600:, VALUE] = (rows[VALUE].to_numpy()[:600] * 1.07).round()
    assert queue_of(rows, 2022).own_history_signals.empty


def test_zero_and_missing_values_have_their_own_list(rows):
    rows.loc[[610, 611, 12], VALUE] = [0, np.nan, np.nan]
    queue = queue_of(rows, 2022)
    assert queue.unusable[[CODE, "reason"]].to_numpy().tolist() == [["1000100", "not_positive"], ["1000110", "missing"]]
    assert queue.rows_compared_with_own_past == 597


def test_a_gap_in_the_reference_year_is_bridged_by_the_year_before():
    rows = towns({2021: 1, 2022: 1, 2023: 1})
    rows.loc[610, VALUE] = 0
    rows.loc[1210, VALUE] *= 2
    first = queue_of(rows, 2023).own_history_signals.iloc[0]
    assert (first[CODE], first["past_year"], first["past_brl"]) == ("1000100", 2021, rows.loc[10, VALUE])


def test_municipalities_that_sent_no_row_are_counted_by_state(rows):
    gone = rows[600:].query("state_code == 'RS'").index[:20]
    assert queue_of(rows.drop(index=gone), 2022).absent_by_state == {"RS": 20}
