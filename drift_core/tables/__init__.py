"""The one reader of users' tables: CSV, Excel, Parquet and OData replies, as people really save them."""

from drift_core.decimal_mark import DecimalMark
from drift_core.tables.files import frame_table, odata_table, read_tables
from drift_core.tables.table import AmbiguousNumberError, BadCellsError, Table, column_key

__all__ = [
    "AmbiguousNumberError",
    "BadCellsError",
    "DecimalMark",
    "Table",
    "column_key",
    "frame_table",
    "odata_table",
    "read_tables",
]
