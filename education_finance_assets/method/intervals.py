"""How far PSI and the spread ratio would move by chance. Verdicts never use this."""

import numpy as np

from drift_core.statistics import finite, psi
from education_finance_assets.method.features import FEATURE, Features
from education_finance_assets.method.gates import spread_ratio
from education_finance_assets.method.pairing import pair

RESAMPLES = 200

Intervals = dict[str, tuple[float, float]]


def bootstrap_intervals(year: Features, reference: Features) -> Intervals:
    """95% percentile intervals. A municipality is drawn with both of its years, because the two are related."""
    now, before = (side[FEATURE].to_numpy() for side in pair(year, reference))
    random = np.random.default_rng(0)
    draws: dict[str, list[float | None]] = {"psi": [], "spread_ratio": []}
    for _ in range(RESAMPLES):
        chosen = random.integers(now.size, size=now.size)
        new, old = np.sort(finite(now[chosen])), np.sort(finite(before[chosen]))  # Sorted values bin faster.
        draws["psi"].append(psi(old, new))
        draws["spread_ratio"].append(spread_ratio(new, old))
    ends = {gate: np.quantile(np.array(values, dtype=float), [0.025, 0.975]) for gate, values in draws.items()}
    return {gate: (float(low), float(high)) for gate, (low, high) in ends.items() if np.isfinite(low)}
