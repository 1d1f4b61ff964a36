"""Settles a monitor's schema, once, on the rows of its reference."""

from dataclasses import replace

from drift_core.tables import Table, column_key
from drift_core.tables.cells import as_text
from model_monitor.ingest.cells import decimal_mark_of
from model_monitor.ingest.schema import Columns, Schema, require_columns
from model_monitor.ingest.tasks import find_task
from model_monitor.ingest.typed_rows import LenientCells
from model_monitor.method.task import NO_LABEL
from model_monitor.settings import MonitorSettings


def settle_schema(table: Table, settings: MonitorSettings) -> Schema:
    ignored = (settings.time, *settings.ignore)
    columns = Columns(settings.id, settings.prediction, settings.target, settings.categorical, ignored)
    require_columns(table, settings.prediction, *settings.categorical, *settings.ignore)
    id_key, prediction, target = columns.keys
    truths = table.rows[target]
    if truths.dtype == "str":
        truths = truths.mask(truths.str.lower() == NO_LABEL)
    if settings.missing_label is not None:
        truths = as_text(truths).fillna(settings.missing_label)
    table = replace(table, rows=table.rows.assign(**{target: truths}))
    skipped = {*map(column_key, ignored)}
    measured = table.titles.keys() - {id_key, *skipped, *map(column_key, settings.categorical)}
    decimal = settings.decimal or decimal_mark_of(table.rows[key] for key in measured)
    cells = LenientCells(replace(table, decimal=decimal))
    task = cells.read(lambda each: find_task(each, prediction, target, skipped, settings.loss, settings.positive_class))
    return replace(Schema.of(cells.table, columns, task), decimal=decimal)
