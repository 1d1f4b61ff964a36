"""A log, period by period, through the command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.logs import PERIODS
from model_monitor.ingest import engine, files
from model_monitor.settings import Monitors
from model_monitor.watch import Watch
from tests.monitor.logs import (
    OUT,
    ROWS,
    SETTINGS,
    assert_as_clean,
    column,
    days,
    history,
    monitor,
    ran_again,
    save,
)
from tests.support import all_bytes


def test_each_ratio_is_the_periods_mean_error_over_the_references(page):
    assert monitor(save(ROWS, "log.parquet")).exit_code == 3
    assert_as_clean(document := history("log.parquet"))
    assert document["alarms"] == [{"since": "2024-01-08", "raised": "2024-01-09", "cleared": None}]
    page.goto((OUT / "monitor.html").absolute().as_uri())
    assert (page.locator("#ratios circle").count(), page.inner_text("#summary")) == (5, document["summary"])


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl", "log.csv.gz", "log.jsonl.gz", "log.parquet"])
def test_the_form_order_and_cutting_of_a_log_change_nothing(name, monkeypatch):
    monkeypatch.setattr(engine, "_ROWS_PER_BATCH", 300)
    assert_as_clean(history(save(ROWS.sample(frac=1, random_state=0), name)))


@pytest.mark.parametrize(
    "written",
    [
        lambda time: time.dt.tz_localize("America/Sao_Paulo").dt.tz_convert("UTC").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda time: time.dt.tz_localize("America/Sao_Paulo").dt.as_unit("ms").astype("int64"),
        lambda time: time.astype(str).where(time.index % 2 == 0, time.astype(str) + "-03:00"),
    ],
)
def test_a_day_begins_in_the_stated_zone(written):
    assert_as_clean(history(save(ROWS.assign(time=written(ROWS["time"])), "log.csv"), time_zone="America/Sao_Paulo"))


@pytest.mark.parametrize(("name", "half"), [("a.jsonl", '{"id": "x", "ti'), ("a.csv", 'x,2024-01-10,1.5,"b,')])
def test_a_stream_with_duplicates_and_half_written_files(name, half):
    save(ROWS, f"stream/{name}")
    save(ROWS[900:1300].drop(columns="truth"), "stream/b.parquet")
    with Path("stream", name).open("a") as file:
        file.write(half)
    Path("stream/c.parquet").write_bytes(b"PAR1 and no footer yet")
    Path("stream/_SUCCESS").touch()
    assert_as_clean(history("stream"))
    assert "Rows left out, delivered again: 200." in history("stream")["periods"][0]["notes"]


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl", "log.parquet"])
def test_only_the_periods_of_late_rows_run_again(name):
    late = ROWS[1250:1260]
    assert ran_again(save(ROWS.drop(late.index), name)) == 5
    assert ran_again(name) == 0
    assert ran_again(save(pd.concat([ROWS.drop(late.index), late]), name)) == 1
    assert_as_clean(history(name))


def test_a_new_period_reads_only_its_own_file(monkeypatch):
    for day, rows in ROWS.groupby(ROWS["time"].dt.date):
        save(rows, f"stream/{day}.jsonl")
    monitor("stream")
    read, original = [], files.read_file
    monkeypatch.setattr(files, "read_file", lambda path, *rest: read.append(path.name) or original(path, *rest))
    save(days(1, "2024-01-11"), "stream/2024-01-11.jsonl")
    assert (ran_again("stream", as_of="2024-01-12"), read) == (1, ["2024-01-11.jsonl"])


def test_labels_that_are_asked_for_arrive_late_and_are_corrected():
    log = save(ROWS.assign(truth=ROWS["truth"].where(ROWS.index < 1000)), "log.csv")
    Path("labels").mkdir()
    before = history(log, labels="labels")
    assert (set(column(before, "status")), before["state"]) == ({"needs_labels"}, "blind")
    asked = pd.read_csv(OUT / "to_label.csv").query("period == '2024-01-10'")
    assert len(asked) == 50

    asked.assign(truth=asked["id"].map(ROWS.set_index("id")["truth"])).to_excel("labels/9.xlsx", index=False)
    assert ran_again(log, labels="labels") == 1
    assert column(history(log, labels="labels"), "status")[-1] == "hurt"
    corrected = ROWS[ROWS["id"].isin(asked["id"])].eval("truth = said + (truth - said) / 4")
    save(corrected[["id", "truth"]], "labels/10.csv")
    assert ran_again(log, labels="labels") == 1
    after = history(log, labels="labels")
    assert (column(after, "alarm_level")[-1], column(after, "status")[-1]) == (0, "fine")


def test_a_label_whose_id_is_in_several_periods_is_not_used():
    rows = ROWS.assign(id=ROWS["id"].where(ROWS.index < 1000, (ROWS.index % 200).astype(str)))
    document = history(save(rows.drop(columns="truth"), "log.csv"), labels=save(rows[["id", "truth"]], "labels.csv"))
    assert set(column(document, "status")) == {"needs_labels"}
    assert "their id is in several periods: 1,000" in document["notes"][0]


def test_periods_that_cannot_be_judged_say_why_and_spare_the_others():
    rows = pd.concat([days(8), ROWS[1600:]], ignore_index=True).drop([*range(1200, 1400), *range(1410, 1600)])
    rows.loc[1600:1799, "truth"] = rows["said"]
    today = days(1, "2024-01-11")
    document = history(save(pd.concat([rows, today]), "log.csv"))
    assert column(document, "status") == ["fine", "empty", "too_few_rows", "unreadable", "hurt"]
    assert "they look copied" in document["periods"][3]["summary"]
    assert document["notes"][1:] == ["Rows that wait for their day to end: 200."]


@pytest.mark.parametrize("key", ["size", "said", "truth"])
def test_a_bad_cell_is_named_and_hides_no_harm(key):
    rows = ROWS.astype({key: object})
    rows.loc[1900, key] = "oops"
    last = history(save(rows, "log.csv"))["periods"][-1]
    assert (last["status"], last["broken_feed"]) == ("hurt", None)
    assert "1, such as 'oops' for the id 2024-01-08/500." in last["notes"][-1]
    rows.loc[1900:1920, key] = "oops"
    assert f"Cells of {key} that can't be used" in history(save(rows, "log.csv"))["broken_feed"]
    rows.loc[7, key] = "oops"
    assert "1, such as 'oops' for the id 2024-01-01/7." in history(save(rows, "log.csv"))["notes"][0]


def test_rows_that_come_after_the_labelling_are_asked_for_before_a_period_is_fine():
    early, late = days(1, "2024-01-06", 750, errors=0.7), days(1, "2024-01-06", 250, errors=6)
    late["id"] += " late"
    truths = pd.concat([early, late]).set_index("id")["truth"]

    def after_labelling(number):
        asked = pd.read_csv(OUT / "to_label.csv")
        save(asked.assign(truth=asked["id"].map(truths)), f"labels/{number}.csv")
        return column(history("log", labels="labels"), "status")

    save(pd.concat([days(5), early.drop(columns="truth")]), "log/a.csv")
    Path("labels").mkdir()
    monitor("log", labels="labels")
    assert after_labelling(1) == ["fine"]
    save(late.drop(columns="truth"), "log/b.csv")
    assert column(history("log", labels="labels"), "status") == ["needs_labels"]
    assert after_labelling(2) != ["fine"]


def test_a_last_line_with_no_end_counts_only_if_its_last_cell_is_whole():
    whole = Path(save(ROWS, "log.csv")).read_text().rstrip()
    Path("log.csv").write_text(whole)
    assert_as_clean(history("log.csv"))
    Path("log.csv").write_text(whole[: whole.rindex(",") + 2])
    assert history("log.csv")["notes"] == ["Lines of the log left out, half-written or damaged: 1."]


@pytest.mark.parametrize("name", ["log.parquet", "log.jsonl"])
def test_long_ids_stay_apart_beside_a_blank_one(name):
    ids = pd.Series(ROWS.index + 175 * 10**16, dtype="Int64").where(ROWS.index != 1999)
    assert column(history(save(ROWS.assign(id=ids.astype(object)), name)), "rows") == [200] * 4 + [199]


def test_rotated_files_are_read_and_files_that_are_not_are_counted():
    Path(save(ROWS[:1500], "log/a.jsonl")).rename("log/a.jsonl.2024-01-08")
    later = ROWS[1500:]
    seconds = later["time"].dt.as_unit("s").astype("int64").astype(str)
    save(later.assign(time=seconds.where(later.index > 1700, later["time"].astype(str))), "log/a.csv")
    cut = Path(save(days(1, "2024-01-11"), "log/b.jsonl.gz"))
    cut.write_bytes(cut.read_bytes()[:500])
    Path("log/c.avro").write_text("?")
    assert_as_clean(history("log"))
    assert [("b.jsonl.gz" in note, "c.avro" in note) for note in history("log")["notes"]] == [
        (True, False),
        (False, True),
    ]


def test_a_log_that_ends_in_lines_that_cannot_be_read_is_a_broken_feed():
    save(ROWS[:1600], "log.csv")
    ROWS[1600:].assign(more=1).to_csv("log.csv", mode="a", header=False, index=False)
    assert history("log.csv")["broken_feed"].startswith("400 lines of the log are damaged")
    one_id = ROWS.assign(id=ROWS["id"].where(ROWS.index < 1800, "x"))
    assert "199 of 200 rows share their id" in history(save(one_id, "log.csv"))["broken_feed"]


def test_copies_count_once_in_the_reference_and_the_last_wins_after_a_renaming():
    save(ROWS, "log/a.csv")
    save(pd.concat([ROWS[:1000]] * 2).drop(columns="truth"), "log/again.csv")
    save(ROWS[1000:1200].eval("truth = truth + 20"), "log/b.csv")
    assert column(history("log"), "status")[0] == "hurt"
    Path("log/a.csv").rename("log/c.csv")
    assert_as_clean(history("log"))


def test_a_lost_column_and_lost_predictions_are_a_broken_feed():
    save(ROWS[:1800], "stream/a.csv")
    save(
        ROWS[1800:].drop(columns="size").assign(said=lambda rows: rows["said"].mask(rows.index % 4 == 0)),
        "stream/b.csv",
    )
    warning = history("stream")["periods"][-1]["broken_feed"]
    assert "in size, 100% of it is blank" in warning
    assert "50 of 200 rows have no id or no prediction" in warning


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"reference_until": "2024-01-01"}, "The reference needs 100 labelled rows"),
        ({"time": "size"}, "is not a believable time"),
        ({"prediction": "nothing"}, "has no column nothing"),
        ({"loss": "brier"}, "fit no classifier"),
        ({"labels": "absent.csv", "every": "week"}, "no such file"),
    ],
)
def test_an_error_names_its_cause_and_leaves_no_old_answer(changes, why):
    monitor(log := save(ROWS, "log.csv"))
    result = monitor(log, **changes)
    assert (result.exit_code, why in result.output, (OUT / "monitor.json").exists()) == (1, True, False)
    assert ran_again(log) == 0


def test_a_reference_with_only_the_labels_that_were_asked_for_is_refused():
    assert "may not be typical" in monitor(save(ROWS.assign(truth=ROWS["truth"][::4]), "log.csv")).output


def test_the_order_in_which_periods_run_changes_no_byte():
    monitor(log := save(ROWS, "log.parquet"))
    watch = Watch("one", Monitors.checked({"one": SETTINGS | {"log": log, "output": "other"}}).by_name["one"])
    watch.survey()
    watch.update_reference()
    for period in np.random.default_rng(0).permutation(watch.periods):
        watch.judge_periods([period])
    assert ran_again(log, output="other") == 0
    assert all_bytes("other")["monitor.json"] == all_bytes(OUT)["monitor.json"]


@pytest.mark.parametrize("name", PERIODS)
def test_every_real_log_runs(real_data, name):
    every = {"D": "day", "W": "week", "M": "month", "Y": "year"}[PERIODS[name]]
    columns = {"time": "timestamp", "prediction": "prediction", "target": "target", "ignore": "part"}
    rows = pd.read_parquet(log := real_data / f"logs/{name}.parquet", columns=["timestamp", "part"])
    until = (rows["timestamp"][rows["part"] == "reference"].max() + pd.Timedelta(days=1)).date()
    after_the_end = (rows["timestamp"].max().to_period(every[0].upper()) + 1).start_time.date()
    document = history(log, **columns, every=every, reference_until=until, as_of=after_the_end)
    assert document["blind_because"] == []
    assert sum(column(document, "rows")) == (rows["timestamp"] >= str(until)).sum()
    assert "unreadable" not in column(document, "status"), json.dumps(column(document, "summary"))
