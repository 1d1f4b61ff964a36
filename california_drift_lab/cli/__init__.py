"""The `drift-lab` command."""

from california_drift_lab.cli.check import check
from california_drift_lab.cli.run import run, stress
from drift_core.terminal import new_app

app = new_app("Measure whether drift alarms track real harm to a model.")
for command in (run, stress, check):
    app.command()(command)
