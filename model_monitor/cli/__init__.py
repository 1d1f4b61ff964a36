"""The subcommands that `drift-lab` mounts."""

from model_monitor.cli.check import check

COMMANDS = (check,)
