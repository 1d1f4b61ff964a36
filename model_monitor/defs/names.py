"""A monitor's assets, each under the monitor's name, and how a step finds its monitor."""

from drift_core.errors import DriftgateError
from model_monitor.settings import Monitors
from model_monitor.watch import Watch

LOG, REFERENCE, HISTORY = "log", "reference", "history"
INPUT_DRIFT, ROWS_TO_LABEL, HARM = BY_PERIOD = "input_drift", "rows_to_label", "harm"


def open_watch(name: str) -> Watch:
    """On the settings as they are now."""
    if name not in (monitors := Monitors.load().by_name):
        raise DriftgateError(f"The settings have no monitor {name} any more. Reload the code location.")
    return Watch(name, monitors[name])
