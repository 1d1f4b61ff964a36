"""The model: what is usual in each peer group, and how far a declaration lies from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drift_core.statistics.robust import Scale, robust_z
from drift_core.statistics.values import Floats
from drift_core.storage.encoding import fingerprint
from education_finance_assets.method.model.features import FEATURE, Features

MIN_GROUP_ROWS = 30
SIGNAL_Z = 3.5


@dataclass(frozen=True)
class PeerModel:
    training_years: tuple[int, ...]
    training_rows: int
    # None where the training years have no spread, and so nothing can be scored.
    national: Scale | None
    # A group that is not here uses the national figures.
    groups: dict[str, Scale]

    @property
    def model_id(self) -> str:
        return fingerprint(self)

    def usual(self, rows: pd.DataFrame) -> tuple[Floats, Floats]:
        """The median and the MAD that each row is held against."""
        groups = rows["peer_group"].cat
        scales = [self.groups.get(name, self.national) for name in groups.categories]
        figures = np.array([(scale.median, scale.mad) if scale else (np.nan, np.nan) for scale in scales])
        median, mad = figures.reshape(-1, 2)[groups.codes.to_numpy()].T
        return median, mad

    def score(self, rows: pd.DataFrame) -> Floats:
        """Each row's robust z; NaN for an excluded row."""
        return robust_z(rows[FEATURE], *self.usual(rows))


def is_signal(z: Floats) -> NDArray[np.bool_]:
    return np.abs(z) >= SIGNAL_Z


def fit_peer_model(training: Sequence[Features]) -> PeerModel:
    rows = pd.concat([year.rows[["peer_group", FEATURE]] for year in training]).dropna()
    scales = {str(name): Scale.fit(values) for name, values in rows.groupby("peer_group")[FEATURE]}
    return PeerModel(
        training_years=tuple(year.year for year in training),
        training_rows=len(rows),
        national=Scale.fit(rows[FEATURE]),
        groups={name: scale for name, scale in sorted(scales.items()) if scale and scale.rows >= MIN_GROUP_ROWS},
    )
