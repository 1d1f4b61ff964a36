"""Takes over a monitor's folder that version 0.2.0 wrote, which had one file for all readings. Its files are left."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from math import log
from typing import Literal

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, ValidationError

from drift_core.errors import DriftgateError
from drift_core.storage import artifacts
from drift_core.storage.folder import STORE, Folder
from drift_core.tables import column_key
from model_monitor.ingest.survey import Tally
from model_monitor.method.calendar import Calendar
from model_monitor.method.periods import PeriodReading
from model_monitor.records.reference import ReferenceMaker
from model_monitor.records.store import RECORDS, PeriodFacts, PeriodRecord, Records, Trace
from model_monitor.settings import MonitorSettings

# It did not record where its rows lay, so any that the log lacks now are taken to have expired.
_UNKNOWN_TRACE = Trace(
    version="0.2.0",
    origins={"an unknown file": Tally(rows=2**62, earliest=0, latest=0, digest=0, moment=0)},
    tally=None,
)


class _Readings(BaseModel):
    format_version: Literal[1]
    by_period: dict[date, tuple[str, PeriodReading]]


@dataclass(frozen=True)
class _Reference:
    rows: pd.DataFrame
    titles: dict[str, str]


def take_over_earlier_folder(folder: Folder, settings: MonitorSettings, code_version: str) -> bool:
    """Returns whether it did. The reference is written last, so a run that is killed here starts again."""
    if any("/reference-" in name for name in folder.files_under(RECORDS)):
        return False
    content = folder.read(f"{STORE}/fitted/reference.parquet")
    if content is None or not artifacts.is_intact(content):
        return False
    reference, readings = artifacts.decode(content).build(_Reference), _readings(folder)
    assert isinstance(reference, _Reference)
    if (found := _its_settings(folder, reference, readings, settings)) is None:
        return False
    # It may be of the model before, and is then recorded under its own dates.
    settings, records = found, Records(folder, found, code_version)

    rows = pa.Table.from_pandas(reference.rows.rename(columns=reference.titles), preserve_index=False)
    # It dropped the column of times, which the settings name.
    rows = rows.append_column(settings.time, pa.nulls(len(rows), pa.string()))
    try:
        record, _ = ReferenceMaker(settings, lambda: [rows], None, None, None).record(_UNKNOWN_TRACE, [])
    except DriftgateError:  # These settings don't fit it, and the log's own reference will say why.
        return False
    no_rows = record.rows.schema.empty_table()
    periods = [
        PeriodRecord(
            PeriodFacts(
                replace(_UNKNOWN_TRACE, labels_apart=each.labels_used), settings.reference_until, _with_variance(each)
            ),
            no_rows,
        )
        for each in readings
        if each.status != "empty"
    ]
    records.save([[*map(records.encoded, periods), records.encoded(record)]])
    return True


def _readings(folder: Folder) -> list[PeriodReading]:
    with suppress(ValidationError):
        stored = _Readings.model_validate_json(folder.read(f"{STORE}/readings.json") or b"")
        return [reading for _, (_, reading) in sorted(stored.by_period.items())]
    return []


def _with_variance(reading: PeriodReading) -> PeriodReading:
    """The alarm needs one. The top of the interval gives it, roughly."""
    if not reading.error_ratio or not reading.error_ratio_interval:
        return reading
    return replace(reading, error_variance=(log(reading.error_ratio_interval[1] / reading.error_ratio) / 2) ** 2)


def _its_settings(
    folder: Folder, reference: _Reference, readings: list[PeriodReading], settings: MonitorSettings
) -> MonitorSettings | None:
    """None if it has other columns or periods. If monitor.json was removed, as on any error, the periods tell."""
    if not {*map(column_key, (settings.id, settings.prediction, settings.target))} <= reference.titles.keys():
        return None
    with suppress(ValueError, LookupError, TypeError):
        stated = json.loads(folder.read("monitor.json") or b"")
        dates = {
            f"reference_{end}": (day := stated["reference"][end]) and date.fromisoformat(day)
            for end in ("from", "until")
        }
        is_alike = (stated["every"], stated["time_zone"]) == (settings.every, settings.time_zone)
        return settings.model_copy(update=dates) if is_alike else None
    calendar, periods = Calendar(settings.every, settings.time_zone), [each.period for each in readings]
    is_alike = bool(periods) and periods == calendar.periods(calendar.period_of(settings.reference_until), periods[-1])
    return settings if is_alike else None
