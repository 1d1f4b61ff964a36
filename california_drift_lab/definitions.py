"""The code location that workspace.yaml loads."""

from california_drift_lab.defs import build_definitions
from california_drift_lab.lab import Lab
from california_drift_lab.settings import LabSettings
from drift_core.orchestration.executor import served_executor

defs = build_definitions(lambda: Lab(LabSettings.load_served()), served_executor())
