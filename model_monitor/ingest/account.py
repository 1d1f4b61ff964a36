"""What became of every line of a log and its labels, for people to read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from time import time

from model_monitor.ingest.label_matching import MatchSummary
from model_monitor.ingest.log import Log
from model_monitor.ingest.survey import REFERENCE, PartSummary
from model_monitor.method.periods import MOST_ROWS_LOST

# A file that can't be read, and that changed more recently than this, is taken to be still being written.
_SECONDS_TO_FINISH_A_FILE = 3600
_FILES_NAMED = 3

Summaries = Mapping[str, PartSummary]


@dataclass(frozen=True)
class FileAccount:
    file: str
    lines: int
    used: int
    left_out: dict[str, int]
    # Why none of it was read.
    not_read: str | None


def accounts_of(summaries: Summaries) -> list[FileAccount]:
    return [
        FileAccount(
            name, each.lines, each.used, each.left_out, "it holds something else" if each.is_passed_over else each.fault
        )
        for name, each in summaries.items()
    ]


def notes_on_parts(source: str, summaries: Summaries) -> Iterator[str]:
    """`source` is "log" or "labels"."""
    left_out: Counter[str] = Counter()
    for summary in summaries.values():
        left_out.update(summary.left_out)
    del left_out["blank"]
    yield from (f"Lines of the {source} left out, {reason}: {count:,}." for reason, count in sorted(left_out.items()))
    yield from [f"In {name}, {each.hint}." for name, each in summaries.items() if each.hint][-1:]
    if faults := [f"{name} ({each.fault})" for name, each in summaries.items() if each.fault]:
        yield f"Files of the {source} that can't be read, or are still being written: {_some_of(faults)}."
    if others := [name for name, each in summaries.items() if each.is_passed_over]:
        yield f"Files among the {source} that were passed over, as they hold something else: {_some_of(others)}."


def notes_on_matching(match: MatchSummary) -> Iterator[str]:
    if match.strays:
        yield f"Labels whose id is in no row that is read: {match.strays:,}."
    if match.ambiguous:
        yield (
            f"Labels not used, as their id is in several periods: {match.ambiguous:,}. Give each prediction its own "
            "id, or keep the first column of to_label.csv."
        )
    if match.corrected:
        yield f"Labels that a later one corrected: {match.corrected:,}."
    if match.disputed:
        yield (
            f"Rows that have two labels, of which neither is used: {match.disputed:,}. Nothing says which is the "
            "later: name a column of times with --label-time, or give the table a primary key."
        )


def rows_not_accounted_for(log: Log, recent: Sequence[date]) -> Iterator[str]:
    """Losses among the `recent` periods. Older ones stay in the notes, but don't keep a monitor blind for ever."""
    summaries, reached = log.index.summaries, REFERENCE
    has_gap = any(period not in log.holdings and period < max(log.holdings, default=period) for period in recent[:-1])
    lost: Counter[date] = Counter()
    places: dict[date, str] = {}
    for name, summary in sorted(summaries.items(), key=lambda each: each[1].modified or 0):
        # A file with no dated row is of about the period that the log had reached when the file was written.
        reached = max([reached, *(period for period in summary.tallies if period <= recent[-1])])
        is_unfinished = time() - (summary.modified or 0) < _SECONDS_TO_FINISH_A_FILE
        if summary.fault and (summary.modified is None or (reached in recent and (has_gap or not is_unfinished))):
            yield f"{name} can't be read: {summary.fault}. Mend it, or take it out of the log."

        by_period = summary.lost if summary.tallies else {reached: sum(summary.lost.values())}
        # A table's undated rows have no age at all, so they are weighed against the whole table.
        if summary.modified is None and not summary.tallies:
            is_many = by_period[reached] > MOST_ROWS_LOST * sum(each.lines for each in summaries.values())
            by_period = by_period if is_many else {}
        lost.update(by_period)
        places |= {each: f"{name}: {summary.hint}" if summary.hint else name for each in by_period if by_period[each]}

    too_many = [each for each in recent if lost[each] > max(MOST_ROWS_LOST * (lost[each] + log.rows_in(each)), 1)]
    if too_many:
        count = sum(lost[each] for each in set(recent))
        place = places[too_many[-1]]
        yield f"{count:,} recent lines of the log are damaged or have no readable time. Mend them in {place}."


def _some_of(names: list[str]) -> str:
    more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
    return ", ".join(names[-_FILES_NAMED:]) + more
