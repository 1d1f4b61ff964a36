"""The sample, left to the real daemon and webserver, with a mail server and a webhook on loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from education_finance_assets.defs.schedule import REASON_TAG, SCHEDULE_NAME
from tests.education.exports import pinned, siope_export
from tests.education.support import decide, has_queue, pin, towns
from tests.support import PROJECT, SECRET, all_bytes, eventually, free_port, mailbox, read_json, webhook, write_settings
from tests.system.support import EDUCATION, UI, process, serve

OUT = Path("output/sample/education")
YEARS = ["2019", "2020", "2021", "2022", "2023"]


def after_two_more_ticks(ui, name):
    seen = len(ui.ticks(name))
    eventually(lambda: len(ui.ticks(name)) >= seen + 2)


def launch(page, ui, path, year=None):
    page.goto(f"{ui.url}/locations/{path}")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    if year:
        dialog.get_by_text("Select a partition").click()
        page.get_by_role("menuitem", name=year).click()
        dialog.get_by_text("Launch runs").click()
    else:
        dialog.get_by_role("button", name="All", exact=True).click()
    dialog.get_by_role("button", name="Launch").click()


def expect_spread_check(page, ui, year, outcome, totals, folder=OUT):
    page.goto(f"{ui.url}/assets/drift_report?view=checks&checkDetail=spread_ratio")
    page.get_by_role("tab", name="Execution history").wait_for()
    page.get_by_role("tab", name="Partitions").last.click()
    page.get_by_text(year, exact=True).locator("visible=true").last.click()
    measure = read_json(folder / f"{year}/drift_report.json")["measures"]["spread_ratio"]
    for text in (f"{year}{outcome}", f"{measure:.4f} (limit: 0.8 to 1.25)", totals):
        expect(page.locator("body")).to_contain_text(text, timeout=30_000)


def abandon_a_run():
    """What a power cut leaves: a started run with no process. Its own time limit spares the test half an hour."""
    home = Path("dagster_home").absolute()
    home.mkdir()
    shutil.copy(PROJECT / "drift_core/orchestration/dagster.yaml", home)
    script = """
import os, dagster as dg
@dg.op
def die(): os._exit(9)
@dg.job
def abandoned(): die()
abandoned.execute_in_process(instance=dg.DagsterInstance.get(), tags={"dagster/max_runtime": "1"})
"""
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | {"DAGSTER_HOME": str(home)}).returncode == 9


def test_from_an_empty_home_to_a_resolved_year(page):
    with webhook() as hook, mailbox() as mail:
        write_settings(education={"schedule": "* * * * *"}, alerts={"urls": [hook.url, mail.url]})
        hook.is_up = False
        with serve("--sample") as ui:
            runs = ui.finished_runs(5)
            assert [(run["dagster/partition"], run[REASON_TAG]) for run in runs] == [(y, "never_built") for y in YEARS]
            assert [run["status"] for run in runs] == ["SUCCESS"] * 4 + ["FAILURE"]
            assert (has_queue(2022, OUT), has_queue(2023, OUT)) == (True, False)
            eventually(lambda: mail.received and "FAILURE" in ui.ticks("alerts"))
            expect_spread_check(page, ui, "2022", "Passed", "Passed (4)")
            expect_spread_check(page, ui, "2023", "Failed", "Failed (1)")
            link = f"{ui.url}/runs/{runs[-1]['id']}"

        hook.is_up = True
        with serve("--sample") as ui:
            (message,) = eventually(lambda: hook.received)
            assert message["title"] == mail.received[0]["Subject"] == "BLOCKED: drift_report 2023"
            report = read_json(OUT / "2023/drift_report.json")
            assert f"spread_ratio: {report['measures']['spread_ratio']:.4f} (limit: 0.8 to 1.25)" in message["message"]
            assert report["explanations"][0]["summary"] in message["message"]
            assert link in message["message"]
            eventually(lambda: ui.ticks(SCHEDULE_NAME)[0] == "SKIPPED")
            assert len(ui.runs()) == 5

            decide({}, 2023, "--sample", "--quarantine", "education_share_of_total_expenditure_pct=0")
            rerun = ui.finished_runs(6)[-1]
            assert (rerun["dagster/partition"], rerun["status"], has_queue(2023, OUT)) == ("2023", "SUCCESS", True)

            launch(page, ui, "education_finance_assets/jobs/all_years", "2023")
            by_hand = ui.finished_runs(7)[-1]
            assert (by_hand["status"], REASON_TAG in by_hand) == ("SUCCESS", False)
            expect_spread_check(page, ui, "2023", "Passed", "Passed (5)")

            launch(page, ui, "california_drift_lab/jobs/whole_lab")
            assert [run["status"] for run in ui.finished_runs(8)[7:]] == ["SUCCESS"]
            assert read_json("output/sample/lab/summary.json")["scenarios"]["pricier"]["hurt"] == 100
            after_two_more_ticks(ui, "alerts")

    assert (len(hook.received), len(mail.received)) == (1, 1)
    assert [name for name, content in all_bytes(".").items() if SECRET.encode() in content] == ["driftgate.toml"]


def test_an_extended_release_is_picked_up_even_after_a_run_that_never_ended(page):
    rows = towns({2021: 1, 2022: 1, 2023: 1})
    write_settings(education=pin(rows[:1200]) | {"schedule": "* * * * *"})
    abandon_a_run()
    with serve() as ui:
        assert [run["status"] for run in ui.finished_runs(3)] == ["FAILURE", "SUCCESS", "SUCCESS"]
        eventually(Path("dagster_home/alerts.log").exists)
        assert "CRASHED: abandoned" in Path("dagster_home/alerts.log").read_text()

        write_settings(education=pinned("release", siope_export(rows[1200:])) | {"schedule": "* * * * *"})
        page.goto(f"{ui.url}/deployment/locations")
        page.get_by_role("button", name="Reload all").click()
        eventually(lambda: has_queue(2023))
        assert ui.finished_runs(6)[-1][REASON_TAG] == "never_built"
        expect_spread_check(page, ui, "2023", "Passed", "Passed (3)", Path("output/education"))


def test_a_ui_in_the_background_keeps_its_port_and_stops_when_told():
    ignoring_sigint = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *EDUCATION]
    ui = UI(free_port())
    with process(*ignoring_sigint, "ui", "--sample", "--port", str(ui.port), log="ui.log") as server:
        eventually(ui.loaded_locations)
        second = subprocess.run([*EDUCATION, "ui", "--sample", "--port", str(ui.port)], capture_output=True, text=True)
        assert (second.returncode, "Can't listen on port" in second.stderr) == (1, True)
        server.terminate()
        eventually(lambda: server.poll() is not None)
