"""The files and gauges that a check and a monitor publish."""
