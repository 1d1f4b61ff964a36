"""The code location of the alerts. It reads no data, so that it outlives any other location."""

import dagster as dg

from drift_core.orchestration.alert_sensor import build_alert_sensor
from drift_core.orchestration.locations import reload_broken_locations

defs = dg.Definitions(sensors=[build_alert_sensor(), reload_broken_locations])
