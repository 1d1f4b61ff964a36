"""Alerts that some receiver has yet to take, and what was last said of each subject."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from pydantic import BaseModel

from drift_core.alerts.receivers import Alert, Receiver

# With one last attempt on top, this stays within the minute that Dagster gives a sensor.
_SECONDS_PER_RECEIVER = 20


@dataclass(frozen=True)
class News:
    """The state of a subject, such as a year's gates. Equal states are the same news; no alert means all is well."""

    subject: str
    state: str = ""
    alert: Alert | None = None


class Waiting(BaseModel):
    alert: Alert
    taken_by: list[str] = []


class Outbox(BaseModel):
    waiting: list[Waiting] = []
    last_state: dict[str, str] = {}

    def post(self, news: News, *, unless_repeated: bool) -> None:
        previous = self.last_state.pop(news.subject, None)
        if news.alert:
            self.last_state[news.subject] = news.state
            if not (unless_repeated and previous == news.state):
                self.waiting.append(Waiting(alert=news.alert))

    def deliver(self, receivers: Sequence[Receiver]) -> list[Receiver]:
        """Offer each alert to each receiver that lacks it, and return the receivers that still lack one."""
        with ThreadPoolExecutor(len(receivers)) as threads:  # A receiver that hangs must not hold up the others.
            list(threads.map(self._deliver_to, receivers))
        self.waiting = [each for each in self.waiting if any(to.key not in each.taken_by for to in receivers)]
        return [to for to in receivers if any(to.key not in each.taken_by for each in self.waiting)]

    def _deliver_to(self, receiver: Receiver) -> None:
        deadline = time.monotonic() + _SECONDS_PER_RECEIVER
        for each in self.waiting:
            if receiver.key not in each.taken_by and time.monotonic() < deadline and receiver.send(each.alert):
                each.taken_by.append(receiver.key)
