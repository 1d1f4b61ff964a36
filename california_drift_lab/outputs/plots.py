"""The lab's plots."""

import numpy as np

from california_drift_lab.method.housing import Split
from california_drift_lab.method.models import Importance
from california_drift_lab.method.scenarios import NORTH_OF, SOUTH_OF, in_north, in_south
from california_drift_lab.method.scoreboard import Scoreboard
from california_drift_lab.method.traffic import Traffic
from drift_core.display.plots import BLUE, GREEN, GREY, INK, ORANGE, new_plot, to_png
from drift_core.statistics.psi import DecileBins


def alarms_against_harm(board: Scoreboard) -> bytes:
    scores = board.scenarios
    axes = new_plot("When the alarms rang, and when the model was hurt", "Kind of batch", "Batches", (7.6, 3.6))
    series = {
        "Model hurt": (INK, [score.hurt for score in scores.values()]),
        "Input alarm (psi)": (ORANGE, [score.rang["psi"] for score in scores.values()]),
        "50 labels": (BLUE, [score.rang["labels_50"] for score in scores.values()]),
        "harm_check": (GREEN, [score.rang["harm_check"] for score in scores.values()]),
    }
    width = 0.84 / len(series)
    for index, (label, (colour, counts)) in enumerate(series.items()):
        positions = np.arange(len(scores)) + (index - (len(series) - 1) / 2) * width
        axes.bar_label(axes.bar(positions, counts, width, color=colour, label=label), fontsize=8)
    axes.set_xticks(range(len(scores)), list(scores))
    axes.set(ylim=(0, 128), yticks=range(0, 101, 25))
    axes.legend(frameon=False, ncols=len(series), loc="upper left", fontsize=9)
    return to_png(axes)


def importance_bars(importance: Importance) -> bytes:
    usd = dict(reversed(importance.usd_by_column.items()))
    axes = new_plot(
        "How much the model leans on each input", "Extra error when shuffled, in dollars", "", left_inches=1
    )
    axes.bar_label(axes.barh(list(usd), list(usd.values()), color=BLUE), fmt="{:,.0f}", fontsize=8, padding=3)
    axes.margins(x=0.12)
    return to_png(axes)


def psi_bins(traffic: Traffic, column: str, title: str) -> bytes:
    bins, values = DecileBins.fit(traffic.reference[column]), traffic.log(0)[column]
    axes = new_plot(f"{title}: PSI {bins.psi(values):.3g}", f"{column}, from the lowest bin up", "% of rows", (5, 3))
    positions = np.arange(1, bins.shares.size + 1)
    axes.bar(positions - 0.2, 100 * bins.shares, 0.4, color=GREY, label="Training rows")
    axes.bar(positions + 0.2, 100 * bins.shares_of(values), 0.4, color=ORANGE, label="This batch")
    axes.set(xticks=positions, ylim=(0, max(42, 105 * bins.shares_of(values).max())))
    axes.legend(frameon=False, loc="upper left")
    return to_png(axes)


def north_and_south(split: Split) -> bytes:
    rows = split.rows
    axes = new_plot("North and south", "Longitude", "Latitude", (5, 4.6))
    parts = {
        f"North, above {NORTH_OF}°": (BLUE, in_north(rows)),
        "Between": (GREY, ~in_north(rows) & ~in_south(rows)),
        f"South, below {SOUTH_OF}°": (ORANGE, in_south(rows)),
    }
    for label, (colour, chosen) in parts.items():
        axes.plot(rows.loc[chosen, "Longitude"], rows.loc[chosen, "Latitude"], ".", ms=1.5, color=colour, label=label)
    axes.legend(frameon=False, loc="upper right", markerscale=8)
    return to_png(axes)
