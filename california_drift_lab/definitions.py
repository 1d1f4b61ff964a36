"""The code location that workspace.yaml loads."""

import dagster as dg

from california_drift_lab.defs import build_definitions
from california_drift_lab.defs.inputs import LabResource, read_sources
from california_drift_lab.lab import Lab
from california_drift_lab.settings import LabSettings
from drift_core.orchestration.executor import served_executor
from drift_core.orchestration.sources import source_sensor

defs = dg.Definitions.merge(
    build_definitions(LabResource.of(LabSettings.load_served()), served_executor()),
    dg.Definitions(sensors=[source_sensor("lab_inputs", lambda: read_sources(Lab(LabSettings.load_served())))]),
)
