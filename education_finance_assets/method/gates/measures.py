"""What each gate measures, for a year against its reference year."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from drift_core.statistics.psi import psi
from drift_core.statistics.robust import Scale
from drift_core.statistics.values import MIN_VALUES
from education_finance_assets.method.declarations import CODE, VALUE
from education_finance_assets.method.model.features import FEATURE, Features
from education_finance_assets.method.model.peer_model import PeerModel, is_signal

SCHEMA_GATE = "schema"
GATES = {
    SCHEMA_GATE: "Required columns, values of the right type, one row per municipality and known states.",
    "missingness_delta": "The rise in the share of municipalities that have no usable value.",
    "psi": "How far the distribution's shape moved: the population stability index on the reference's deciles.",
    "median_log_shift": "The largest move of a macro-region's median, relative to the national one.",
    "spread_ratio": "How spread out the year is, as its MAD divided by the reference year's.",
    "signal_rate": "The share of the year's usable rows that would be signals.",
}
MEASURED_GATES = tuple(gate for gate in GATES if gate != SCHEMA_GATE)

# None stands for a measure that can't be computed.
Measures = dict[str, float | None]


def measure(year: Features, reference: Features, model: PeerModel) -> Measures:
    if year.problems:
        return dict.fromkeys(MEASURED_GATES)
    now, before = (side.rows[["region", "peer_group", FEATURE]].dropna() for side in (year, reference))
    return measure_values(now, before, model) | {"missingness_delta": _missingness_delta(year.rows, reference.rows)}


def measure_values(now: pd.DataFrame, before: pd.DataFrame, model: PeerModel) -> Measures:
    """The measures that look at usable rows alone."""
    measures: Measures = dict.fromkeys(MEASURED_GATES)
    if min(len(now), len(before)) >= MIN_VALUES:
        measures["psi"] = psi(before[FEATURE], now[FEATURE])
        measures["median_log_shift"] = _largest_regional_shift(now, before)
        measures["spread_ratio"] = spread_ratio(now[FEATURE], before[FEATURE])
        measures["signal_rate"] = signal_rate(now, model)
    return measures


def signal_rate(rows: pd.DataFrame, model: PeerModel) -> float | None:
    return float(is_signal(model.score(rows)).mean()) if model.national and len(rows) else None


def spread_ratio(now: ArrayLike, before: ArrayLike) -> float | None:
    new, old = Scale.fit(now), Scale.fit(before)
    return new.mad / old.mad if new and old else None


def regional_medians(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("region")[FEATURE].median()


def _largest_regional_shift(now: pd.DataFrame, before: pd.DataFrame) -> float | None:
    largest = (regional_medians(now) - regional_medians(before)).abs().max()
    return None if np.isnan(largest) else float(largest)


def _missingness_delta(now: pd.DataFrame, before: pd.DataFrame) -> float:
    """Over the municipalities of either year, so an absent row counts. Quarantined values count as present."""
    municipalities = pd.concat([now[CODE], before[CODE]]).nunique()
    return float(((before[VALUE] > 0).sum() - (now[VALUE] > 0).sum()) / municipalities)
