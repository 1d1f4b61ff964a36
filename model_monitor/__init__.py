"""Is a team's own model hurt? Input drift and `harm_check`, from tables alone."""

from model_monitor.method.inputs import Columns

__all__ = ["Columns"]
