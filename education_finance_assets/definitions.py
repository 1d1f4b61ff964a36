"""The code location that workspace.yaml loads: the pipeline, and what runs it unattended."""

import dagster as dg

from drift_core.orchestration.alert_sensor import build_alert_sensor
from drift_core.orchestration.executor import served_executor
from drift_core.orchestration.sources import source_sensor
from education_finance_assets.defs import JOB_NAME, build_definitions
from education_finance_assets.defs.resources import StudyResource
from education_finance_assets.defs.schedule import build_schedule
from education_finance_assets.defs.sources import read_sources
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study


def _open_study() -> Study:
    return Study.open(EducationSettings.load_served())


def _build() -> dg.Definitions:
    settings = EducationSettings.load_served()
    years = settings.release_years()
    schedule = build_schedule(JOB_NAME, years, _open_study, settings.schedule)
    watcher = source_sensor("education_inputs", lambda: read_sources(_open_study()))
    automation = dg.Definitions(schedules=[schedule], sensors=[watcher, build_alert_sensor()])
    return dg.Definitions.merge(build_definitions(years, StudyResource.of(settings), served_executor()), automation)


defs = _build()
