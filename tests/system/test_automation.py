"""The automation conditions, tick by tick, over real runs."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.execution.backfill import PartitionBackfill

from drift_core.errors import DriftgateError, UsageError
from drift_core.orchestration.alert_sensor import build_alert_sensor
from education_finance_assets import study
from education_finance_assets.defs import status
from education_finance_assets.defs.automation import automated
from tests.education.support import OUT, decide, definitions, has_queue, materialise, pin, run_release, towns
from tests.support import write_settings

ROWS = towns({2021: 1, 2022: 0.7, 2023: 0.7}, size=200)
ASSETS = ["declarations", "features", "baselines", "drift_report", "review_queue"]


class Daemon:
    def __init__(self, instance):
        self.instance, self.cursor, self.now = instance, None, datetime.now(UTC).replace(minute=30)

    def serve(self, rows=ROWS, folder="release", **settings):
        write_settings(education=pin(rows, folder) | settings)
        self.defs = automated(definitions({}), "0 * * * *")

    def wanted(self, on_cron=True):
        """The years that one tick asks for. Every asset must agree, or a year would be several runs."""
        self.now += timedelta(hours=1) if on_cron else timedelta(seconds=10)
        result = dg.evaluate_automation_conditions(
            self.defs, self.instance, evaluation_time=self.now, cursor=self.cursor
        )
        self.cursor = result.cursor
        (years,) = {frozenset(result.get_requested_partitions(dg.AssetKey(asset))) for asset in ASSETS}
        return sorted(map(int, years))

    def catch_up(self, on_cron=True):
        status.look_at_inputs(self.instance)
        years = self.wanted(on_cron)
        for year in years:
            materialise({}, year, instance=self.instance, tags={"dagster/sensor_name": "any"})
        return years

    def colours(self):
        years = self.defs.resolve_assets_def("review_queue").partitions_def
        found = self.instance.get_status_by_partition(dg.AssetKey("review_queue"), years.get_partition_keys(), years)
        return [each and each.value for each in found.values()]

    def shown(self, year):
        return status._shown(self.instance, year)

    def alerts(self):
        """A new sensor reads the whole history."""
        log = Path("dagster_home/alerts.log")
        log.unlink(missing_ok=True)
        build_alert_sensor().evaluate_tick(dg.build_sensor_context(instance=self.instance))
        return [line.partition("UTC  ")[2] for line in log.read_text().splitlines() if "UTC  " in line]


@pytest.fixture
def daemon():
    with dg.instance_for_test({"telemetry": {"enabled": False}}, set_dagster_home=False) as instance:
        daemon = Daemon(instance)
        daemon.serve()
        assert daemon.wanted() == daemon.catch_up(on_cron=False) == []
        yield daemon


def test_only_what_is_out_of_date_is_run_and_a_decision_does_not_wait(daemon):
    assert daemon.catch_up() == [2021, 2022, 2023]
    assert (daemon.catch_up(), daemon.colours()) == ([], [None, "FAILED", "FAILED"])

    decide({}, 2022, "--accept")
    assert daemon.catch_up(on_cron=False) == [2022, 2023]
    assert (daemon.catch_up(), daemon.colours()) == ([], [None, "MATERIALIZED", "MATERIALIZED"])
    assert daemon.shown(2023)["signals"] > 0

    Path("decisions.toml").write_text("")
    status.look_at_inputs(daemon.instance)
    assert (daemon.shown(2023)["status"], daemon.shown(2023)["signals"]) == ("out of date: no queue", "none")
    assert daemon.catch_up(on_cron=False) == [2022, 2023]
    assert (daemon.shown(2023)["status"], daemon.colours()) == ("blocked: no queue", [None, "FAILED", "FAILED"])
    assert daemon.alerts() == ["BLOCKED: drift_report 2022", "BLOCKED: drift_report 2023"] * 2


def test_files_that_go_missing_are_rebuilt_and_no_year_stays_green_without_its_queue(daemon):
    decide({}, 2022, "--accept")
    daemon.catch_up()
    (OUT / "2023/registry.json").unlink()
    assert (daemon.catch_up(on_cron=False), daemon.catch_up()) == ([], [2023])
    shutil.rmtree(OUT)
    assert (daemon.catch_up(on_cron=False), daemon.catch_up()) == ([2022, 2023], [2021])

    write_settings(education=pin(ROWS) | {"limits": {"psi": 0.0}})
    materialise({}, 2022, instance=daemon.instance)
    assert (has_queue(2023), daemon.shown(2023)["why"]) == (
        False,
        "Its results were withdrawn: the limits have changed.",
    )
    assert daemon.catch_up(on_cron=False) == [2023]


def test_new_limits_code_or_years_run_a_blocked_year_again_without_a_second_alert(daemon, monkeypatch):
    daemon.serve(ROWS[:400])
    daemon.catch_up()
    daemon.serve(ROWS[:400], limits={"signal_rate": 0.06})
    assert (daemon.catch_up(on_cron=False), daemon.catch_up()) == ([2021, 2022], [])
    monkeypatch.setattr(study.Code, "version", lambda _: "a mended gate")
    assert (daemon.catch_up(on_cron=False), daemon.catch_up()) == ([], [2021, 2022])
    daemon.serve(ROWS, "longer")
    assert daemon.catch_up() == [2021, 2022, 2023]
    assert daemon.alerts() == ["BLOCKED: drift_report 2022", "BLOCKED: drift_report 2023"]


def test_what_a_person_launched_is_not_doubled(daemon):
    graph = daemon.defs.resolve_asset_graph()
    backfill = PartitionBackfill.from_asset_partitions(
        "byhand", graph, ["2022"], list(map(dg.AssetKey, ASSETS)), 0.0, {}, daemon.instance, False, None, None, None
    )
    daemon.instance.add_backfill(backfill)
    materialise({}, 2021, instance=daemon.instance)
    assert daemon.wanted() == [2023]


def test_a_good_year_heals_after_a_crash_or_a_cancelled_run(daemon):
    daemon.serve(towns({2021: 1, 2022: 1}, size=200))
    daemon.catch_up()
    Path("decisions.toml").write_text("[[oops")
    materialise({}, 2022, instance=daemon.instance)
    with pytest.raises(DriftgateError, match=r"decisions\.toml"):
        status.look_at_inputs(daemon.instance)
    assert (daemon.wanted(), daemon.colours()) == ([], [None, "FAILED"])

    Path("decisions.toml").unlink()
    assert (daemon.catch_up(), daemon.colours()) == ([2022], [None, "MATERIALIZED"])
    daemon.instance.report_run_canceled(
        daemon.instance.add_run(dg.DagsterRun("any", tags={"dagster/partition": "2022"}))
    )
    assert (daemon.catch_up(), daemon.catch_up()) == ([2022], [])


def test_a_founding_year_that_was_green_is_no_longer(daemon):
    tags = {"dagster/data_version": "of 0.1.0"}
    daemon.instance.report_runless_asset_event(dg.AssetMaterialization("review_queue", partition="2021", tags=tags))
    assert daemon.colours()[0] == "MATERIALIZED"
    daemon.catch_up()
    assert (daemon.colours()[0], daemon.shown(2021)["status"]) == (None, "founding: no queue")


def test_a_decision_on_results_that_dagster_never_saw(daemon):
    run_release({})
    decide({}, 2022, "--accept")
    assert (daemon.catch_up(on_cron=False), has_queue(2023)) == ([2021, 2022, 2023], True)


def test_a_bad_cron_is_named():
    with pytest.raises(UsageError, match="not a cron expression"):
        automated(definitions({"sample": True}), "every day")
