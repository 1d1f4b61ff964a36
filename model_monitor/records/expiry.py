"""Tells rows that have expired from rows that were deleted because they were wrong."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from drift_core.statistics.values import Mask
from model_monitor.ingest.log import Log
from model_monitor.ingest.survey import REFERENCE
from model_monitor.records.store import Trace


@dataclass(frozen=True)
class Expiry:
    """Of a period whose rows may have expired."""

    # Whether the log has rows from the same hours as those on record.
    is_overlapped: bool

    def count(self, is_left: Mask, rows_now: int) -> int:
        """How many of a record's rows have expired, given which of them the log still has."""
        # Late rows are few. Many rows for the same hours, and none of the old ones, replace them.
        was_rewritten = self.is_overlapped and not is_left.any() and rows_now >= is_left.size / 2
        return 0 if was_rewritten else int((~is_left).sum())


def expiring_periods(traces: Mapping[date, Trace], log: Log) -> dict[date, Expiry]:
    """The periods whose recorded rows still count if the log no longer has them. `traces` are oldest first.

    Expiry cuts a log from its old end, and a record that is revised by mistake can't be made again. So rows count as
    deleted only where expiry is ruled out: their file was edited in place, or older rows are all still there.
    """
    unreadable = {"" if each.modified is None else name for name, each in log.index.summaries.items() if each.fault}
    expiring, follows_expiry = {}, True
    for period, trace in traces.items():
        now = log.holdings[period].origins if period in log.holdings else {}
        gone = {name: earliest for name, earliest in trace.origins.items() if name not in now}
        lost_its_first_file = bool(gone) and min(gone.values()) < min(now.values(), default=math.inf)
        was_cut = bool(gone) or any(now[name] > earliest for name, earliest in trace.origins.items())
        follows_expiry = bool(trace.expired_rows) or not now or lost_its_first_file or (follows_expiry and was_cut)
        if follows_expiry or gone.keys() & unreadable:
            is_overlapped = trace.tally is not None and min(now.values(), default=math.inf) <= trace.tally.latest
            expiring[period] = Expiry(is_overlapped and not trace.expired_rows)
    return expiring


def is_another_log(traces: Mapping[date, Trace], log: Log) -> bool:
    """For a log at a new address. If it has a reference and no period as it is on record, it was not just moved."""
    shared = traces.keys() & log.holdings.keys()
    return REFERENCE in shared and all(traces[period].tally != log.holdings[period].tally for period in shared)
