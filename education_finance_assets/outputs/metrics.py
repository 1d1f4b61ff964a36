"""Each year's verdict, as gauges for the desk's /metrics."""

from collections.abc import Iterator

from drift_core.display.metrics import Gauge, Sample
from drift_core.errors import DriftgateError
from education_finance_assets.outputs.overview import overview_of_served

_STATUS = Gauge("year_status", "1 for the status that the overview gives this year.")
_SIGNALS = Gauge("year_signals", "Municipalities that are unlike their peers, in a year that has a queue.")


def samples() -> Iterator[Sample]:
    if (overview := overview_of_served()).trouble:
        raise DriftgateError(overview.trouble)
    for each in overview.years:
        yield _STATUS.at(1, year=str(each.year), status=each.status)
        if each.signals is not None:
            yield _SIGNALS.at(each.signals, year=str(each.year))
