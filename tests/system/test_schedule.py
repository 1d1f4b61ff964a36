import shutil
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from drift_core.errors import UsageError
from drift_core.orchestration.alert_sensor import build_alert_sensor
from education_finance_assets.defs import JOB_NAME
from education_finance_assets.defs.schedule import REASON_TAG, build_schedule
from tests.education.support import OUT, decide, definitions, has_queue, materialise, open_study, pin, towns
from tests.support import write_settings

ROWS = towns({2021: 1, 2022: 0.7, 2023: 0.7}, size=200)


@pytest.fixture
def instance():
    with dg.instance_for_test({"telemetry": {"enabled": False}}, set_dagster_home=False) as instance:
        yield instance


def tick(instance, release, years=(2021, 2022, 2023)):
    schedule = build_schedule(JOB_NAME, years, lambda: open_study(release), "* * * * *")
    context = dg.build_schedule_context(instance, repository_def=definitions(release).get_repository_def())
    return schedule.evaluate_tick(context)


def backfill(instance, release, **options):
    """Run what a tick asks for. Returns each year with the reason that it was asked for."""
    requests = tick(instance, release, **options).run_requests
    for request in requests:
        materialise(release, request.partition_key, instance=instance, tags={"dagster/schedule_name": "any"})
    return [(int(request.partition_key), request.tags[REASON_TAG]) for request in requests]


def alerts_sent(instance):
    """A new sensor reads the whole history."""
    log = Path("dagster_home/alerts.log")
    log.unlink(missing_ok=True)
    build_alert_sensor().evaluate_tick(dg.build_sensor_context(instance=instance))
    return [line.partition("UTC  ")[2] for line in log.read_text().splitlines() if "UTC  " in line]


def test_only_what_is_out_of_date_is_run(instance):
    release = pin(ROWS)
    assert backfill(instance, release) == [(year, "never_built") for year in (2021, 2022, 2023)]
    assert backfill(instance, release) == []

    decide(release, 2022, "--accept")
    assert backfill(instance, release) == [(2022, "inputs_changed"), (2023, "inputs_changed")]
    assert has_queue(2023)
    assert backfill(instance, release) == []

    (OUT / "2023/review_queue.json").write_text("{")
    assert backfill(instance, release) == [(2023, "files_missing")]
    shutil.rmtree(OUT)
    assert len(tick(instance, release).run_requests) == 3


def test_new_limits_or_a_longer_release_run_a_blocked_year_again_without_a_second_alert(instance):
    backfill(instance, pin(ROWS[:400]), years=(2021, 2022))
    write_settings(education={"limits": {"signal_rate": 0.06}})
    assert len(backfill(instance, pin(ROWS[:400]), years=(2021, 2022))) == 2

    longer = pin(pd.concat([ROWS[:400], ROWS[400:].assign(population=9)]), "longer")
    assert len(backfill(instance, longer, years=(2021, 2022))) == 2
    assert "Reload the code location to add 2023" in tick(instance, longer, years=(2021, 2022)).skip_message
    assert backfill(instance, longer) == [(2023, "never_built")]
    assert alerts_sent(instance) == ["BLOCKED: drift_report 2022", "BLOCKED: drift_report 2023"]


def test_a_year_with_a_run_under_way_is_left_alone(instance):
    instance.add_run(dg.DagsterRun(JOB_NAME, tags={"dagster/partition": "2022"}))
    assert [request.partition_key for request in tick(instance, pin(ROWS)).run_requests] == ["2021", "2023"]


def test_unreadable_inputs_raise_one_alert(instance):
    release = pin(ROWS)
    Path("decisions.toml").write_text("[[oops")
    assert backfill(instance, release) == backfill(instance, release) == [(2023, "inputs_unreadable")]
    assert alerts_sent(instance) == ["CRASHED: all_years 2023"]
    assert "decisions.toml" in Path("dagster_home/alerts.log").read_text()


def test_a_bad_cron_is_named():
    with pytest.raises(UsageError, match="not a cron expression"):
        build_schedule(JOB_NAME, [2021], lambda: None, "every day")
