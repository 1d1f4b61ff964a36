"""The sensor, tick by tick, over real runs of a tiny job and real receivers on loopback."""

import json
import logging
import os
import time
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import pytest

from drift_core.alerts import outbox
from drift_core.errors import DriftgateError
from drift_core.orchestration.alert_sensor import build_alert_sensor
from drift_core.orchestration.run_news import EXPLANATION, PAGE
from education_finance_assets.cli import app
from tests.support import SECRET, free_port, invoke, loopback_server, mailbox, webhook, write_settings

SCHEDULED = {"dagster/sensor_name": "nightly"}
LOG = Path("dagster_home/alerts.log")


class Daemon:
    """Keeps only the cursor between ticks, and only from those that succeed, as the real one does."""

    def __init__(self, instance):
        self.instance, self.cursor, self.sensor = instance, None, build_alert_sensor()

    def run(self, failing=(), error=None, tags=None, blocking=True, explanation="The north moved."):
        specs = [dg.AssetCheckSpec(name, asset="table", blocking=blocking) for name in ("width", "height", "depth")]

        @dg.asset(check_specs=specs)
        def table():
            if error:
                raise error
            yield dg.Output(None)
            for spec in specs:
                facts = {
                    "description": "9 (limit: 5)",
                    "metadata": {EXPLANATION: explanation, PAGE: "http://desk/my_table-1.html"},
                }
                yield dg.AssetCheckResult(check_name=spec.name, passed=spec.name not in failing, **facts)

        return dg.materialize_to_memory([table], instance=self.instance, raise_on_error=False, tags=tags).run_id

    def tick(self):
        context = dg.build_sensor_context(instance=self.instance, cursor=self.cursor)
        result = self.sensor.evaluate_tick(context)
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


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, time=lambda: clock.now, monotonic=time.monotonic)
    monkeypatch.setattr(outbox, "time", clock)
    return clock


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
        "Page: http://desk/my_table-1.html",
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


def test_an_alert_waits_for_a_receiver_that_is_down_and_reaches_the_others_once(
    daemon, hook, monkeypatch, caplog, clock
):
    caplog.set_level(logging.INFO)
    hook.is_up = False
    with mailbox() as mail:
        monkeypatch.setenv("DRIFTGATE_ALERT_URLS", mail.url)
        daemon.run(failing=["width"], explanation="<script>x</script>")
        shown = daemon.tick() + daemon.tick()
        with pytest.raises(DriftgateError, match=r"not yet delivered to address 1 \(JSON\)") as failed_tick:
            daemon.tick()
        assert SECRET not in f"{shown} {failed_tick.value} {daemon.cursor} {caplog.text} {LOG.read_text()}"
        hook.is_up, clock.now = True, 60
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


def test_a_cursor_of_format_1_is_still_delivered_and_what_it_read_is_not_sent_again(daemon, hook):
    daemon.run(failing=["width"])
    (ending,) = daemon.instance.fetch_run_status_changes(dg.DagsterEventType.RUN_FAILURE, 1).records
    daemon.run(error=OSError("after the upgrade"))
    waiting = [{"alert": {"title": "KEPT: old", "body": "Kept."}, "taken_by": ["log"]}]
    box = {"waiting": waiting, "last_state": {}}
    daemon.cursor = json.dumps({"format_version": 1, "storage_id": ending.storage_id, "outbox": box})
    daemon.tick()
    daemon.tick()
    assert (titles(hook), "KEPT" in LOG.read_text()) == (["KEPT", "CRASHED"], False)


def test_a_damaged_cursor_is_named(daemon):
    daemon.cursor = "{"
    with pytest.raises(DriftgateError, match="cursor is damaged"):
        daemon.tick()


def test_a_run_that_is_deleted_and_tried_again_is_news_again(hook):
    with dg.instance_for_test({"telemetry": {"enabled": False}}, set_dagster_home=False) as instance:
        daemon = Daemon(instance)
        for _ in range(2):
            run_id = daemon.run(failing=["width"])
            daemon.tick()
            instance.add_run_tags(run_id, {"seen": "yes"})
            daemon.tick()
            instance.delete_run(run_id)
    assert titles(hook) == ["BLOCKED"] * 2


def test_a_bad_recipient_costs_the_others_no_copies_and_is_tried_ever_more_rarely(daemon, hook, monkeypatch, clock):
    with mailbox() as mail:
        monkeypatch.setenv("DRIFTGATE_ALERT_URLS", f"{mail.url},nobody@example.org")
        daemon.run(failing=["width"])
        attempts = []
        for clock.now in range(0, 1000, 30):
            try:
                attempts.append(daemon.tick() and clock.now)
            except DriftgateError as red_tick:
                said = str(red_tick)
    assert "recipient 2 of address 2 (E-Mail)" in said
    assert attempts == [0, 30, 60, 120, 240, 480, 960, 990]
    assert [message["Subject"].partition(":")[0] for message in mail.received] == titles(hook) == ["BLOCKED", "WARNING"]


def test_addresses_separated_by_commas_stay_apart(daemon, monkeypatch):
    seen = {"first": [], "second": []}

    def server(name):
        return loopback_server(lambda request: (seen[name].append(request.path), request.reply(200)))

    with server("first") as first, server("second") as second:
        monkeypatch.setenv("DRIFTGATE_ALERT_URLS", f"{first}/a,{second}/{SECRET}".replace("http", "json"))
        daemon.run(failing=["width"])
        daemon.tick()
    assert seen == {"first": ["/a"], "second": [f"/{SECRET}"]}


def test_teams_gets_links_that_work_and_no_markup_from_the_data(daemon, monkeypatch):
    cards = []
    monkeypatch.setattr(
        "requests.post", lambda url, data, **_: cards.append(json.loads(data)) or SimpleNamespace(status_code=200)
    )
    write_settings(alerts={"urls": ["workflows://127.0.0.1:9/abc/def"]})
    daemon.run(failing=["width"], explanation="my_column is [here](http://127.0.0.1/x) <at>all</at>")
    daemon.tick()
    text = cards[0]["attachments"][0]["content"]["body"][-1]["text"]
    assert "[http://desk/my_table-1.html](http://desk/my_table-1.html)" in text
    assert [markup for markup in ("\\", "[here](", "<at>") if markup in text] == []


def test_a_typo_in_the_settings_does_not_silence_the_alerts(daemon, hook):
    daemon.tick()
    Path("driftgate.toml").write_text("[[")
    daemon.run(failing=["width"])
    daemon.tick()
    assert titles(hook) == ["BLOCKED"]


def test_the_test_command_reports_each_receiver_and_no_secret(hook, monkeypatch):
    assert invoke(app, "test-alert").exit_code == 0
    monkeypatch.setitem(os.environ, "DRIFTGATE_ALERT_URLS", f"json://user:{SECRET}@127.0.0.1:{free_port()}")
    result = invoke(app, "test-alert")
    assert (result.exit_code, titles(hook)) == (1, ["TEST", "TEST"])
    assert "NOT delivered to address 2" in result.output
    write_settings(alerts={"urls": f"json://{SECRET}"})
    assert SECRET not in result.output + invoke(app, "test-alert").output
