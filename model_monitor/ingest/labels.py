"""A monitor's labels that arrive apart from its log, by period."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import pandas as pd

from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import Folder
from model_monitor.cache import Cached
from model_monitor.ingest.label_files import read_labels
from model_monitor.ingest.label_matching import MatchedLabels, MatchSummary
from model_monitor.ingest.part_index import PartIndex
from model_monitor.ingest.parts import Part
from model_monitor.settings import MonitorSettings


@dataclass(frozen=True)
class _LastMatch:
    # Of the labels and the ids that were matched.
    version: str
    summary: MatchSummary


class Labels:
    def __init__(self, settings: MonitorSettings, folder: Folder, basis: str) -> None:
        self._settings, self.index = settings, PartIndex(folder, "labels", basis)
        self._cached = Cached(folder, "match", _LastMatch, basis)
        self._last = self._cached.load() or _LastMatch("", MatchSummary({}))

    @property
    def summary(self) -> MatchSummary:
        return self._last.summary

    def survey(self, parts: Sequence[Part], ids: Sequence[PartIndex], *, is_saved: bool = True) -> None:
        """The extracts of `ids` hold the id and period of every row."""
        self.index.update(parts, partial(read_labels, settings=self._settings), with_extracts=True, is_saved=is_saved)
        self._ids = ids
        vars(self).pop("_matched", None)
        version = fingerprint(self.index.version, [each.version for each in ids]) if parts else ""
        if version != self._last.version:
            self._last = _LastMatch(version, self._matched.summary if self._matched else MatchSummary({}))
            if is_saved:
                self._cached.save(self._last)

    def of(self, periods: Iterable[date]) -> dict[date, pd.DataFrame]:
        """After `survey`, for those of the periods that have labels."""
        found = {period: self._matched.of(period) for period in periods} if self._matched else {}
        return {period: labels for period, labels in found.items() if labels is not None}

    @cached_property
    def _matched(self) -> MatchedLabels | None:
        ids = (extract for index in self._ids for extract in index.extracts())
        return MatchedLabels([*self.index.extracts()], ids) if self.index.summaries else None
