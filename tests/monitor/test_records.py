"""Logs expire; the history doesn't."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from drift_core.storage.folder import Folder
from model_monitor.records import reference
from tests.monitor.logs import (
    OUT,
    ROWS,
    SETTINGS,
    assert_as_clean,
    by_day,
    column,
    days,
    figures,
    history,
    monitor,
    ran_again,
    right_figures,
    save,
    save_daily,
)
from tests.support import all_bytes, read_json, released_code


def findings(document):
    return {key: document[key] for key in ("state", "summary", "alarms", "reference", "periods")}


@pytest.mark.parametrize("changes", [{}, {"every": "week", "as_of": "2024-01-15"}])
def test_the_oldest_files_expire_one_by_one_and_nothing_changes(changes):
    before = history(save_daily("log/{}.csv"), **changes)
    for number, file in enumerate(sorted(Path("log").iterdir())[:-1]):
        file.unlink()
        if number % 4 == 0:
            shutil.rmtree(OUT / "store")
        assert ran_again("log", **changes) == 0
        assert findings(read_json(OUT / "monitor.json")) == findings(before)
    assert not [*OUT.glob("kept/**/*.csv")]


def test_files_expire_across_midnight_while_older_ones_are_kept():
    before = history(save_daily("log/{}.csv"))
    for file in Path("log").iterdir():
        file.unlink()
    for start in range(0, 2000, 150):
        save(ROWS[start : start + 150], f"log/{start}.csv")
    history("log")
    for start in (1200, 1350, 1500):
        Path(f"log/{start}.csv").unlink()
        assert findings(history("log")) == findings(before)


def test_one_file_that_is_trimmed_and_then_moved():
    before = history(save(ROWS, "log.csv"))
    assert findings(history(save(ROWS[1290:], "log.csv"))) == findings(before)
    assert findings(history(Path("log.csv").rename("moved.csv"))) == findings(before)


def test_late_rows_and_corrected_labels_revise_what_has_expired():
    late = ROWS.loc[[10, 11, 1010, 1011]]
    save(ROWS[["id", "truth"]].eval("truth = truth + 9 * (index % 300 == 0)"), "labels/1.csv")
    history(save_daily("log/{}.csv", ROWS.drop(late.index).drop(columns="truth")), labels="labels")
    for file in [*sorted(Path("log").iterdir())[:8], Path("labels/1.csv")]:
        file.unlink()
    save(late, "log/late.csv")
    save(ROWS[["id", "truth"]][::300], "labels/2.csv")
    assert_as_clean(history("log", labels="labels"))


def test_a_sampled_reference_is_the_same_sample_after_expiry(monkeypatch):
    monkeypatch.setattr(reference, "MOST_REFERENCE_ROWS", 300)
    whole = history(save(ROWS, "whole.csv"), output="whole")
    history(save_daily("log/{}.csv", ROWS.drop(range(900, 950))))
    Path("log/2024-01-01.csv").unlink()
    save(ROWS[900:950], "log/late.csv")
    assert history("log")["reference"] == whole["reference"] | {"rows": 300}


def test_new_settings_judge_expired_periods_again():
    expected = history(save(ROWS, "whole.csv"), output="whole", loss="squared_error")
    history(save_daily("log/{}.csv"))
    for file in sorted(Path("log").iterdir())[:8]:
        file.unlink()
    assert figures(history("log", loss="squared_error")) == figures(expected)


@pytest.mark.parametrize("form", ["class", "probability", "probabilities"])
def test_a_classifier_outlives_its_rows_too(form):
    chance = 1 / (1 + np.exp((50 - ROWS["said"]) / 3))
    rows = ROWS.assign(truth=np.where(ROWS["truth"] > 50, "Late", "on time"), said=chance)
    rows = rows if form == "probability" else rows.assign(said=np.where(chance > 0.5, "Late", "on time"))
    rows = rows.assign(proba_late=chance, proba_on_time=1 - chance) if form == "probabilities" else rows
    before = history(save(rows, "log.csv"))
    assert findings(history(save(rows[1700:], "log.csv"))) == findings(before)


def test_rows_that_are_taken_out_of_the_middle_or_out_of_a_file_are_gone():
    junk = {day: rows[50:70].assign(id=f"junk {day} " + rows["id"], truth=0) for day, rows in by_day().items()}
    save_daily("log/{}.csv", pd.concat([ROWS, *junk.values()]))
    history("log")
    save_daily("log/{}.csv")
    save(junk["2024-01-07"], "log/junk.csv")
    assert column(history("log"), "rows") == [200, 220, 200, 200, 200]
    Path("log/junk.csv").unlink()
    assert_as_clean(history("log"))


@pytest.mark.parametrize("day", ["2024-01-03", "2024-01-07"])
def test_a_day_that_is_written_again_under_another_name_loses_its_junk(day):
    rows = by_day()[day]
    save_daily("log/{}.csv", pd.concat([rows[:100].assign(id="junk " + rows["id"], truth=0), ROWS]))
    history("log")
    Path(f"log/{day}.csv").unlink()
    save(rows, f"log/{day}-again.csv")
    assert_as_clean(history("log"))


@pytest.mark.parametrize("name", ["log.csv", "another.csv"])
def test_another_log_is_not_mixed_with_the_records(name):
    other = days(10, "2023-12-31", rows=150)[149:].assign(
        time=lambda rows: rows["time"] + pd.Timedelta(days=1, minutes=1)
    )
    history(save(ROWS, "log.csv"))
    document = history(save(other, name), as_of="2024-01-11")
    assert figures(document) == right_figures(other[other["time"] < "2024-01-11"])


def test_a_damaged_record_and_foreign_files_are_kept():
    (OUT / "store").mkdir(parents=True)
    (OUT / "store/readings.json").write_text("mine")
    history(log := save(ROWS, "log.csv"))
    [record] = OUT.glob("records/*/2024-01-07.parquet")
    record.write_text("mine too")
    assert_as_clean(history(log))
    assert [*all_bytes(OUT / "kept").values(), (OUT / "store/readings.json").read_bytes()] == [b"mine too", b"mine"]
    record.write_text("damaged")
    assert history(save(ROWS[1400:], log))["blind_because"][0].startswith("A record was damaged")


@pytest.fixture
def released_folder():
    """As version 0.2.0 writes it, with that very code."""
    flags = [part for key, value in SETTINGS.items() for part in (f"--{key.replace('_', '-')}", value)]
    command = [sys.executable, "-m", "california_drift_lab", "monitor", save_daily("log/{}.csv"), *flags]
    run = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(released_code("d3f551d"))}, capture_output=True)
    assert (run.returncode, (OUT / "store/readings.json").exists()) == (3, True)
    return read_json(OUT / "monitor.json")


def test_a_folder_of_the_released_version_is_taken_over_after_its_rows_expired(released_folder):
    shutil.copytree(OUT, "withdrawn")
    Path("withdrawn/monitor.json").unlink()
    for file in sorted(Path("log").iterdir())[:6]:
        file.unlink()
    save(by_day()["2024-01-07"][120:], "log/2024-01-07.csv")
    for output in (OUT, "withdrawn", OUT):
        document = history("log", output=output)
        assert (figures(document), document["standing_alarm"]["since"]) == (right_figures(), "2024-01-08")
        assert document["reference"].items() >= released_folder["reference"].items()
        for period, before in zip(document["periods"][:2], released_folder["periods"], strict=False):
            assert {key for key in before if period[key] != before[key]} <= {"evidence", "alarm_level"}
        assert not Path(output, "kept").exists()


def test_a_released_folder_is_the_history_of_a_model_that_was_replaced_meanwhile(released_folder):
    save(days(7, "2024-01-11"), "log/later.csv")
    document = history("log", reference_from="2024-01-11", reference_until="2024-01-16", as_of="2024-01-18")
    assert (figures(document)[:5], document["alarms"][0]["cleared"]) == (right_figures(), "2024-01-16")


def test_a_released_folder_keeps_the_verdicts_whose_labels_are_gone(released_folder):
    save_daily("log/{}.csv", ROWS.assign(truth=ROWS["truth"][:1400]))
    for _ in range(2):
        assert_as_clean(history("log"))


class World:
    """A log and its labels, changed at random. `whole/` is the same log with nothing ever expired."""

    def __init__(self, seed):
        self.random, self.clock, self.day = np.random.default_rng(seed), count(1), 7
        self.coming = days(30, rows=100).eval(
            "truth = truth + (truth - said) * 2 * (index // 300 % 3 == 0) * (index > 500)"
        )
        self.late = self.coming[self.random.random(3000) < 0.03]
        self.files = {"log": {}, "labels": {}}
        for number in range(self.day):
            self.deliver(self.coming[100 * number : 100 * (number + 1)].drop(self.late.index, errors="ignore"))

    def put(self, source, rows, folders=("live", "whole")):
        tick = next(self.clock)
        name = f"{tick:03}.{self.random.choice(['csv', 'jsonl', 'parquet', 'csv.gz'])}"
        self.files[source][name] = rows
        for folder in folders:
            os.utime(save(rows, f"{folder}/{source}/{name}"), (0, tick))

    def deliver(self, rows):
        self.put("log", rows.drop(columns="truth"))
        self.put("labels", rows[["id", "truth"]])

    def append(self):
        self.deliver(self.coming[100 * self.day : 100 * (self.day + 1)].drop(self.late.index, errors="ignore"))
        self.day += 1

    def late_rows(self):
        rows = self.late[self.late.index < 100 * self.day].sample(frac=0.5, random_state=self.random)
        self.late = self.late.drop(rows.index)
        self.deliver(rows)

    def correct(self):
        rows = self.coming[: 100 * self.day].drop(self.late.index, errors="ignore").sample(9, random_state=self.random)
        self.put("labels", rows[["id", "truth"]].assign(truth=rows["said"] + self.random.normal(0, 9, 9)))

    def rotate(self):
        source = self.random.choice(["log", "labels"])
        name = self.random.choice([*self.files[source]])
        self.files[source] = {f"{each}.1" if each == name else each: rows for each, rows in self.files[source].items()}
        Path("live", source, name).rename(f"live/{source}/{name}.1")

    def compact(self):
        names = [*self.files["log"]][-3:]
        self.put("log", pd.concat(self.files["log"].pop(name) for name in names), ["live"])
        for name in names:
            Path("live/log", name).unlink()

    def expire(self):
        self.watch()  # Rows that no run ever saw can't be kept.
        for source, files in self.files.items():
            for name in [*files][:-1][: self.random.integers(1, 5)]:
                del files[name]
                Path("live", source, name).unlink()

    def kill(self):
        writes, write = count(self.random.integers(-12, 0)), Folder.write

        def write_or_die(*arguments, **options):
            if next(writes) >= 0:
                raise SystemExit(9)
            write(*arguments, **options)

        with pytest.MonkeyPatch.context() as patch, suppress(SystemExit):
            patch.setattr(Folder, "write", write_or_die)
            monitor("live/log", labels="live/labels", as_of="2024-01-31", output="live/out")

    def watch(self, folder="live"):
        flags = {"labels": f"{folder}/labels", "output": f"{folder}/out", "as_of": "2024-01-31"}
        return history(f"{folder}/log", **flags)


@pytest.mark.parametrize("expires", [False, True])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_any_mix_of_changes_ends_as_a_fresh_run_would(seed, expires):
    world = World(seed)
    steps = [world.append, world.late_rows, world.correct, world.rotate, world.compact, world.kill, world.watch]
    for step in world.random.permutation(2 * (steps + [world.expire] * expires) + [world.append]):
        step()
    found, fresh = world.watch(), world.watch("whole")
    assert [found[key] == fresh[key] for key in ("state", "summary", "alarms", "reference")] == [True] * 4
    for period, expected in zip(found["periods"], fresh["periods"], strict=True):
        # A record keeps no inputs, so what was said of them is not revised once they have expired.
        for key in expected.keys() - ({"input_drift", "segment", "notes"} if expires else set()):
            is_figure = key in (
                "error_ratio",
                "error_ratio_interval",
                "evidence",
                "alarm_level",
                "level_ratio",
                "error_variance",
                "level_variance",
            )
            assert period[key] == (pytest.approx(expected[key]) if is_figure else expected[key])
    assert not Path("live/out/kept").exists()
