"""Makes a period's record, from the log, the labels and the period's earlier record."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from model_monitor.ingest.schema import Schema
from model_monitor.method.logged_rows import LoggedRows
from model_monitor.method.periods import PeriodJudge, PeriodReading
from model_monitor.records.expiry import Expiry
from model_monitor.records.merging import MergedRows
from model_monitor.records.store import PeriodFacts, PeriodRecord, Trace


@dataclass(frozen=True)
class PeriodMaker:
    schema: Schema
    judge: PeriodJudge
    reference_until: date
    # The day on which a period's labels are due, while it must wait for them.
    labels_due_on: Callable[[date], date | None]

    def record(
        self,
        period: date,
        trace: Trace,
        logged: LoggedRows,
        labels: pd.DataFrame | None,
        earlier: PeriodRecord | None,
        expiry: Expiry | None,
    ) -> PeriodRecord:
        until = self.reference_until
        # Rows that a new reference took from this period have not expired.
        expiry = expiry if earlier and max(period, earlier.facts.reference_until) >= until else None
        before_labels = MergedRows.of(self.schema, logged, earlier and earlier.rows, expiry)
        merged = before_labels.with_labels(self.schema, labels)

        reading, loss_by_bin = self.judge.read(period, merged.period, self.labels_due_on(period))
        if earlier and not len(earlier.rows):
            # A record that was taken over from version 0.2.0 has a reading and no rows, so it can only stand or go.
            before = earlier.facts.reading
            rows_lost = max(before.rows - len(merged.period.rows), 0) if expiry else 0
            labels_lost = max(before.labels_used - int(np.isfinite(merged.period.truths).sum()), 0)
            if rows_lost or (labels_lost and before.rows <= len(merged.period.rows)):
                trace = replace(
                    trace, expired_rows=rows_lost, labels_apart=before.labels_used, expired_labels=labels_lost
                )
                return PeriodRecord(PeriodFacts(trace, until, replace(before, label_next=())), earlier.rows)
        if earlier and merged.expired_rows:
            reading = _with_inputs_as_before(reading, earlier.facts.reading)
            loss_by_bin = earlier.loss_by_bin if loss_by_bin and earlier.facts.reference_until == until else {}
        # Labels that look copied must not stay on record when their file is taken away.
        kept = before_labels if reading.status == "unreadable" else merged
        rows = kept.as_table(self.schema, with_inputs=False)
        return PeriodRecord(PeriodFacts(kept.traced(trace), until, reading), rows, loss_by_bin)


def _with_inputs_as_before(reading: PeriodReading, earlier: PeriodReading) -> PeriodReading:
    """The record has no inputs, so all that was said of them stays. So does the rest, if the verdict is as it was."""
    verdicts = [(each.summary, each.label_next, each.observation) for each in (reading, earlier)]
    if verdicts[0] == verdicts[1]:
        return earlier
    if reading.status == "unreadable":
        return replace(reading, input_drift=earlier.input_drift)
    return replace(
        reading,
        input_drift=earlier.input_drift,
        broken_feed=reading.broken_feed if earlier.status == "unreadable" else earlier.broken_feed,
        segment=earlier.segment if reading.status == "hurt" else None,
    )
