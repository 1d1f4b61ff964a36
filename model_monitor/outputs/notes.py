"""What is worth knowing about a monitor's log, labels and records, in any state."""

from collections.abc import Iterator, Sequence

from model_monitor.ingest.account import notes_on_matching, notes_on_parts
from model_monitor.ingest.survey import REFERENCE
from model_monitor.method.periods import PeriodReading
from model_monitor.watch import Watch


def notes_of(watch: Watch, readings: Sequence[PeriodReading]) -> Iterator[str]:
    yield from notes_on_parts("log", watch.log.index.summaries)
    yield from notes_on_parts("labels", watch.labels.index.summaries)
    yield from notes_on_matching(watch.labels.summary)
    yield from watch.records.reference.notes if watch.records.reference else ()
    yield from map(damaged_record_in_words, watch.records.damaged)
    yield from _notes_on_periods(watch, readings)
    yield from _notes_on_records(watch)


def damaged_record_in_words(name: str) -> str:
    return f"A record was damaged. Restore it from a backup if its rows have expired, and then delete {name}."


def _notes_on_periods(watch: Watch, readings: Sequence[PeriodReading]) -> Iterator[str]:
    if unreadable := [each for each in readings if each.status == "unreadable"]:
        last = unreadable[-1]
        yield f"Periods that can't be read: {len(unreadable):,}. The last is {last.period}: {last.broken_feed}"
    if waiting := sum(watch.log.rows_in(period) for period in watch.log.holdings if period >= watch.under_way):
        yield f"Rows that wait for their {watch.settings.every} to end: {waiting:,}."
    if watch.settings.missing_label is not None and not watch.settings.label_delay_days:
        yield "label_delay_days is 0, so a label that has not come by a period's end is taken as missing_label."
    if watch.output_is_inside_the_log:
        yield f"The output folder {watch.folder.root.name} lies inside the log, and was passed over."


def _notes_on_records(watch: Watch) -> Iterator[str]:
    records, traces = watch.records, watch.traces()
    for what, counts in (
        ("Rows that have left the log", {period: each.expired_rows for period, each in traces.items()}),
        ("Labels that are no longer given", {period: each.expired_labels for period, each in traces.items()}),
    ):
        if periods := [period for period, count in counts.items() if count]:
            last = records.reference_path if periods[-1] == REFERENCE else records.path_of(periods[-1])
            yield (
                f"{what}, and still count from the records: {sum(counts.values()):,}. If they were taken away "
                f"because they were wrong, delete their records, of which the latest is {last}."
            )
