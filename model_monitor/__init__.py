"""Is a team's own model hurt? Input drift and `harm_check`, from tables alone. Start at `Monitor`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from model_monitor.monitor import Columns, Monitor, Reading

__all__ = ["Columns", "Monitor", "Reading"]


def __getattr__(name: str) -> object:
    """Loaded on first use, so that a command's help needs none of pandas' start-up time."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("model_monitor.monitor"), name)
