"""`drift-lab check` as the result of an asset check, for a team's own Dagster graph."""

from collections.abc import Mapping
from typing import Any

import dagster as dg
import pandas as pd

from drift_core.display import markdown
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.monitor import Columns, Monitor, Reading

__all__ = ["Columns", "check_result", "harm_check_result"]


def check_result(reading: Reading) -> dg.AssetCheckResult:
    """Passes only on `fine`. `hurt` is an error, which a blocking check stops at; the other two are warnings."""
    drifts = [
        (each.column, each.status, "; ".join(each.reasons), each.psi)
        for each in (reading.prediction_drift, *reading.input_drift)
    ]
    metadata: dict[str, Any] = {
        "status": reading.status,
        "model": reading.task.description,
        "next_step": reading.next_step,
        "labels_used": reading.labels_used,
        "label_next": dg.MetadataValue.json([str(each) for each in reading.label_next]),
        "drift": dg.MetadataValue.md(markdown.table(["Column", "Result", "Why", "PSI"], drifts)),
    }
    if reading.error_ratio_interval:
        low, high = reading.error_ratio_interval
        metadata |= {"error_ratio": reading.error_ratio, "error_ratio_low": low, "error_ratio_high": high}
    figures = {"level_ratio": reading.level_ratio, "auc": reading.auc, "positive_rate": reading.positive_rate}
    metadata |= {name: float(value) for name, value in figures.items() if value is not None}
    if reading.notes:
        metadata["notes"] = " ".join(reading.notes)
    return dg.AssetCheckResult(
        passed=reading.status == "fine",
        severity=dg.AssetCheckSeverity.ERROR if reading.status == "hurt" else dg.AssetCheckSeverity.WARN,
        description=reading.summary,
        metadata=metadata,
    )


def harm_check_result(
    reference: pd.DataFrame,
    batch: pd.DataFrame,
    labels: pd.DataFrame | None,
    columns: Columns,
    importance: Mapping[str, float] | None = None,
    false_alarm_rate: float = FALSE_ALARM_RATE,
) -> dg.AssetCheckResult:
    """Fit a `Monitor` and check one batch. For its other options, or to fit only once, use `check_result`."""
    monitor = Monitor.fit(reference, columns, importance=importance, false_alarm_rate=false_alarm_rate)
    return check_result(monitor.check(batch, labels))
