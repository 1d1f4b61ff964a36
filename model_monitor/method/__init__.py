"""The methods of docs/check.md and docs/monitor.md. What a command's help names is here, to load quickly."""

from enum import StrEnum

FALSE_ALARM_RATE = 0.01

REGRESSION_LOSSES = ("absolute_error", "squared_error", "percentage_error")
CLASSIFIER_LOSSES = ("ranking_error", "balanced_error_rate", "brier", "log_loss", "error_rate")


class Every(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"
