"""Tells rows that have expired from rows that were deleted because they were wrong."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from drift_core.statistics.values import Mask
from model_monitor.ingest.log import Holding, Log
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
        holding = log.holdings.get(period)
        if holding is None or trace.expired_rows:
            follows_expiry = True
        else:
            follows_expiry = _was_cut(trace, holding) if follows_expiry else _lost_its_start(trace, holding)
        if follows_expiry or trace.origins.keys() & unreadable:
            is_overlapped = bool(holding and trace.tally and holding.tally.earliest <= trace.tally.latest)
            expiring[period] = Expiry(is_overlapped and not trace.expired_rows)
    return expiring


def _was_cut(trace: Trace, holding: Holding) -> bool:
    """Whether a file begins later than it did; or is gone, and no file that is left is wholly older."""
    left = {name: before for name, before in trace.origins.items() if name in holding.origins}
    if any(holding.origins[name].earliest > before.earliest for name, before in left.items()):
        return True
    gone = (before for name, before in trace.origins.items() if name not in left)
    return any(all(other.latest >= each.earliest for other in left.values()) for each in gone)


def _lost_its_start(trace: Trace, holding: Holding) -> bool:
    """For a team that keeps its oldest files: whether those that are gone held its first hours, or most of it."""
    gone = [before for name, before in trace.origins.items() if name not in holding.origins]
    is_halved = holding.tally.rows < sum(each.rows for each in trace.origins.values()) / 2
    return any(each.latest <= holding.tally.earliest or is_halved for each in gone)


def is_another_log(traces: Mapping[date, Trace], log: Log) -> bool:
    """For a log at a new address. If it has a reference and no period as it is on record, it was not just moved."""
    shared = traces.keys() & log.holdings.keys()
    return REFERENCE in shared and all(traces[period].tally != log.holdings[period].tally for period in shared)
