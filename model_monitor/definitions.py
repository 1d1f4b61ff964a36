"""The code location that workspace.yaml loads. With no monitor in the settings it is empty, and loads no more."""

import dagster as dg

from model_monitor.settings import Monitors


def _definitions() -> dg.Definitions:
    if not (monitors := Monitors.load().by_name):
        return dg.Definitions()
    from drift_core.orchestration.executor import served_executor
    from model_monitor.defs import build_definitions

    return build_definitions(monitors, served_executor())


defs = _definitions()
