"""One sensor for every code location. Its whole state is its cursor, so it survives whatever Dagster's storage does."""

from typing import Literal

import dagster as dg
from pydantic import BaseModel

from drift_core.alerts.outbox import Outbox
from drift_core.alerts.receivers import LOG_NAME, AlertSettings
from drift_core.errors import DriftgateError
from drift_core.orchestration.run_news import news_of
from drift_core.settings import dagster_home

_ENDINGS = (dg.DagsterEventType.RUN_FAILURE, dg.DagsterEventType.RUN_SUCCESS)
_RUNS_PER_TICK = 25


class _Cursor(BaseModel):
    format_version: Literal[1] = 1
    # The last run ending that was read. A new sensor starts at the beginning, so that it misses none.
    storage_id: int = -1
    outbox: Outbox = Outbox()


def build_alert_sensor() -> dg.SensorDefinition:
    @dg.sensor(
        default_status=dg.DefaultSensorStatus.RUNNING,
        minimum_interval_seconds=15,
        description="Reports each blocked or crashed run, in any code location, to the alert addresses and to "
        f"{dagster_home() / LOG_NAME}. A failed tick means that an alert is still waiting for a receiver.",
    )
    def alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        settings, cursor = AlertSettings.load(), _Cursor.model_validate_json(context.cursor or "{}")
        before = cursor.model_dump_json()
        _post_finished_runs(context.instance, cursor, settings.ui_url)
        count, receivers = len(cursor.outbox.waiting), settings.receivers(dagster_home())
        behind = ", ".join(receiver.name for receiver in cursor.outbox.deliver(receivers))
        trouble = f"Alerts not yet delivered to {behind}: {len(cursor.outbox.waiting)}. The next tick tries again."
        # Dagster drops a failed tick's cursor, so a tick may fail only if it has nothing to save.
        if behind and cursor.model_dump_json() == before:
            raise DriftgateError(trouble)
        context.update_cursor(cursor.model_dump_json())
        names = ", ".join(receiver.name for receiver in receivers)
        return dg.SkipReason(trouble if behind else f"New alerts: {count}. Alerts go to {names}.")

    return alerts


def _post_finished_runs(instance: dg.DagsterInstance, cursor: _Cursor, ui_url: str) -> None:
    # Both lists stop at one point, or a run that ends between the two queries could be stepped over.
    newest = [record.storage_id for kind in _ENDINGS for record in instance.fetch_run_status_changes(kind, 1).records]
    span = {"after_storage_id": cursor.storage_id, "before_storage_id": max(newest, default=0) + 1}
    endings = [
        record
        for kind in _ENDINGS
        for record in instance.fetch_run_status_changes(
            dg.RunStatusChangeRecordsFilter(kind, **span),  # type: ignore[arg-type]
            _RUNS_PER_TICK,
            ascending=True,
        ).records
    ]
    for ending in sorted(endings, key=lambda record: record.storage_id)[:_RUNS_PER_TICK]:
        if run := instance.get_run_by_id(ending.run_id):
            # A re-execution inherits the schedule's tag, but a person asked for it.
            is_scheduled = "dagster/schedule_name" in run.tags and not run.parent_run_id
            for news in news_of(instance, run, ui_url):
                cursor.outbox.post(news, unless_repeated=is_scheduled)
        cursor.storage_id = ending.storage_id
