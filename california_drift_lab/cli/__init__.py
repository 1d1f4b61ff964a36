"""The `drift-lab` command."""

from california_drift_lab.cli.run import run, stress
from drift_core.display.terminal import QuietCommand, new_app
from model_monitor.cli import COMMANDS

app = new_app("Measure whether drift alarms track real harm to a model.")
for command in (run, stress, *COMMANDS):
    app.command(cls=QuietCommand)(command)
