"""The kinds of batch, and the one draw of them all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from california_drift_lab.method.housing import DISTRICT, Split
from drift_core.statistics.batches import Batches

BATCH_COUNT = 100
BATCH_SIZE = 500
NORTH_OF, SOUTH_OF = 36, 35


def everywhere(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(True, index=rows.index)


def in_north(rows: pd.DataFrame) -> pd.Series:
    return rows["Latitude"] > NORTH_OF


def in_south(rows: pd.DataFrame) -> pd.Series:
    return rows["Latitude"] < SOUTH_OF


def is_busy(rows: pd.DataFrame) -> pd.Series:
    return rows["Population"] > rows["Population"].quantile(0.7)


@dataclass(frozen=True)
class Scenario:
    meaning: str
    # Picks the pool out of the whole table.
    selects: Callable[[pd.DataFrame], pd.Series]
    model: str = "state"
    price_factor: float = 1.0


SCENARIOS = {
    "same": Scenario("Ordinary districts", everywhere),
    "busy": Scenario("Only the most populous districts", is_busy),
    "south": Scenario("Only southern districts", in_south),
    "unseen": Scenario("Southern districts, sent to a model that learned only the north", in_south, model="north"),
    "pricier": Scenario("Ordinary districts, after prices rose by a fifth", everywhere, price_factor=1.2),
}
# The order is part of the protocol: one random stream draws them all.
DRAWN = {**SCENARIOS, "north": Scenario("The north model's ordinary districts", in_north, model="north")}
ORDINARY_BY_MODEL = {"state": "same", "north": "north"}


@dataclass(frozen=True)
class Draws:
    # A column per kind of batch, holding positions among the held-out rows, batch after batch.
    rows: pd.DataFrame

    def of(self, scenario: str) -> Batches:
        return self.rows[scenario].to_numpy(dtype=np.intp).reshape(BATCH_COUNT, BATCH_SIZE)

    def trained_on(self, split: Split) -> list[int]:
        """The districts that are both in a batch and among the training rows. There must be none."""
        drawn = split.held_out[DISTRICT].to_numpy()[self.rows.to_numpy()]
        return [int(district) for district in np.intersect1d(drawn, split.training[DISTRICT])]


def draw_batches(split: Split, seed: int) -> Draws:
    random = np.random.default_rng(seed)
    columns = {}
    for name, scenario in DRAWN.items():
        pool = np.flatnonzero(scenario.selects(split.rows).to_numpy()[split.training_count :])
        columns[name] = np.concatenate([random.choice(pool, BATCH_SIZE, replace=False) for _ in range(BATCH_COUNT)])
    return Draws(pd.DataFrame(columns))
