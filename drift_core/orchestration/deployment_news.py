"""What has gone wrong outside any run: a sensor whose ticks fail, or a code location that does not load."""

import time
from collections.abc import Iterator

import dagster as dg
from dagster._core.scheduler.instigation import TickStatus

from drift_core.alerts.outbox import News
from drift_core.orchestration.locations import load_errors
from drift_core.orchestration.run_news import crash, root_cause

# One failed tick may be a file caught while it was being saved.
_FAILURES_IN_A_ROW = 2
# The last ticks of a sensor that is gone stay in the history.
_RECENT_SECONDS = 600


def news_of_ticks(instance: dg.DagsterInstance, ui_url: str, but_for: str) -> Iterator[News]:
    ended = [TickStatus.SUCCESS, TickStatus.SKIPPED, TickStatus.FAILURE]
    for state in instance.all_instigator_state() if instance.schedule_storage else []:
        ticks = instance.get_ticks(
            state.instigator_origin_id, state.selector_id, limit=_FAILURES_IN_A_ROW, statuses=ended
        )
        if state.name == but_for or not ticks or ticks[0].timestamp < time.time() - _RECENT_SECONDS:
            continue
        subject = f"ticks of {state.name}"
        if ticks[0].status != TickStatus.FAILURE:
            yield News(subject)
        elif len(ticks) == _FAILURES_IN_A_ROW and all(tick.error for tick in ticks):
            kind, message = root_cause(ticks[0].error)
            # A location that is being reloaded is unreachable for a moment. One that stays so is news of its own.
            if kind != "DagsterUserCodeUnreachableError":
                opening = "It fails at every tick, so what it watches is not kept current."
                yield crash(subject, state.name, opening, message, f"Ticks: {ui_url}/automation")


def news_of_locations(ui_url: str) -> Iterator[News]:
    for name, error in load_errors().items():
        subject, link = f"code location {name}", f"Locations: {ui_url}/deployment/locations"
        opening = "It does not load, so nothing of it can run. It is tried again every minute."
        yield crash(subject, subject, opening, error, link) if error else News(subject)
