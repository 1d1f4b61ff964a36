"""The sensor, tick by tick, over real runs of a tiny job and real receivers on loopback."""

import logging
import os
from pathlib import Path

import dagster as dg
import pytest

from drift_core.errors import DriftgateError
from drift_core.orchestration.alert_sensor import build_alert_sensor
from drift_core.orchestration.run_news import EXPLANATION
from education_finance_assets.cli import app
from tests.support import SECRET, free_port, invoke, mailbox, webhook, write_settings

SCHEDULED = {"dagster/schedule_name": "nightly"}
LOG = Path("dagster_home/alerts.log")


class Daemon:
    """Keeps only the cursor between ticks, and only from those that succeed, as the real one does."""

    def __init__(self, instance):
        self.instance, self.cursor = instance, None

    def run(self, failing=(), error=None, tags=None, blocking=True, explanation="The north moved."):
        specs = [dg.AssetCheckSpec(name, asset="table", blocking=blocking) for name in ("width", "height", "depth")]

        @dg.asset(check_specs=specs)
        def table():
            if error:
                raise error
            yield dg.Output(None)
            for spec in specs:
                facts = {"description": "9 (limit: 5)", "metadata": {EXPLANATION: explanation}}
                yield dg.AssetCheckResult(check_name=spec.name, passed=spec.name not in failing, **facts)

        return dg.materialize_to_memory([table], instance=self.instance, raise_on_error=False, tags=tags).run_id

    def tick(self):
        context = dg.build_sensor_context(instance=self.instance, cursor=self.cursor)
        result = build_alert_sensor().evaluate_tick(context)
        self.cursor = result.cursor
        return result.skip_message


@pytest.fixture
def daemon():
    with dg.DagsterInstance.ephemeral() as instance:
        yield Daemon(instance)


@pytest.fixture
def hook():
    with webhook() as receiver:
        write_settings(alerts={"urls": [receiver.url], "ui_url": "https://dagster.example.org/"})
        yield receiver


def titles(hook):
    return [message["title"].partition(":")[0] for message in hook.received]


def test_a_blocked_run_sends_one_message_for_all_its_gates(daemon, hook):
    daemon.run()
    run_id = daemon.run(failing=["width", "depth"])
    daemon.tick()
    daemon.tick()
    (message,) = hook.received
    assert message["title"] == "BLOCKED: table"
    assert message["message"].splitlines()[1:] == [
        "- width: 9 (limit: 5)",
        "- depth: 9 (limit: 5)",
        "Explanation: The north moved.",
        f"Run: https://dagster.example.org/runs/{run_id}",
    ]


def test_a_crash_and_a_warning_read_differently(daemon, hook):
    daemon.run(error=OSError("the disk is on fire"))
    daemon.run(failing=["width"], blocking=False)
    daemon.instance.report_run_failed(daemon.instance.add_run(dg.DagsterRun("killed")), "The process vanished.")
    daemon.tick()
    assert titles(hook) == ["CRASHED", "WARNING", "CRASHED"]
    assert "the disk is on fire" in hook.received[0]["message"]
    assert "The process vanished." in hook.received[2]["message"]


def test_the_schedule_does_not_repeat_itself_but_a_person_is_always_answered(daemon, hook):
    for failing, tags in [(["width"], SCHEDULED)] * 2 + [(["width"], None), ([], SCHEDULED), (["width"], SCHEDULED)]:
        daemon.run(failing, tags=tags)
    for cause in ("full", "full", "gone"):
        daemon.run(error=OSError(cause), tags=SCHEDULED)
    daemon.tick()
    assert titles(hook) == ["BLOCKED"] * 3 + ["CRASHED"] * 2


def test_with_no_address_alerts_go_to_the_log_that_the_ui_names(daemon):
    daemon.run(failing=["width"])
    assert str(LOG.absolute()) in daemon.tick()
    assert LOG.read_text().count("BLOCKED: table") == 1


def test_an_alert_waits_for_a_receiver_that_is_down_and_reaches_the_others_once(daemon, hook, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    hook.is_up = False
    with mailbox() as mail:
        monkeypatch.setenv("DRIFTGATE_ALERT_URLS", mail.url)
        daemon.run(failing=["width"], explanation="<script>x</script>")
        shown = daemon.tick()
        with pytest.raises(DriftgateError, match=r"not yet delivered to address 1 \(JSON\)") as failed_tick:
            daemon.tick()
        assert SECRET not in f"{shown} {failed_tick.value} {daemon.cursor} {caplog.text} {LOG.read_text()}"
        hook.is_up = True
        daemon.tick()
        daemon.tick()
    assert (len(hook.received), len(mail.received), LOG.read_text().count("BLOCKED")) == (1, 1, 1)
    assert mail.received[0].get_content_type() == "text/plain"
    assert "<script>x</script>" in mail.received[0].get_content()


def test_a_corrected_address_gets_what_the_wrong_one_missed(daemon, hook):
    write_settings(alerts={"urls": [f"nonsense://{SECRET}"]})
    daemon.run(failing=["width"])
    assert "not an address that Apprise knows" in daemon.tick()
    write_settings(alerts={"urls": [hook.url]})
    daemon.tick()
    assert titles(hook) == ["BLOCKED"]


def test_a_backlog_longer_than_one_tick_is_read_to_its_end(daemon):
    for number in range(30):
        daemon.instance.report_run_failed(daemon.instance.add_run(dg.DagsterRun(f"job_{number}")))
    daemon.run()
    daemon.tick()
    daemon.tick()
    assert LOG.read_text().count("CRASHED") == 30


def test_a_cursor_of_format_1_is_still_delivered(daemon, hook):
    waiting = '[{"alert": {"title": "BLOCKED: old", "body": "Kept."}, "taken_by": ["log"]}]'
    daemon.cursor = f'{{"format_version": 1, "storage_id": 7, "outbox": {{"waiting": {waiting}, "last_state": {{}}}}}}'
    daemon.tick()
    assert (titles(hook), LOG.exists()) == (["BLOCKED"], False)


def test_the_test_command_reports_each_receiver_and_no_secret(hook, monkeypatch):
    assert invoke(app, "test-alert").exit_code == 0
    monkeypatch.setitem(os.environ, "DRIFTGATE_ALERT_URLS", f"json://user:{SECRET}@127.0.0.1:{free_port()}")
    result = invoke(app, "test-alert")
    assert (result.exit_code, titles(hook)) == (1, ["TEST", "TEST"])
    assert "NOT delivered to address 2" in result.output
    write_settings(alerts={"urls": f"json://{SECRET}"})
    assert SECRET not in result.output + invoke(app, "test-alert").output
