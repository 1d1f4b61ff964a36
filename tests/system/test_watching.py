"""A monitor under the real daemon, and the example service."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import requests
from playwright.sync_api import expect

from tests.education.support import pin, towns
from tests.monitor.logs import SETTINGS, days, save
from tests.support import PROJECT, eventually, free_port, read_json, webhook, write_settings
from tests.system.support import process, serve

OUT = Path("output/monitors/orders")


def deliver(rows, path):
    """Whole or not at all, so that the test can count the runs."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(save(rows, f"incoming{Path(path).suffix}")).rename(path)


def latest():
    return read_json(OUT / "monitor.json")["periods"][-1] if (OUT / "monitor.json").exists() else {}


def periods_run(ui):
    start, end = (f"dagster/asset_partition_range_{side}" for side in ("start", "end"))
    runs = [(run.get(start, run.get("dagster/partition")), run.get(end)) for run in ui.runs()]
    return [f"{first} to {last}" if last and last != first else first for first, last in runs if first]


def test_a_day_is_appended_its_labels_come_late_and_one_alert_follows(page):
    deliver(days(25, rows=400), "log/past.parquet")
    Path("labels").mkdir()
    with webhook() as hook:
        orders = SETTINGS | {"log": "log", "labels": "labels", "look_every_seconds": 1, "as_of": "2024-01-30"}
        write_settings(
            education=pin(towns({2021: 1})) | {"schedule": "0 0 29 2 *"},
            monitors={"orders": orders},
            alerts={"urls": [hook.url]},
        )
        with serve() as ui:
            eventually(latest)
            assert (periods_run(ui), len(ui.backfills())) == (["2024-01-06 to 2024-01-25"], 1)

            new = days(1, "2024-01-26", errors=8).eval("size = size * 2")
            deliver(new.drop(columns="truth"), "log/new.jsonl")
            eventually(lambda: latest()["period"] == "2024-01-26")
            page.goto(f"{ui.url}/assets/orders/rows_to_label?view=partitions&partition=2024-01-26")
            expect(page.get_by_role("row", name="labels_wanted")).to_contain_text("50", timeout=60_000)
            Path("asked.csv").write_bytes(requests.get(f"{ui.desk}/monitors/orders/to_label.csv").content)

            deliver(new.loc[new["id"].isin(pd.read_csv("asked.csv")["id"]), ["id", "truth"]], "labels/1.csv")
            eventually(lambda: hook.received)
            assert periods_run(ui)[1:] == ["2024-01-26"] * 2
            assert [each["title"] for each in hook.received] == ["ALARM: orders/history no_lasting_harm"]
            assert "since 2024-01-26" in requests.get(hook.received[0]["message"].split("Page: ")[1].split()[0]).text
            assert 'driftgate_monitor_standing_alarm{monitor="orders"} 1.0' in requests.get(f"{ui.desk}/metrics").text

            deliver(days(3, "2024-01-27", rows=400, errors=0.8), "log/mended.csv")
            eventually(lambda: hook.received[1:])
            for count, (old, new) in enumerate([("log", "lost"), ("lost", "log")], 2):
                Path(old).rename(new)
                eventually(lambda count=count: hook.received[count:])
            assert "log: there is no such file or folder" in hook.received[2]["message"]
            assert {run["status"] for run in ui.finished_runs(1)} == {"SUCCESS"}
            assert set(ui.backfills()) == {"COMPLETED_SUCCESS"}
    assert [each["title"].partition(":")[0] for each in hook.received] == ["ALARM", "CLEARED"] * 2


def test_the_example_service_is_caught_by_its_labels_while_its_inputs_stay_quiet(real_data):
    write_settings(lab={"data": str(real_data / "california/cal_housing.data")})
    example, port = shutil.copytree(PROJECT / "examples/service", "service"), free_port()
    with process(
        sys.executable, "-m", "uvicorn", "--app-dir", example, "service:app", "--port", str(port), log="s.log"
    ):
        eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        lines = subprocess.check_output([sys.executable, "service/traffic.py", f"http://127.0.0.1:{port}"], text=True)
    assert lines.count("drifted inputs: none.") == 14
    assert "ALARM" not in lines.partition("2025-01-21  ")[0]
    assert read_json("output/monitor/monitor.json")["standing_alarm"]["raised"] >= "2025-01-18"
