"""The subcommands that `drift-lab` mounts."""

from model_monitor.cli.check import check
from model_monitor.cli.monitor import monitor

COMMANDS = (check, monitor)
