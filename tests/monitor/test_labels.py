"""Labels that arrive apart from the log: which row each goes to, and which of several counts."""

import os
from pathlib import Path

import pandas as pd
import pytest

from tests.monitor.logs import OUT, ROWS, assert_as_clean, by_day, column, days, figures, history, save, save_daily

UNLABELLED, LABELS = ROWS.drop(columns="truth"), ROWS[["id", "truth"]]
WRONG = LABELS[1000:1400].eval("truth = truth + 30")


def save_aged(rows, path, seconds):
    os.utime(save(rows, path), (0, 1_700_000_000 - seconds))


@pytest.mark.parametrize(("old", "new"), [("labels.csv.1", "labels.csv"), ("to_label.csv", "to_label (1).csv")])
def test_the_latest_file_wins_and_corrections_are_counted(old, new):
    save_aged(WRONG, f"labels/{old}", 60)
    save_aged(LABELS, f"labels/{new}", 0)
    assert_as_clean(document := history(save(UNLABELLED, "log.csv"), labels="labels"))
    assert document["notes"][0].startswith("Labels that a later one corrected: 400.")


def test_a_labels_own_time_wins_over_its_files_and_its_id_may_have_another_name():
    save_aged(LABELS.assign(at="2024-02-02").rename(columns={"id": "event"}), "labels/a.csv", 60)
    save_aged(WRONG.assign(at="2024-02-01").rename(columns={"id": "event"}), "labels/b.csv", 0)
    log = save(UNLABELLED, "log.csv")
    assert_as_clean(history(log, labels="labels", label_time="at", label_id="event"))


def test_it_is_blind_while_the_latest_labels_cannot_be_used():
    log = save(UNLABELLED[:1800], "log.csv")
    save_aged(LABELS[:1400], "labels/a.csv", 60)
    save_aged(LABELS[1400:1600].rename(columns={"truth": "paid"}), "labels/b.csv", 0)
    assert "b.csv can't be read: it has no column truth" in history(log, labels="labels")["blind_because"][0]
    save(ROWS[1400:1600].eval("truth = said")[["id", "truth"]], "labels/b.csv")
    assert "they look copied" in history(log, labels="labels")["blind_because"][0]


def test_a_sheet_with_decimal_commas_is_read_by_its_own_mark():
    Path("labels.csv").write_text(LABELS.to_csv(index=False, sep=";", decimal=","))
    assert_as_clean(history(save(UNLABELLED, "log.parquet"), labels="labels.csv"))


def test_labels_typed_into_the_sheet_itself_keep_counting():
    log = save(ROWS.assign(truth=ROWS["truth"][:1000]), "log.csv")
    history(log)
    for day in ("2024-01-09", "2024-01-10"):
        sheet = pd.read_csv(OUT / "to_label.csv")
        truths = sheet["id"].map(ROWS.set_index("id")["truth"]).where(sheet["period"] == day)
        save(sheet.assign(truth=truths), OUT / "to_label.csv")
        history(log)
    for record in OUT.glob("records/*/2024*"):
        record.unlink()
    assert column(history(log), "labels_used") == [0, 0, 0, 50, 50]


def with_ids_from_zero(rows):
    return rows.assign(id=range(len(rows)))


@pytest.mark.parametrize("is_expired", [False, True])
def test_a_day_that_is_no_longer_read_gives_its_labels_to_no_other(is_expired):
    older = with_ids_from_zero(days(1, "2024-01-06" if is_expired else "2023-12-01"))
    save(days(5), "log/reference.csv")
    save(older.drop(columns="truth"), "log/older.csv")
    flags = {"labels": save(older[["id", "truth"]], "labels.csv"), "reference_from": "2024-01-01"}
    history("log", **flags)
    if is_expired:
        Path("log/older.csv").unlink()
    save(with_ids_from_zero(days(1, "2024-01-07")).drop(columns="truth"), "log/newer.csv")
    assert column(history("log", **flags), "labels_used") == [200 * is_expired, 0]


def test_an_alarm_stands_when_a_later_day_reuses_its_ids():
    save_daily("log/{}.csv", UNLABELLED)
    before = history("log", labels=save(LABELS, "labels.csv"))
    save(days(3, "2024-01-11").drop(columns="truth").assign(id=ROWS["id"][1400:].array), "log/later.csv")
    after = history("log", labels="labels.csv", as_of="2024-01-14")
    assert (after["periods"][:5], after["state"]) == (before["periods"], "alarm")
    assert column(after, "labels_used")[5:] == [0, 0, 0]


def test_the_sheets_first_column_tells_apart_ids_that_start_again_each_day():
    rows = pd.concat([ROWS[:1000], *map(with_ids_from_zero, by_day(ROWS[1000:]).values())], ignore_index=True)
    labels = rows.assign(period=rows["time"].dt.date)[["period", "id", "truth"]]
    document = history(save(rows.drop(columns="truth"), "log.csv"), labels=save(labels, "labels.csv"))
    assert_as_clean(document)


def test_labels_that_were_copied_from_the_predictions_can_be_taken_away():
    log, copied = save(UNLABELLED, "log.csv"), ROWS[1800:].eval("truth = said")[["id", "truth"]]
    save(LABELS[:1800], "labels/a.csv")
    save(copied, "labels/b.csv")
    assert column(history(log, labels="labels"), "status")[-1] == "unreadable"
    Path("labels/b.csv").unlink()
    assert figures(history(log, labels="labels"))[-1] == ("2024-01-10", 200, None)
