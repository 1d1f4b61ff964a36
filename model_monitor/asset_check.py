"""`drift-lab check` as the result of an asset check, for a team's own Dagster graph."""

from collections.abc import Mapping

import dagster as dg
import pandas as pd

from drift_core.display import markdown
from drift_core.tables import frame_table
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.assessment import assess
from model_monitor.method.inputs import Columns, read_inputs

__all__ = ["Columns", "harm_check_result"]


def harm_check_result(
    reference: pd.DataFrame,
    batch: pd.DataFrame,
    labels: pd.DataFrame | None,
    columns: Columns,
    importance: Mapping[str, float] | None = None,
    false_alarm_rate: float = FALSE_ALARM_RATE,
) -> dg.AssetCheckResult:
    """Passes only when the labels say fine. While they are lacking it fails, and `label_next` lists the rows."""
    given = None if labels is None or labels.empty else frame_table("the labels", labels)
    inputs = read_inputs(frame_table("the reference", reference), frame_table("the batch", batch), given, columns)
    found = assess(inputs, importance, false_alarm_rate)
    drifts = [
        (each.column, each.status, each.psi, each.missingness_delta) for each in (found.predictions, *found.inputs)
    ]
    return dg.AssetCheckResult(
        passed=found.harm.status == "fine",
        description=found.summary,
        metadata={
            "status": found.harm.status,
            "labels_used": found.harm.labels_used,
            "label_next": dg.MetadataValue.json(list(found.label_next)),
            "drift": dg.MetadataValue.md(markdown.table(["Column", "Result", "PSI", "Rise in blanks"], drifts)),
            **({"notes": " ".join(found.notes)} if found.notes else {}),
        },
    )
