"""The code location that workspace.yaml loads."""

import dagster as dg

from california_drift_lab.defs import build_definitions
from california_drift_lab.defs.inputs import LabResource, look_at_inputs
from california_drift_lab.settings import LabSettings
from drift_core.orchestration.executor import served_executor
from drift_core.orchestration.sources import input_sensor

defs = dg.Definitions.merge(
    build_definitions(LabResource.of(LabSettings.load_served()), served_executor()),
    dg.Definitions(sensors=[input_sensor("lab_inputs", look_at_inputs)]),
)
