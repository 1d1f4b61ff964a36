"""The second experiment: other ways to hurt the state model, each applied to its ordinary batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from california_drift_lab.method.grid import MonitorPanel, Outcome
from california_drift_lab.method.housing import INPUTS
from california_drift_lab.method.models import fit_model
from california_drift_lab.method.monitors import MONITORS
from california_drift_lab.method.scenarios import BATCH_COUNT, in_south
from california_drift_lab.method.scoreboard import ScenarioScore
from california_drift_lab.method.traffic import PREDICTION, Experiment
from drift_core.statistics.values import Floats

MEANINGS = {
    "cheaper": "Prices fall by a fifth",
    "regional_rise": "Prices rise by a fifth in the south only",
    "new_units": "The feed sends income in dollars, not in tens of thousands",
    "zero_filled": "Income is blank in three districts of ten, and filled with zero",
    "creeping_rise": "Prices rise evenly over the batches, by a fifth in all",
}
PRICE_FACTORS = (0.9, 0.95, 1.05, 1.1, 1.15)
ERROR_FACTORS = (1.25, 1.5, 2)
IN_A_ROW = 3


@dataclass(frozen=True)
class Delay:
    """Numbers of batches, counted from 1; None for never. A first alarm may be a false one, so a run is given too."""

    first: int | None
    first_run: int | None

    @classmethod
    def of(cls, flags: Sequence[bool]) -> Self:
        def until(length: int) -> int | None:
            return next((end for end in range(length, len(flags) + 1) if all(flags[end - length : end])), None)

        return cls(until(1), until(IN_A_ROW))


@dataclass(frozen=True)
class StressResults:
    scenarios: dict[str, ScenarioScore]
    # For the harm itself, under "hurt", and for each monitor.
    creeping_rise_delays: dict[str, Delay]
    # Harms of growing size.
    power: dict[str, ScenarioScore]


def graded_harms(predictions: Floats, prices: Floats) -> dict[str, Floats]:
    """The true prices under each harm."""
    return {f"prices x{factor:g}": prices * factor for factor in PRICE_FACTORS} | {
        f"errors x{factor:g}": predictions + (prices - predictions) * factor for factor in ERROR_FACTORS
    }


def stressed_outcomes(experiment: Experiment, panel: MonitorPanel, seed: int) -> dict[str, list[Outcome]]:
    """For each of `MEANINGS`, and each graded harm."""
    traffic, prices = experiment.traffic("same"), experiment.prices("same")
    pool, training = traffic.pool, experiment.split.training
    model = fit_model(training)

    def with_prices(changed: Floats) -> list[Outcome]:
        return panel.outcomes("state", traffic, changed)

    def with_income(income: pd.Series) -> list[Outcome]:
        sent = pool.assign(MedInc=income)
        sent[PREDICTION] = model.predict(sent[INPUTS].to_numpy())
        return panel.outcomes("state", replace(traffic, pool=sent), prices)

    return {
        "cheaper": with_prices(prices * 0.8),
        "regional_rise": with_prices(prices * np.where(in_south(pool).to_numpy()[traffic.batches], 1.2, 1)),
        "new_units": with_income(pool["MedInc"] * 10_000),
        "zero_filled": with_income(pool["MedInc"].mask(np.random.default_rng(seed).random(len(pool)) < 0.3, 0)),
        "creeping_rise": with_prices(prices * np.linspace(1, 1.2, BATCH_COUNT + 1)[1:, None]),
        **{name: with_prices(changed) for name, changed in graded_harms(traffic.predictions, prices).items()},
    }


def run_stress(experiment: Experiment, panel: MonitorPanel, seed: int) -> StressResults:
    outcomes = stressed_outcomes(experiment, panel, seed)
    creep = outcomes["creeping_rise"]
    return StressResults(
        scenarios={name: ScenarioScore.of(outcomes[name]) for name in MEANINGS},
        creeping_rise_delays={"hurt": Delay.of([each.harm.is_hurt for each in creep])}
        | {name: Delay.of([each.rang[name] for each in creep]) for name in MONITORS},
        power={name: ScenarioScore.of(each) for name, each in outcomes.items() if name not in MEANINGS},
    )
