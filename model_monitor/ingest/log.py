"""A monitor's log: which periods it holds, in what state, and the rows of any of them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pyarrow as pa

from drift_core.errors import DriftgateError
from drift_core.storage.folder import Folder
from drift_core.threads import in_threads
from model_monitor.ingest.part_index import PartIndex
from model_monitor.ingest.parts import Part
from model_monitor.ingest.sources import log_parts
from model_monitor.ingest.spool import Place, Spool
from model_monitor.ingest.survey import LogSurvey, PartSummary, Tally
from model_monitor.settings import MonitorSettings


@dataclass(frozen=True)
class Holding:
    """What the log has of one period."""

    tally: Tally
    parts: list[str]
    # Its rows in each file. A table counts as one file, with no name.
    origins: dict[str, Tally]


class Log:
    def __init__(self, settings: MonitorSettings, folder: Folder, basis: str) -> None:
        self._settings, self._folder = settings, folder
        self.index = PartIndex(folder, "log", basis)
        self._parts: dict[str, Part] = {}
        # Where the rows lie that were read already, by part and period.
        self._places: dict[str, dict[date, list[Place]]] = {}

    def survey(self, *, with_ids: bool, keeps_rows: bool, is_saved: bool = True) -> None:
        """Read what has changed. A run that goes on to judge `keeps_rows`, so as not to read them twice."""

        def read(part: Part) -> tuple[PartSummary, pa.Table]:
            survey = LogSurvey(part, self._settings, spool, lambda _: keeps_rows, with_ids=with_ids)
            self._places[part.name] = dict(survey.places)
            return survey.summary, survey.ids

        spool, self._parts = self._spool, {part.name: part for part in log_parts(self._settings, self._folder)}
        self.index.update([*self._parts.values()], read, with_extracts=with_ids, is_saved=is_saved)
        vars(self).pop("holdings", None)

    @cached_property
    def holdings(self) -> dict[date, Holding]:
        """Of each period that has rows."""
        found: dict[date, Holding] = {}
        for name, summary in self.index.summaries.items():
            origin = "" if summary.modified is None else name
            for period, tally in summary.tallies.items():
                earlier = found.get(period)
                parts, origins = (earlier.parts, earlier.origins) if earlier else ([], {})
                parts.append(name)
                origins[origin] = origins[origin].then(tally) if origin in origins else tally
                found[period] = Holding(earlier.tally.then(tally) if earlier else tally, parts, origins)
        return found

    def rows_in(self, period: date) -> int:
        return self.holdings[period].tally.rows if period in self.holdings else 0

    @property
    def reference_rows_by_period(self) -> Sequence[int]:
        counts: Counter[date] = Counter()
        for summary in self.index.summaries.values():
            counts.update(summary.reference_rows)
        return [*counts.values()]

    def fetch(self, periods: Collection[date]) -> None:
        """Read the parts that hold these periods, as far as `survey` did not keep their rows."""

        def read(name: str) -> None:
            survey = LogSurvey(self._parts[name], self._settings, spool, lacking[name].__contains__, with_ids=False)
            if any(
                survey.summary.tallies.get(each) != self.index.summaries[name].tallies[each] for each in lacking[name]
            ):
                raise DriftgateError(f"{name} changed while it was being read. Run again.")
            self._places[name] = self._places.get(name, {}) | survey.places

        spool, lacking = self._spool, dict[str, set[date]]()
        for period in self.holdings.keys() & periods:
            for name in self.holdings[period].parts:
                if period not in self._places.get(name, ()):
                    lacking.setdefault(name, set()).add(period)
        list(in_threads(read, [*lacking]))

    def rows_of(self, period: date) -> Iterator[pa.Table]:
        """As the files have them and in their order, after `fetch`."""
        for name in self.holdings[period].parts if period in self.holdings else ():
            yield from map(self._spool.get, self._places[name][period])

    @cached_property
    def _spool(self) -> Spool:
        return Spool()
