"""The `drift-lab` command."""

from california_drift_lab.cli.run import run
from drift_core.terminal import new_app

app = new_app("Measure whether drift alarms track real harm to a model.")
app.command()(run)
app.callback()(lambda: None)
