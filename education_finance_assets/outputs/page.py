"""The year's page for people."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from drift_core.display.pages import render
from drift_core.statistics.robust import NORMAL_MAD
from drift_core.statistics.values import Floats
from education_finance_assets.method.declarations import CODE, STATE
from education_finance_assets.method.gates.measures import GATES
from education_finance_assets.method.lists.queue import Queue
from education_finance_assets.method.model.features import FEATURE
from education_finance_assets.method.model.peer_model import SIGNAL_Z
from education_finance_assets.outputs.documents import entries
from education_finance_assets.outputs.judged_year import JudgedYear

# The drawing area of an entry's small picture, in the units of its viewBox.
_LEFT, _RIGHT, _TOP, _BOTTOM = 16, 134, 6, 48


@dataclass(frozen=True)
class Sparkline:
    """A municipality's trusted years against its peers' usual range."""

    points: list[tuple[float, float]]
    peer_median: float
    range_top: float
    range_bottom: float


def year_page(judged: JudgedYear, queue: Queue | None) -> bytes:
    verdict = judged.report.verdict
    years = [*judged.study.past(verdict.year).trusted_features, verdict.year]
    lists = {"peers": queue.peer_signals, "own": queue.own_history_signals} if queue else {}
    return render(
        "education_finance_assets.outputs",
        "year.html",
        judged=judged,
        verdict=verdict,
        release=judged.study.release.identity,
        gates=GATES,
        queue=queue,
        years=years,
        lists={name: _illustrated(judged, signals, years) for name, signals in lists.items()},
        rules=entries(queue.rule_signals) if queue else [],
        absent=entries(queue.absent) if queue else [],
        unusable=entries(queue.unusable) if queue else [],
        states=sorted({*queue.peer_signals[STATE], *queue.own_history_signals[STATE], *queue.unusable[STATE]})
        if queue
        else [],
    )


def _illustrated(judged: JudgedYear, signals: pd.DataFrame, years: list[int]) -> list[dict[str, Any]]:
    pasts = np.column_stack(
        [judged.study.features(year).rows.set_index(CODE)[FEATURE].reindex(signals[CODE]).to_numpy() for year in years]
    )
    x = np.interp(years, [years[0], years[-1]], [_LEFT, _RIGHT])
    usual = zip(*judged.registry.peer_model.usual(signals), strict=True)
    return [
        entry | asdict(_sparkline(x, past - median, SIGNAL_Z * mad / NORMAL_MAD))
        for entry, past, (median, mad) in zip(entries(signals), pasts, usual, strict=True)
    ]


def _sparkline(x: Floats, from_peers: Floats, reach: float) -> Sparkline:
    is_known = np.isfinite(from_peers)
    marks = [0, reach, -reach, *from_peers[is_known]]
    median, top, bottom, *y = np.interp(marks, [min(marks), max(marks)], [_BOTTOM, _TOP]).round(1).tolist()
    return Sparkline(list(zip(x[is_known].round(1).tolist(), y, strict=True)), median, top, bottom)
