"""Makes the reference's record: a sample of its labelled rows, and the schema that is settled on them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
import pandas as pd
import pyarrow as pa

from drift_core.errors import DriftgateError
from drift_core.storage.encoding import fingerprint
from drift_core.tables import DecimalMark, Table, column_key
from drift_core.tables.cells import as_text
from model_monitor.ingest import engine
from model_monitor.ingest.cells import as_names, names_of
from model_monitor.ingest.schema import Schema
from model_monitor.ingest.settling import settle_schema
from model_monitor.ingest.times import local_times
from model_monitor.ingest.typed_rows import as_tables, missing_truth, typed_periods
from model_monitor.method.calendar import Calendar, Days
from model_monitor.method.judge import MIN_REFERENCE_ROWS, Input, Judge
from model_monitor.method.periods import MOST_ROWS_LOST
from model_monitor.method.rows import Hashes, id_hashes
from model_monitor.records.expiry import Expiry
from model_monitor.records.merging import LABELLED_APART, MergedRows
from model_monitor.records.store import ReferenceFacts, ReferenceRecord, Trace, Usual
from model_monitor.settings import MonitorSettings

MOST_REFERENCE_ROWS = 100_000
# Fewer periods can't show how many rows a period usually has.
_FEWEST_PERIODS = 3
# A column of the record. No key has a space, so no input can have this name.
_PERIOD = "its period"


@dataclass(frozen=True)
class ReferenceMaker:
    settings: MonitorSettings
    # Gives the reference's rows as the log has them, a table at a time. There may be more than fit in memory.
    read: Callable[[], Iterable[pa.Table]]
    labels: pd.DataFrame | None
    earlier: ReferenceRecord | None
    expiry: Expiry | None

    def record(self, trace: Trace, rows_by_period: Sequence[int]) -> tuple[ReferenceRecord, Judge]:
        tables, has_expired = self._sample()
        schema = self._schema(tables, has_expired)
        [logged] = typed_periods(schema, [tables])
        recorded = self.earlier.rows if self.earlier else None
        expiry = Expiry(is_overlapped=False) if has_expired else None
        merged = MergedRows.of(schema, logged, recorded, expiry).with_labels(schema, self.labels)
        for words, count in merged.period.bad_cells.items():
            if count > MOST_ROWS_LOST * len(merged.period.rows):
                raise DriftgateError(f"The reference can't be used. {words}")

        names = merged.period.rows.names
        labelled = np.flatnonzero(np.isfinite(merged.period.truths) | (self.settings.missing_label is not None))
        chosen = labelled[np.argsort(id_hashes(names.iloc[labelled]))[:MOST_REFERENCE_ROWS]]
        rows = merged.as_table(schema, with_inputs=True).take(chosen)
        rows = rows.append_column(_PERIOD, pa.array(self._periods_of(names.iloc[chosen], tables)))
        judge = fitted(schema, rows, self.settings)
        harm, figures = judge.harm, judge.usual
        usual_rows = median(rows_by_period) if len(rows_by_period) >= _FEWEST_PERIODS else None
        facts = ReferenceFacts(
            trace=merged.traced(trace),
            since=self.settings.reference_from,
            until=self.settings.reference_until,
            usual=Usual(
                harm.rows, harm.usual_error, figures.auc, figures.positive_rate, harm.level.usual, judge.ordinary()
            ),
            log=self.settings.log_identity,
            schema=schema,
            schema_basis=self.schema_basis,
            content=fingerprint(schema, _digest(rows, self.settings.id)),
            usual_rows=usual_rows,
            notes=tuple(f"In the reference: {words}" for words in merged.period.bad_cells),
        )
        if self.earlier and has_expired:
            facts = replace(facts, usual_rows=self.earlier.facts.usual_rows, notes=self.earlier.facts.notes)
        return ReferenceRecord(facts, rows), judge

    def _periods_of(self, names: pd.Series, tables: Sequence[pa.Table]) -> Days:
        """As the log has them, or else the earlier record."""
        settings, id_key = self.settings, column_key(self.settings.id)
        calendar = Calendar(settings.every, settings.time_zone)
        found = [(self.earlier.rows[id_key], self.earlier.rows[_PERIOD].to_numpy())] if self.earlier else []
        for table in tables:
            times = local_times(_column(table, column_key(settings.time)), settings.time_zone, settings.time_format)
            found.append((_column(table, id_key), calendar.first_days(times.astype("datetime64[D]"))))
        ids = pd.Index(pd.concat([names_of(each) for each, _ in found]))
        is_last = ~ids.duplicated(keep="last")
        periods = np.concatenate([days for _, days in found])[is_last]
        return np.asarray(periods[ids[is_last].get_indexer(pd.Index(names))])

    def _sample(self) -> tuple[list[pa.Table], bool]:
        """The rows of the labelled ids with the smallest hashes, and whether the log has lost rows of the record.

        Those are an even sample, whatever the order of the log. The record's rows were chosen in the same way, so a
        sample of them and of what is left is the sample that the whole log would give.
        """
        id_key, target = column_key(self.settings.id), column_key(self.settings.target)
        ids, labelled = [], []
        for table in self.read():
            names, truths = names_of(_column(table, id_key)), _column(table, target).to_pandas()
            ids.append(id_hashes(names))
            has_label = (as_text(truths) if truths.dtype == "str" else truths).notna()
            labelled.append(ids[-1][(has_label | (self.settings.missing_label is not None)) & names.notna()])
        seen = pd.Index(np.concatenate([_NO_IDS, *ids])).unique()
        if self.labels is not None:
            labelled.append(self.labels.index[self.labels["text"].notna()].intersection(seen).to_numpy())

        has_expired = False
        if self.earlier:
            recorded = id_hashes(names_of(self.earlier.rows[id_key]))
            is_left = seen.get_indexer(pd.Index(recorded)) >= 0
            has_expired = bool(self.expiry and self.expiry.count(is_left, len(seen)))
            labelled.append(
                recorded if has_expired else recorded[is_left & self.earlier.rows[LABELLED_APART].to_numpy()]
            )

        chosen = np.sort(pd.unique(np.concatenate([_NO_IDS, *labelled])))
        self._require_enough(len(seen), chosen.size)
        wanted = pd.Index(chosen[:MOST_REFERENCE_ROWS])
        pairs = zip(self.read(), ids, strict=True)
        return [table.filter(wanted.get_indexer(pd.Index(hashes)) >= 0) for table, hashes in pairs], has_expired

    def _require_enough(self, rows: int, labelled: int) -> None:
        settings = self.settings
        if labelled < MIN_REFERENCE_ROWS:
            days = f"From {settings.reference_from} to before" if settings.reference_from else "Before"
            raise DriftgateError(
                f"The reference needs {MIN_REFERENCE_ROWS} labelled rows. {days} {settings.reference_until} the log "
                f"has {rows:,} rows, and {labelled:,} have a {settings.target}. Give their labels, or other dates."
            )
        if labelled < rows / 2 and not settings.labels_are_random and not self.earlier:
            raise DriftgateError(
                f"Only {labelled:,} of the reference's {rows:,} rows have a label, and they may not be typical: those "
                "that a monitor asks for lean towards hard rows. Label most of them, or choose other dates. If they "
                "are a random sample of your own, say that the labels are random."
            )

    @property
    def schema_basis(self) -> str:
        return fingerprint(
            self.settings.model_dump(
                include={"categorical", "ignore", "decimal", "loss", "positive_class", "missing_label"}
            )
        )

    def _schema(self, tables: Sequence[pa.Table], has_expired: bool) -> Schema:
        """Once rows have expired, or if a late odd row leaves it in doubt, the earlier schema stays."""
        earlier = self.earlier
        stays = earlier.facts.schema if earlier and earlier.facts.schema_basis == self.schema_basis else None
        if earlier and has_expired:
            return stays or self._schema_of_record(earlier)
        try:
            return settle_schema(self._as_one_table(tables), self.settings)
        except DriftgateError:
            if not stays:
                raise
            return stays

    def _schema_of_record(self, record: ReferenceRecord) -> Schema:
        """For new settings. A record does not show its times as times, nor its categories apart from numbers."""
        before = record.facts.schema
        rows = record.rows.to_pandas().reindex(columns=[*before.titles])
        schema = settle_schema(Table("the reference", rows, before.titles), self.settings)
        kept = {key: kind for key, kind in before.kinds.items() if key in schema.kinds and kind != "numeric"}
        return replace(schema, kinds=schema.kinds | kept, decimal=self.settings.decimal or before.decimal)

    def _as_one_table(self, tables: Sequence[pa.Table]) -> Table:
        """A column that is numbers in one file and words in another becomes text."""
        id_key, prediction, target = map(column_key, (self.settings.id, self.settings.prediction, self.settings.target))
        pieces = [*as_tables(filter(len, tables), (prediction, target))]
        titles = {target: self.settings.target} | {key: title for each in pieces for key, title in each.titles.items()}
        filled = [each.rows.dropna(axis="columns", how="all") for each in pieces]  # A blank column has no type to keep.
        rows = pd.concat(filled, ignore_index=True).reindex(columns=[*titles])
        rows = rows.assign(**{str(key): as_text(rows[key]) for key in rows if rows[key].dtype == object})
        if self.labels is not None:
            apart = self.labels["text"].reindex(id_hashes(as_names(rows[id_key]))).set_axis(rows.index)
            rows[target] = apart.fillna(as_text(rows[target][apart.isna()]))
        return Table("the reference", rows, titles)


def fitted(schema: Schema, rows: pa.Table, settings: MonitorSettings) -> Judge:
    """On the rows of a reference's record."""
    [typed] = typed_periods(replace(schema, decimal=DecimalMark.POINT), [[rows]])
    missing = missing_truth(schema, settings.missing_label)
    return Judge(
        schema.task,
        {key: Input(schema.titles[key], schema.kinds[key], values) for key, values in typed.rows.inputs.items()},
        typed.rows.predictions,
        typed.truths if missing is None else np.where(np.isnan(typed.truths), missing, typed.truths),
        source="The reference",
        importance={},
        false_alarm_rate=settings.false_alarm_rate,
        seed=settings.seed,
        periods=rows[_PERIOD].to_numpy(),
    )


_NO_IDS: Hashes = np.empty(0, np.uint64)


def _column(table: pa.Table, key: str) -> pa.ChunkedArray:
    column = engine.column(table, key)
    return pa.chunked_array([pa.nulls(len(table), pa.string())]) if column is None else column


def _digest(rows: pa.Table, id_column: str) -> int:
    """The same wherever the labels came from, and whatever type the ids had."""
    names = rows[column_key(id_column)].cast(pa.string())
    rows = rows.drop_columns([LABELLED_APART, column_key(id_column)]).append_column("the id", names)
    with engine.connect() as database:
        return sum(int(hashes.sum()) for _, hashes in engine.batches(database.from_arrow(rows))) % 2**64
