"""What an operator sees of the lab's assets in the UI."""

from collections.abc import Mapping
from typing import Any

import dagster as dg
import pandas as pd

from california_drift_lab.lab import Lab
from california_drift_lab.method.calibration import Calibration
from california_drift_lab.method.grid import Outcome
from california_drift_lab.method.monitors import MONITORS
from california_drift_lab.method.scoreboard import ScenarioScore
from california_drift_lab.outputs.report import PAGE
from drift_core.display import markdown


def of_table(rows: pd.DataFrame) -> dict[str, Any]:
    return {"dagster/row_count": len(rows), "preview": dg.MetadataValue.md(markdown.preview(rows))}


def of_outcome(outcome: Outcome) -> dict[str, Any]:
    return {
        "is_hurt": outcome.harm.is_hurt,
        "error_usd": round(outcome.harm.error_usd),
        "alarms": ", ".join(name for name, rang in outcome.rang.items() if rang) or "none",
        "harm_check_labels": outcome.harm_check.labels_used,
        **{f"{name}_columns": ", ".join(columns) or "none" for name, columns in outcome.inputs.named.items()},
    }


def of_calibration(calibration: Calibration) -> dict[str, Any]:
    return {f"{model}_psi_line": line for model, line in calibration.psi_lines.items()} | {
        f"{model}_harm_check_line": check.hurt_line for model, check in calibration.harm_checks.items()
    }


def of_scores(scores: Mapping[str, ScenarioScore]) -> dict[str, Any]:
    rows = [(name, score.hurt, *score.rang.values()) for name, score in scores.items()]
    return {"alarms_by_scenario": dg.MetadataValue.md(markdown.table(["Scenario", "Hurt", *MONITORS], rows))}


def of_report(lab: Lab, pictures: Mapping[str, bytes]) -> dict[str, Any]:
    shown = {name: dg.MetadataValue.md(markdown.image(png, name.replace("_", " "))) for name, png in pictures.items()}
    return {"data": lab.title, "page": dg.MetadataValue.path(str(lab.store.folder.root / PAGE)), **shown}
