"""Logs as teams really keep them. Each gives what one clean Parquet file gives, or says what it could not read."""

import gzip
import json
import os
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from model_monitor.ingest import formats
from model_monitor.ingest.times import local_times
from tests.monitor.logs import (
    ROWS,
    assert_as_clean,
    by_day,
    column,
    days,
    figures,
    history,
    monitor,
    right_figures,
    save,
    save_daily,
)

CSV = ROWS.to_csv(index=False)
OBJECTS = json.loads(ROWS.to_json(orient="records", date_format="iso"))


def written(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def with_shop(line_number, cell):
    """The CSV, with one row's shop written just so."""
    rows = ROWS.assign(shop=ROWS["shop"].mask(ROWS.index == line_number, "HERE"))
    return rows.to_csv(index=False).replace("HERE", cell)


def json_lines(objects, between="\n"):
    return between.join(map(json.dumps, objects)) + between


def nested(each):
    return {"features": {"size": each["size"], "more": {"shop": each["shop"]}}} | {
        key: each[key] for key in ("id", "time", "said", "truth")
    }


SAME = {
    "an inch mark": lambda: written("log.csv", with_shop(1100, '27" monitor')),
    "a cell of several lines": lambda: written("log.csv", with_shop(1100, '"one\n\n""two""\nthree"')),
    "mixed line ends": lambda: written("log.csv", CSV.replace("\n", "\r\n", 1200)),
    "old line ends": lambda: written("log.csv", CSV.replace("\n", "\r")),
    "a Brazilian Excel": lambda: written("log.csv", ROWS.to_csv(index=False, sep=";", decimal=",").encode("cp1252")),
    "a title above": lambda: written("log.csv", f"Predictions\n\n{CSV}".encode("utf-16")),
    "a workbook": lambda: ROWS.to_excel("log.xlsx", index=False) or "log.xlsx",
    "Firehose": lambda: written("log/stream-1-2024-01-01-abc", json_lines(OBJECTS, between="")) and "log",
    "indented JSON": lambda: written("log.json", json.dumps(OBJECTS, indent=2)),
    "nested JSON": lambda: written("log.jsonl", json_lines(map(nested, OBJECTS))),
    "nested Parquet": lambda: pq.write_table(pa.Table.from_pylist([*map(nested, OBJECTS)]), "log.pq") or "log.pq",
    "Athena": lambda: written("log/20240111_0001_abc", ROWS.to_parquet()) and "log",
    "BentoML": lambda: written("log/data.1.log.2025-03-09", json_lines(OBJECTS)) and "log",
    "zstd": lambda: written("log/a.jsonl.zst", pa.compress(json_lines(OBJECTS).encode(), "zstd", True)) and "log",
    "bzip2": lambda: save(ROWS, "log.csv.bz2"),
    "xz": lambda: save(ROWS, "log.jsonl.xz"),
    "odd names": lambda: save_daily("log/it's [{}]*.parquet"),
    "a list in text": lambda: save(ROWS.assign(said="[" + ROWS["said"].astype(str) + "]"), "log.csv"),
    "a list in JSON": lambda: save(ROWS.assign(said=[[each] for each in ROWS["said"]]), "log.jsonl"),
    "a list in Parquet": lambda: save(ROWS.assign(said=[[each] for each in ROWS["said"]]), "log.parquet"),
    "Python's logging": lambda: save(ROWS.assign(time=ROWS["time"].dt.strftime("%F %T,123")), "log.csv"),
    "basic ISO 8601": lambda: save(ROWS.assign(time=ROWS["time"].dt.strftime("%Y%m%dT%H%M%SZ")), "log.csv"),
    "calendar folders": lambda: save_daily("log/year=2024/dt={}/part-0.parquet"),
}


@pytest.mark.parametrize("form", SAME)
def test_this_form_gives_the_same(form):
    assert_as_clean(history(SAME[form]()))


@pytest.mark.parametrize("cut", ["x,2024-01-10 23:59:00,1.5,Sã".encode()[:-1], b'x,2024-01-10,1.5,"b, '])
def test_a_line_that_is_cut_off_is_counted_and_spoils_no_other(cut):
    first, rest = CSV[: CSV.index("2024-01-01/1100,")], CSV[CSV.index("2024-01-01/1100,") :]
    for content in (CSV.encode() + cut, first.encode() + cut + b"\n" + rest.encode()):
        assert_as_clean(document := history(written("log.csv", content)))
        [account] = document["account"]["log"]
        assert (account["lines"], account["left_out"]) == (2001, {"half-written or damaged": 1})


def test_a_column_that_is_added_in_mid_file_makes_it_blind():
    save(ROWS[:1000], "log.csv")
    ROWS[1000:].assign(more=1).to_csv("log.csv", mode="a", header=False, index=False)
    document = history("log.csv")
    assert (document["state"], document["blind_because"][0][:11]) == ("blind", "1,000 lines")


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
@pytest.mark.parametrize("first_id", [2**63 + 1, 10**24])
def test_every_long_id_that_is_asked_for_exists(name, first_id):
    ids = [first_id + number for number in range(2000)]
    rows = ROWS.assign(id=pd.Series(ids, dtype=object), truth=ROWS["truth"][:1000], time=ROWS["time"].astype(str))
    content = rows.to_csv(index=False) if name == "log.csv" else json_lines(rows.to_dict("records"))
    asked = {each for wanted in column(history(written(name, content)), "label_next") for each in wanted}
    assert len(asked & {*map(str, ids)}) == 250


def test_the_times_of_spark_are_in_utc():
    rows = ROWS.assign(time=ROWS["time"].dt.tz_localize("America/Sao_Paulo").dt.tz_convert(None))
    rows.to_parquet("log.parquet", use_deprecated_int96_timestamps=True)
    assert_as_clean(history("log.parquet", time_zone="America/Sao_Paulo"))


def test_hive_folders_give_an_input_and_the_time():
    for day, rows in by_day().items():
        for shop, part in rows.groupby("shop"):
            save(part.drop(columns=["shop", "time"]), f"log/dt={day}/shop={shop.replace(' ', '%20')}/0.parquet")
    assert_as_clean(history("log", time="dt"))


def test_a_delta_table_is_its_rows_after_a_delete_and_an_update():
    wrong = ROWS.assign(truth=ROWS["truth"] + 100 * (ROWS.index == 1100))
    tests = ROWS[ROWS.index % 10 == 5].assign(id=lambda rows: "test " + rows["id"], truth=0.0)
    write_deltalake("log", pd.concat([wrong, tests], ignore_index=True), partition_by=["shop"])
    assert column(history("log"), "rows") == [220] * 5
    DeltaTable("log").delete("id LIKE 'test %'")
    DeltaTable("log").update({"truth": "truth - 100"}, predicate="id = '2024-01-01/1100'")
    assert_as_clean(history("log"))


def test_an_iceberg_table_is_refused_by_name():
    save(ROWS, "log/data/0.parquet")
    written("log/metadata/v1.metadata.json", "{}")
    assert "is an Iceberg table" in monitor("log").output


def test_linked_folders_are_read_once():
    save(ROWS[:1500], "log/own/a.csv")
    save(ROWS[1500:], "elsewhere/b.csv")
    for name, target in {"linked": "../elsewhere", "latest": "own", "loop": "."}.items():
        Path("log", name).symlink_to(target)
    assert_as_clean(document := history("log"))
    assert [each["file"] for each in document["account"]["log"]] == ["linked/b.csv", "own/a.csv"]


def test_a_mended_header_and_an_edit_that_leaves_size_and_time_are_seen():
    swapped = CSV.replace("size,shop,said", "said,shop,size", 1)
    history(written("log.csv", swapped))
    before = Path("log.csv").stat()
    os.utime(written("log.csv", CSV), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_as_clean(history("log.csv"))


@pytest.mark.parametrize("time_format", ["%Y%m%d%H%M%S", "%Y%m%d%H%M", "%d/%m/%Y %H:%M"])
def test_a_time_in_another_form_needs_its_format(time_format):
    for day, rows in by_day().items():
        save(rows.assign(time=rows["time"].dt.strftime(time_format)), f"log/{day}.csv")
    assert "give --time-format" in monitor("log").output
    assert_as_clean(history("log", time_format=time_format))


def test_each_time_is_read_by_itself():
    noon_in_utc = ["1709294400", "1709294400000", "1709294400000000000", "2024-03-01T13:00:00+0100", "20240301T12Z"]
    local = [" 2024-03-01 09:00:00,0 ", "2024/03/01 09:00", "2024-03-01 12:00:00 UTC"]
    unreadable = ["infinity", "0001-01-01T00:00:00Z", "now", "2024", "01/03/2024", "9" * 400, "2024-02-30", None]
    found = local_times(pa.chunked_array([[*noon_in_utc, *local, *unreadable]]), "America/Sao_Paulo", None)
    assert found.tolist() == [pd.Timestamp("2024-03-01 09:00")] * 8 + [None] * 8


def test_what_is_no_part_of_the_log_is_passed_over_and_named():
    save_daily("log/{}.csv")
    written("log/manifest.json", json.dumps({"entries": [{"url": "a"}]}, indent=2))
    written("log/notes.txt", "Ask the platform team.")
    save(ROWS[["id", "truth"]], "log/labels/all.csv")
    for _ in range(2):
        assert_as_clean(document := history("log", output="log/watched", labels="log/labels"))
    assert document["notes"] == [
        "Files among the log that were passed over, as they hold something else: manifest.json, notes.txt.",
        "The output folder watched lies inside the log, and was passed over.",
    ]


def test_rows_with_no_time_are_counted_and_the_other_periods_go_on():
    save_daily("log/{}.csv")
    save(ROWS[:1].drop(columns="time"), "log/odd.csv")
    assert_as_clean(document := history("log"))
    assert document["notes"][0] == "Lines of the log left out, with no readable time: 1."

    save(by_day()["2024-01-09"].rename(columns={"time": "when"}), "log/2024-01-09.csv")
    document = history("log", output="afresh")
    assert column(document, "status")[2:] == ["hurt", "empty", "hurt"]
    assert "201 lines" in document["blind_because"][0]
    assert "2024-01-09.csv: it has no column time" in document["blind_because"][0]


@pytest.mark.parametrize("time", ["1970-01-01", "2200-01-01"])
def test_rows_from_a_clock_that_is_wrong_join_no_period(time):
    rows = ROWS.assign(time=ROWS["time"].where(ROWS.index < 1400, pd.Timestamp(time)))
    document = history(save(rows, "log.parquet"), as_of=None, max_periods_behind=5)
    assert (figures(document), document["blind_because"][0][:9]) == (right_figures()[:2], "600 lines")


def test_an_old_loss_stays_in_the_notes_and_no_longer_makes_it_blind():
    lines = days(15).to_csv(index=False).splitlines(keepends=True)
    lines[1250:1300] = ["damaged\n"] * 50
    log = written("log.csv", "".join(lines))
    assert history(log, as_of="2024-01-11")["state"] == "blind"
    document = history(log, as_of="2024-01-16")
    assert (document["state"], document["notes"]) == ("ok", ["Lines of the log left out, half-written or damaged: 50."])


def test_a_file_that_stays_unreadable_makes_it_blind():
    save(days(10), "log/a.parquet")
    written("log/b.parquet", b"PAR1 and no footer")
    assert history("log")["state"] == "ok"
    for name, age in {"a": 9000, "b": 8000}.items():
        os.utime(f"log/{name}.parquet", (0, Path("log/b.parquet").stat().st_mtime - age))
    assert history("log")["blind_because"][0].startswith("b.parquet can't be read")


def test_files_past_a_limit_are_refused_with_the_limit(monkeypatch):
    wide = pd.concat([ROWS, pd.DataFrame(0, ROWS.index, range(1199)).add_prefix("x")], axis="columns")
    assert "it has 1,205 columns, and the limit is 1,000" in monitor(save(wide, "log.parquet")).output
    monkeypatch.setattr(formats, "MAX_BYTES", 100_000)
    packed = written("log.jsonl.gz", gzip.compress(json_lines(OBJECTS).encode()))
    assert "past the limit of 100,000 bytes" in monitor(packed).output


def test_float32_is_no_drift():
    rows = ROWS.assign(rate=[0.1234, 0.5678, 0.9012, 0.3456] * 500)
    save(rows[:1000], "log/a.parquet")
    save(rows[1000:].astype({"rate": "float32"}), "log/b.parquet")
    assert_as_clean(history("log"), more_inputs=["rate"])
    assert_as_clean(history("log", categorical="rate"), more_inputs=["rate"])


def test_the_reference_settles_the_decimal_mark():
    rows = ROWS.assign(said=ROWS["said"].where(ROWS.index < 1000, ROWS["said"] + 0.001))
    save(rows[:1000], "log/a.csv")
    written("log/b.csv", rows[1000:].to_csv(index=False, float_format="%.3f"))
    assert figures(history("log")) == right_figures(rows)
