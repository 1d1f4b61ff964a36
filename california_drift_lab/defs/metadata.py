"""What an operator sees of the lab's assets in the UI."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from california_drift_lab.lab import Lab
from california_drift_lab.method.calibration import Calibration
from california_drift_lab.method.grid import Outcome
from california_drift_lab.method.housing import DISTRICT, PRICE
from california_drift_lab.method.models import LEARNS_FROM
from california_drift_lab.method.monitors import MONITORS
from california_drift_lab.method.scenarios import DRAWN
from california_drift_lab.method.scoreboard import ScenarioScore
from california_drift_lab.method.traffic import PREDICTION
from california_drift_lab.outputs.files import PAGE
from drift_core.display import markdown
from drift_core.orchestration.metadata import column_schema, page_link

GROUP = "california_drift_lab"

_INPUT_COLUMNS = {
    "MedInc": ("float64", "The median income, in tens of thousands of dollars."),
    "HouseAge": ("float64", "The median age of the houses, in years."),
    "AveRooms": ("float64", "Rooms per household."),
    "AveBedrms": ("float64", "Bedrooms per household."),
    "Population": ("float64", "People in the district."),
    "AveOccup": ("float64", "People per household."),
    "Latitude": ("float64", "Degrees north."),
    "Longitude": ("float64", "Degrees east."),
}
_PRICE_COLUMN = {PRICE: ("float64", "The median house price, in dollars.")}
_DISTRICT_COLUMN = {DISTRICT: ("int64", "The row's position in the housing table.")}

HOUSING_COLUMNS = column_schema(_INPUT_COLUMNS | _PRICE_COLUMN)
SPLIT_COLUMNS = column_schema(_INPUT_COLUMNS | _PRICE_COLUMN | _DISTRICT_COLUMN)
PREDICTION_COLUMNS = column_schema(
    {name: ("float64", f"The {name} model's price, in dollars.") for name in LEARNS_FROM}
)
DRAW_COLUMNS = column_schema({name: ("int64", f"Held-out positions. {each.meaning}.") for name, each in DRAWN.items()})
LOG_COLUMNS = column_schema(
    _DISTRICT_COLUMN | _INPUT_COLUMNS | {PREDICTION: ("float64", "The model's price, in dollars.")}
)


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
        f"{model}_reference_error_usd": check.usual_loss for model, check in calibration.harm_checks.items()
    }


def of_scores(scores: Mapping[str, ScenarioScore]) -> dict[str, Any]:
    rows = [(name, score.hurt, *score.rang.values()) for name, score in scores.items()]
    return {"alarms_by_scenario": dg.MetadataValue.md(markdown.table(["Scenario", "Hurt", *MONITORS], rows))}


def of_report(lab: Lab, pictures: Mapping[str, bytes]) -> dict[str, Any]:
    shown = {name: dg.MetadataValue.md(markdown.image(png, name.replace("_", " "))) for name, png in pictures.items()}
    return {"data": lab.title, "page": page_link(lab.settings, PAGE), **shown}
