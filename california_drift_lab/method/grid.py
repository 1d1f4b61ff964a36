"""The grid of scenario by batch, and what is recorded in each cell."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from california_drift_lab.method.harm import Harm, UsualErrors, measure_harm
from california_drift_lab.method.monitors import InputReading, LabelReading, watch_inputs, watch_labels
from california_drift_lab.method.scenarios import BATCH_COUNT, SCENARIOS
from california_drift_lab.method.traffic import World

GRID = {f"{scenario}|{batch:02d}": (scenario, batch) for scenario in SCENARIOS for batch in range(BATCH_COUNT)}


@dataclass(frozen=True)
class Outcome:
    scenario: str
    batch: int
    inputs: InputReading
    labels: LabelReading
    harm: Harm

    @property
    def rang(self) -> dict[str, bool]:
        return self.inputs.rang | self.labels.rang


@dataclass(frozen=True)
class BatchResult:
    # The saved log of inputs and predictions.
    rows: pd.DataFrame
    outcome: Outcome


def run_cells(keys: Iterable[str], world: World, usual_errors: UsualErrors) -> dict[str, BatchResult]:
    """A cell's values don't depend on which other cells are run with it."""
    wanted, results = set(keys), {}
    for scenario, definition in SCENARIOS.items():
        cells = {key: batch for key, (name, batch) in GRID.items() if name == scenario and key in wanted}
        if not cells:
            continue
        numbers, usual = list(cells.values()), usual_errors.by_model[definition.model]
        traffic, prices = world.traffic(scenario).only(numbers), world.prices(scenario)[numbers]
        inputs = watch_inputs(traffic)
        labels = watch_labels(traffic.predictions, prices, usual.error_usd)
        harm = measure_harm(traffic.predictions, prices, usual)
        for at, (key, batch) in enumerate(cells.items()):
            results[key] = BatchResult(traffic.log(at), Outcome(scenario, batch, inputs[at], labels[at], harm[at]))
    return results
