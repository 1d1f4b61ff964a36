"""The plots of a year."""

import numpy as np

from drift_core.display.plots import GREY, ORANGE, new_plot, to_png
from education_finance_assets.method.model.features import FEATURE, Features

_MULTIPLES = (0.25, 0.5, 1, 2, 4)


def distributions(year: Features, reference: Features) -> bytes:
    axes = new_plot(
        f"{year.year} against its reference year, {reference.year}",
        "Investment per student, as a multiple of the year's national median",
        "% of municipalities",
    )
    edges = np.linspace(np.log(0.2), np.log(5), 65)
    for side, colour, is_filled in ((reference, GREY, True), (year, ORANGE, False)):
        values = side.rows[FEATURE].dropna().clip(edges[0], edges[-1])
        shares = 100 * np.histogram(values, edges)[0] / max(len(values), 1)
        axes.stairs(shares, edges, color=colour, fill=is_filled, linewidth=2 * (not is_filled), label=str(side.year))
    axes.set_xticks(np.log(_MULTIPLES), [f"{multiple:g}\N{MULTIPLICATION SIGN}" for multiple in _MULTIPLES])
    axes.legend(frameon=False, loc="upper right")
    return to_png(axes)
