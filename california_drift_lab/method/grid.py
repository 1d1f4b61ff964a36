"""The grid of scenario by batch, and what is recorded in each cell."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from california_drift_lab.method import monitors
from california_drift_lab.method.calibration import Calibration
from california_drift_lab.method.harm import Harm, UsualErrors, measure_harm
from california_drift_lab.method.models import Importance
from california_drift_lab.method.monitors import HarmAnswer, InputReading, LabelReading
from california_drift_lab.method.scenarios import BATCH_COUNT, SCENARIOS
from california_drift_lab.method.traffic import Experiment, Traffic
from drift_core.statistics.values import Floats

GRID = {f"{scenario}-{batch:02d}": (scenario, batch) for scenario in SCENARIOS for batch in range(BATCH_COUNT)}


@dataclass(frozen=True)
class Outcome:
    inputs: InputReading
    labels: LabelReading
    harm_check: HarmAnswer
    harm: Harm

    @property
    def rang(self) -> dict[str, bool]:
        return self.inputs.rang | self.labels.rang | {"harm_check": self.harm_check.status == "hurt"}

    def labels_spent(self, monitor: str) -> int:
        if monitor == "harm_check":
            return self.harm_check.labels_used
        return monitors.LABEL_RULES[monitor][0] if monitor in monitors.LABEL_RULES else 0


@dataclass(frozen=True)
class BatchResult:
    # The saved log of inputs and predictions.
    rows: pd.DataFrame
    outcome: Outcome


@dataclass(frozen=True)
class MonitorPanel:
    """All that is settled before the first batch arrives."""

    usual: UsualErrors
    importance: Importance
    calibration: Calibration

    def outcomes(self, model: str, traffic: Traffic, prices: Floats) -> list[Outcome]:
        usual, calibration = self.usual.by_model[model], self.calibration
        readings = (
            monitors.watch_inputs(traffic, calibration.psi_lines[model], self.importance.weights(model)),
            monitors.watch_labels(traffic.predictions, prices, usual.error_usd),
            monitors.watch_harm(calibration.harm_checks[model], traffic.predictions, prices),
            measure_harm(traffic.predictions, prices, usual),
        )
        return list(map(Outcome, *readings))


def run_cells(keys: Iterable[str], experiment: Experiment, panel: MonitorPanel) -> dict[str, BatchResult]:
    """A cell's values don't depend on which other cells are run with it."""
    wanted = set(keys)
    results: dict[str, BatchResult] = {}
    for scenario, definition in SCENARIOS.items():
        cells = {key: batch for key, (name, batch) in GRID.items() if name == scenario and key in wanted}
        if not cells:
            continue
        numbers = list(cells.values())
        traffic = experiment.traffic(scenario).only(numbers)
        outcomes = panel.outcomes(definition.model, traffic, experiment.prices(scenario)[numbers])
        results |= {key: BatchResult(traffic.log(at), outcomes[at]) for at, key in enumerate(cells)}
    return results
