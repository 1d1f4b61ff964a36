"""The second experiment's files: stress.json and stress.html."""

from dataclasses import asdict

from california_drift_lab.lab import Lab
from california_drift_lab.method import stress
from california_drift_lab.method.harm import UsualErrors
from california_drift_lab.method.monitors import MONITORS
from california_drift_lab.method.stress import StressResults
from california_drift_lab.outputs.files import stress_files
from drift_core.display.pages import render


def publish_stress(lab: Lab, results: StressResults, usual: UsualErrors) -> None:
    page = render(
        "california_drift_lab.outputs",
        "stress.html",
        lineage=lab.lineage,
        results=results,
        kinds=stress.MEANINGS,
        in_a_row=stress.IN_A_ROW,
        meanings=MONITORS,
        usual_usd=usual.by_model["state"].error_usd,
    )
    stress_files(lab).publish(asdict(results), page)
