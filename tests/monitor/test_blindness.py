"""Silence means health: a monitor that can't see says so."""

import shutil
from datetime import date

import pandas as pd
import pytest

from model_monitor.method import Every
from model_monitor.method.blindness import Deadlines, Supply
from model_monitor.method.calendar import Calendar
from tests.monitor.logs import OUT, ROWS, days, history, monitor, save, save_daily


def deadlines(today, every=Every.DAY, delay=0):
    return Deadlines(Calendar(every, "UTC"), date.fromisoformat(today), delay, None)


def lag_after(sizes, usual):
    supplies = [Supply(date(2024, 1, day), rows, True) for day, rows in enumerate(sizes, 1)]
    return deadlines(f"2024-01-{len(sizes) + 1:02}").lag_of_log(date(2024, 1, 1), supplies, usual).periods


@pytest.mark.parametrize(
    ("every", "last_allowed", "first_late"),
    [("day", "2024-01-06", "2024-01-07"), ("week", "2024-01-28", "2024-01-29"), ("month", "2024-04-30", "2024-05-01")],
)
def test_it_may_be_four_days_or_two_longer_periods_behind(every, last_allowed, first_late):
    supplies = [Supply(first := date(2024, 1, 1), 200, True)]
    for today, is_late in ((last_allowed, False), (first_late, True)):
        limits = deadlines(today, Every(every))
        lag = limits.lag_of_log(first, supplies, 200)
        assert (bool(limits.log_is_behind(lag)), str(limits.overdue_on(lag))) == (is_late, first_late)


@pytest.mark.parametrize(
    ("sizes", "usual", "behind"),
    [
        ([1000, 100, 99, 0, 99], 1000, 3),
        ([200, 50, 49, 49], 200, 2),
        ([30, 20, 15, 14], 30, 0),
        ([1000] + [60] * 25, None, 25),
        ([60] * 5, 1000, 5),
        ([300, 300, 9000, 300], 300, 0),
    ],
)
def test_a_trickle_never_becomes_the_usual(sizes, usual, behind):
    assert lag_after(sizes, usual) == behind


def test_a_log_that_ended_twelve_weeks_ago(page):
    document = history(log := save(days(10), "log.csv"), as_of="2024-04-04")
    assert (document["state"], "No alarm stands" in monitor(log, as_of="2024-04-04").output) == ("blind", False)
    page.goto((OUT / "monitor.html").absolute().as_uri())
    assert "no rows from 2024-01-11 on. That is 84 days behind" in page.inner_text("#blind")
    assert page.inner_text("#updated") == "Replayed as of 2024-04-04."
    assert history(log, as_of="2024-04-04", max_periods_behind=84)["state"] == "ok"
    assert history(log, as_of=None)["state"] == "blind"


def test_a_page_that_is_no_longer_updated_says_so_by_itself(page):
    today = pd.Timestamp.now("UTC").normalize().tz_localize(None)
    log = save(days(10, str((today - pd.Timedelta(days=10)).date())), "log.csv")
    assert history(log, as_of=None, reference_until=(today - pd.Timedelta(days=5)).date())["state"] == "ok"
    for days_later, is_stale in ((4, False), (6, True)):
        page.clock.set_fixed_time(today.tz_localize("UTC") + pd.Timedelta(days=days_later))
        page.goto((OUT / "monitor.html").absolute().as_uri())
        assert page.is_visible("#stale") == is_stale


def test_a_trickle_from_the_first_day_on():
    rows = pd.concat([days(5), days(5, "2024-01-06", rows=6)])
    [cause] = history(save(rows, "log.csv"))["blind_because"]
    assert "a trickle: it has 30 rows from 2024-01-06 on, and one day usually has 200" in cause
    assert history("log.csv", min_rows_per_period=6)["state"] == "ok"


def test_a_log_that_resumes_is_blind_until_a_period_is_judged():
    log = save(pd.concat([days(7), days(1, "2024-01-30")]), "log.csv")
    assert [history(log, as_of=f"2024-01-{day}")["state"] for day in (30, 31)] == ["blind", "ok"]


def test_three_unlabelled_weeks_unless_labels_are_always_that_late():
    log = save(pd.concat([days(7), days(21, "2024-01-08", errors=3).drop(columns="truth")]), "log.csv")
    states = [history(log, as_of="2024-01-29", label_delay_days=delay)["state"] for delay in (17, 16, 0)]
    assert states == ["ok", "blind", "blind"]
    [cause] = history(log, as_of="2024-01-29")["blind_because"]
    assert cause.startswith("The labels are overdue: no day from 2024-01-08 on")


def test_a_broken_feed_is_blind():
    rows = days(10).assign(size=lambda rows: rows["size"][:1800])
    assert "in size, 100% of it is blank" in history(save(rows, "log.csv"))["blind_because"][0]


@pytest.mark.parametrize("lost", ["log", "labels", "log/*"])
@pytest.mark.parametrize("is_hurt", [False, True])
def test_a_lost_log_leaves_the_history_and_any_alarm(lost, is_hurt, tmp_path):
    rows = ROWS if is_hurt else days(10)
    save(rows[["id", "truth"]], "labels/all.csv")
    before = history(save_daily("log/{}.csv", rows.drop(columns="truth")), labels="labels")
    for path in [*tmp_path.glob(lost)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.rmtree(OUT / "store")
    after = history("log", labels="labels")
    assert (after["periods"], after["state"]) == (before["periods"], "alarm" if is_hurt else "blind")
    assert ("no rows that can be read" if "*" in lost else f"{lost}: there is no such file") in after["blind_because"][
        0
    ]


def test_each_alarm_says_when_it_cleared():
    rows = pd.concat([ROWS, days(5, "2024-01-11", errors=0.6)])
    document = history(save(rows, "log.csv"), as_of="2024-01-16")
    cleared = next(each["period"] for each in document["periods"][5:] if not each["alarm_level"])
    assert document["alarms"] == [{"since": "2024-01-08", "raised": "2024-01-09", "cleared": cleared}]
