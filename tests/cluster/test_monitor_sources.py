"""A monitor's log in PostgreSQL and on S3, and its readings in Prometheus."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import requests
import sqlalchemy as sql
import yaml

from tests.cluster.conftest import program, wait_for
from tests.education.support import desk, pin, run_release, towns
from tests.monitor.logs import SETTINGS, history, monitor, save
from tests.monitor.test_watch import ROWS, ran_again, same
from tests.support import PROJECT, eventually, free_port, read_json, write_settings
from tests.system.support import process


def test_a_table_gives_the_same_history_and_an_update_reruns_its_period(postgres):
    expected, engine = history(save(ROWS, "log.parquet"), output="local")["periods"], sql.create_engine(postgres)
    rows = pd.concat([ROWS, ROWS[1000:1010]]).assign(time=lambda rows: rows["time"].dt.tz_localize("Asia/Tokyo"))
    rows.drop(columns="truth").to_sql("Model log", engine, index=False)
    ROWS[["id", "truth"]].to_sql("truths", engine, index=False)
    where = {"table": "Model log", "labels": postgres, "labels_table": "truths", "time_zone": "Asia/Tokyo"}
    assert same(postgres, expected, **where)
    with engine.begin() as database:
        database.execute(sql.text("UPDATE truths SET truth = 0 WHERE id = :id"), {"id": ROWS["id"][1500]})
        database.execute(sql.text('UPDATE "Model log" SET size = 0 WHERE id = :id'), {"id": ROWS["id"][1900]})
    assert ran_again(postgres, **where) == 2
    assert "has no table absent" in monitor(postgres, table="absent").output


def test_a_folder_on_s3_gives_the_same_history(bucket):
    expected = history(save(ROWS, "log.parquet"), output="local")["periods"]
    for name, rows in {"a.parquet": ROWS[:1200], "b.jsonl": ROWS[1200:1700], "c.csv": ROWS[1700:]}.items():
        bucket.put(save(rows, name), f"results/stream/{name}")
    assert same("s3://results/stream", expected)
    assert [ran_again("s3://results/stream", output="s3://results/watched") for _ in range(2)] == [5, 0]


def test_prometheus_scrapes_the_desk_and_every_rule_and_panel_has_an_answer():
    write_settings(
        education=pin(towns({2021: 1, 2022: 1, 2023: 2})), monitors={"orders": SETTINGS | {"log": "log.csv"}}
    )
    run_release({})
    monitor(save(ROWS, "log.csv"), output="output/monitors/orders")
    config, port = Path(shutil.copytree(PROJECT / "examples/prometheus", "config"), "prometheus.yml"), free_port()
    subprocess.run([program("promtool"), "check", "config", config], check=True)

    def ask(query):
        answer = requests.get(f"http://127.0.0.1:{port}/api/v1/query", {"query": query}).json()
        return answer["data"]["result"]

    with desk() as url:
        config.write_text(config.read_text().replace("127.0.0.1:3001", url.removeprefix("http://")).replace("1m", "2s"))
        flags = (f"--config.file={config}", f"--web.listen-address=127.0.0.1:{port}", "--storage.tsdb.path=data")
        with process(program("prometheus"), *flags, log="prometheus.log"):
            wait_for(port)
            eventually(lambda: requests.get(f"http://127.0.0.1:{port}/-/ready").ok and ask("driftgate_year_status"))
            panels = [
                target["expr"] for panel in read_json("config/grafana.json")["panels"] for target in panel["targets"]
            ]
            assert [query for query in panels if not ask(query)] == []
            rules = {
                each["alert"]: each["expr"]
                for each in yaml.safe_load(Path("config/rules.yml").read_text())["groups"][0]["rules"]
            }
            ringing = {name.removeprefix("Driftgate") for name, query in rules.items() if ask(query)}
            assert ringing == {"ModelIsHurt", "LogHasStopped", "YearIsBlocked"}
            assert [query for query in rules.values() if not ask(query.rsplit(" ", 2)[0])] == []
