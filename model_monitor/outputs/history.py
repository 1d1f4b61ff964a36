"""A monitor's files: monitor.json, monitor.html, and to_label.csv for whoever labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import BaseModel

from drift_core.display.pages import render
from drift_core.storage.encoding import fingerprint, to_json
from drift_core.storage.folder import Folder
from drift_core.storage.publication import Publication
from drift_core.tables.spreadsheet import to_spreadsheet
from model_monitor.method.harm_check import HURT_RATIO
from model_monitor.method.periods import PeriodReading
from model_monitor.method.reading import INPUTS_PROVE_NOTHING, as_ratio
from model_monitor.method.standing_alarm import CEILING, LINE, Alarm, AlarmState, follow
from model_monitor.outputs.chart import Chart
from model_monitor.watch import CODE, Watch

FORMAT_VERSION = 1
DOCUMENT, PAGE, TO_LABEL = "monitor.json", "monitor.html", "to_label.csv"


class HistoryBasis(BaseModel):
    code_commit: str
    data_version: str
    is_sample: bool


def history_files(folder: Folder) -> Publication[HistoryBasis]:
    return Publication(folder, "monitor", [PAGE, DOCUMENT], HistoryBasis)


def label_files(folder: Folder) -> Publication[HistoryBasis]:
    return Publication(folder, "to_label", [TO_LABEL], HistoryBasis)


@dataclass(frozen=True)
class History:
    watch: Watch

    @cached_property
    def readings(self) -> list[PeriodReading]:
        return self.watch.readings()

    @cached_property
    def states(self) -> list[AlarmState]:
        return list(follow((each.period, each.evidence) for each in self.readings))

    @property
    def alarm(self) -> Alarm | None:
        return self.states[-1].alarm if self.states else None

    @property
    def is_complete(self) -> bool:
        return all(each.status != "not_run" for each in self.readings)

    @property
    def labels_wanted(self) -> int:
        return sum(len(each.label_next) for each in self.readings)

    @property
    def broken_feed(self) -> str | None:
        """In the latest period, or where the log ends."""
        last = self.readings[-1] if self.readings else None
        return f"{last.period}: {last.broken_feed}" if last and last.broken_feed else self.watch.log.lines_lost_of_late

    @cached_property
    def version(self) -> str:
        watch = self.watch
        periods = [(watch.version_of(each.period), each.status) for each in self.readings]
        return fingerprint(watch.reference_version, periods, list(watch.notes()), self.broken_feed)

    @property
    def summary(self) -> str:
        """No alarm is not a pass, so it says how far the labels reach."""
        measured = [each for each in self.readings if each.error_ratio is not None]
        unfinished = "" if self.is_complete else " Some periods have yet to be run, so this may change."
        if alarm := self.alarm:
            return f"ALARM: evidence of harm has built up since {alarm.since}. {_extent(alarm, measured)}{unfinished}"
        if not measured:
            why = "no period has labels that count" if self.readings else "no period after the reference has ended"
            return f"NO ANSWER YET: {why}.{unfinished}"
        hurt, last = [each for each in measured if each.status == "hurt"], measured[-1].period
        earlier = f" Earlier periods that were hurt: {len(hurt):,}, the last on {hurt[-1].period}." if hurt else ""
        return f"No alarm stands. The last period with labels that count is {last}.{earlier}{unfinished}"

    def require_room(self) -> None:
        for files in (history_files, label_files):
            files(self.watch.folder).require_room()

    def publish_rows_to_label(self) -> None:
        """The latest period first. A copy with its last column filled in can be given as labels."""
        settings = self.watch.settings
        rows = [(str(each.period), name, None) for each in reversed(self.readings) for name in each.label_next]
        period = "period" if "period" not in (settings.id.lower(), settings.target.lower()) else "first day"
        sheet = to_spreadsheet(pd.DataFrame(rows, columns=[period, settings.id, settings.target]))
        label_files(self.watch.folder).replace({TO_LABEL: sheet}, self._basis)

    def publish(self) -> None:
        watch, monitor = self.watch, self.watch.monitor
        reference = {
            "from": watch.settings.reference_from,
            "until": watch.settings.reference_until,
            "rows": monitor.harm_check.reference_rows,
            "usual_error": monitor.harm_check.usual_loss,
        }
        document = {
            "format_version": FORMAT_VERSION,
            "summary": self.summary,
            "standing_alarm": self.alarm,
            "broken_feed": self.broken_feed,
            "labels_wanted": self.labels_wanted,
            "task": monitor.task.kind,
            "loss": monitor.task.loss,
            "every": watch.settings.every,
            "time_zone": watch.settings.time_zone,
            "reference": reference,
            "notes": list(watch.notes()),
            "periods": [
                vars(each) | {"alarm_level": state.level}
                for each, state in zip(self.readings, self.states, strict=True)
            ],
            "lineage": self._basis,
        }
        page = render(
            "model_monitor.outputs",
            "monitor.html",
            history=self,
            document=document,
            task=monitor.task,
            chart=Chart(self.readings),
            caveat=INPUTS_PROVE_NOTHING,
            as_ratio=as_ratio,
            hurt_ratio=HURT_RATIO,
            line=LINE,
            ceiling=CEILING,
        )
        history_files(watch.folder).replace({DOCUMENT: to_json(document), PAGE: page}, self._basis)

    @property
    def _basis(self) -> HistoryBasis:
        return HistoryBasis(code_commit=CODE.commit, data_version=self.version, is_sample=self.watch.settings.is_sample)


def _extent(alarm: Alarm, measured: Sequence[PeriodReading]) -> str:
    since = [each for each in measured if each.period >= alarm.since]
    mean, last = np.average([each.error_ratio or 0 for each in since], weights=[each.rows for each in since]), since[-1]
    return (
        f"The error ratio since then is {as_ratio(float(mean))}. In the last period with labels, {last.period}, it was "
        f"{as_ratio(last.error_ratio or 0)} (labels: {last.labels_used:,})."
    )
