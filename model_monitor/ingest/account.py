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
        yield (
            f"Labels that a later one corrected: {match.corrected:,}. Without label_time, every line of a file has the "
            "time of that file's last change."
        )
    if match.disputed:
        yield (
            f"Rows that have two labels, of which neither is used: {match.disputed:,}. Nothing says which is the "
            "later: name a column of times with --label-time, or give the table a primary key."
        )


def rows_not_accounted_for(log: Log, recent: Sequence[date], future: date) -> Iterator[str]:
    """Losses among the `recent` periods. Older ones stay in the notes, but don't keep a monitor blind for ever.

    No row can rightly be of the period `future`, or of a later one.
    """
    summaries, ages = log.index.summaries, _periods_reached(log.index.summaries, recent[-1])
    has_gap = any(period not in log.holdings and period < max(log.holdings, default=period) for period in recent[:-1])
    lost: Counter[date] = Counter()
    places: Counter[str] = Counter()
    for name, summary in summaries.items():
        if summary.fault and ages[name] in recent and (has_gap or not _is_unfinished(summary)):
            yield f"{name} can't be read: {summary.fault}. Mend it, or take it out of the log."
        by_period = Counter(summary.lost if summary.tallies else {ages[name]: sum(summary.lost.values())})
        by_period[ages[name]] += sum(tally.rows for period, tally in summary.tallies.items() if period >= future)
        lost += by_period
        places[f"{name}: {summary.hint}" if summary.hint else name] = sum(by_period[each] for each in set(recent))

    if any(lost[each] > max(MOST_ROWS_LOST * (lost[each] + log.rows_in(each)), 1) for each in recent):
        yield (
            f"{places.total():,} lines of the log are damaged, or have no believable time. "
            f"Mend them, first in {places.most_common(1)[0][0]}."
        )


def labels_not_read(summaries: Summaries) -> Iterator[str]:
    """The latest file of labels, if it can't be read."""
    files = [(name, each) for name, each in summaries.items() if not _is_unfinished(each) or not each.fault]
    for name, summary in sorted(files, key=lambda each: each[1].modified or 0)[-1:]:
        if summary.fault:
            yield f"The labels in {name} can't be read: {summary.fault}. Mend the file, or take it away."


def _periods_reached(summaries: Summaries, last: date) -> dict[str, date]:
    """About how old each part is: the period that the log had reached with it, by the files' times or by their names.

    That is all there is to date a line with no time by. A table's undated rows come last, and so count as new.
    """
    found = dict.fromkeys(summaries, REFERENCE)
    for names in ([*summaries], sorted(summaries, key=lambda name: summaries[name].modified or 0)):
        reached = REFERENCE
        for name in names:
            reached = max([reached, *(period for period in summaries[name].tallies if period <= last)])
            found[name] = max(found[name], reached)
    return found


def _is_unfinished(summary: PartSummary) -> bool:
    return time() - (summary.modified or 0) < _SECONDS_TO_FINISH_A_FILE


def _some_of(names: list[str]) -> str:
    more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
    return ", ".join(names[-_FILES_NAMED:]) + more
