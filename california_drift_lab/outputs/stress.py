"""The second experiment's files: stress.json and stress.html."""

from dataclasses import asdict

from california_drift_lab.lab import Lab
from california_drift_lab.method import stress
from california_drift_lab.method.harm import UsualErrors
from california_drift_lab.method.monitors import MONITORS
from california_drift_lab.method.stress import StressResults
from california_drift_lab.outputs.files import stress_files
from drift_core.display.pages import render
from model_monitor.method.verdicts import HURT_RATIO


def publish_stress(lab: Lab, results: StressResults, usual: UsualErrors) -> None:
    harmful = {name: score for name, score in results.scenarios.items() if score.hurt > score.batches / 2}
    missed = {
        monitor: [name for name, score in harmful.items() if score.rang[monitor] < score.batches / 2]
        for monitor in ("psi", "harm_check")
    }
    page = render(
        "california_drift_lab.outputs",
        "stress.html",
        lineage=lab.lineage,
        results=results,
        harmful=harmful,
        missed=missed,
        hurt_ratio=HURT_RATIO,
        kinds=stress.MEANINGS,
        in_a_row=stress.IN_A_ROW,
        meanings=MONITORS,
        usual_usd=usual.by_model["state"].error_usd,
    )
    stress_files(lab).publish(asdict(results), page)
