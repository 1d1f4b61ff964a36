"""A log in a PostgreSQL table. The server says which days changed, and sends those as JSON objects."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from typing import Any

import sqlalchemy as sql
from duckdb import DuckDBPyRelation as Relation

from drift_core.database import database_url, first_line_of
from drift_core.errors import DriftgateError
from drift_core.tables import column_key
from model_monitor.ingest.json_files import read_objects
from model_monitor.ingest.parts import Account, Part, Wanted

_ROWS_PER_BLOCK = 50_000
# Beyond these, as at infinity, a time has no day.
_FIRST_DAY, _LAST_DAY = date(1000, 1, 1), date(9000, 1, 1)


class PostgresTable:
    def __init__(self, address: str, name: str, wanted: Wanted, time_key: str | None) -> None:
        """With no time column, as for labels, the table is one part."""
        self._url, self._name, self._wanted = database_url(address, "The database's address"), name, wanted
        schema, _, table = name.rpartition(".")
        with self._connected() as database:
            found = sql.Table(table, sql.MetaData(), schema=schema or None, autoload_with=database, resolve_fks=False)
        self._table = found.alias("whole row")
        self._time = next((each for each in self._table.columns if column_key(each.name) == time_key), None)
        if time_key and (self._time is None or not isinstance(self._time.type, sql.Date | sql.DateTime)):
            raise DriftgateError(f"The table {name} has no column {time_key} of type timestamp or date.")

    def parts(self) -> list[Part]:
        day = sql.cast(sql.null() if self._time is None else sql.case((self._has_day, self._time)), sql.Date)
        row_hash = sql.func.hashtextextended(sql.cast(self._table.table_valued(), sql.Text), 0)
        query = sql.select(day.label("its day"), sql.func.count(), sql.func.sum(row_hash)).select_from(self._table)
        with self._connected() as database:
            days = database.execute(query.group_by("its day").order_by("its day")).all()
        return [
            Part(
                f"{self._name} {day or ''}".strip(),
                f"{count} {digest} {self._table.columns.keys()}",
                partial(self._read, day),
                has_order=bool(self._table.primary_key),
            )
            for day, count, digest in days
        ]

    @property
    def _has_day(self) -> sql.ColumnElement[bool]:
        assert self._time is not None
        return self._time.between(_FIRST_DAY, _LAST_DAY)

    def _read(self, day: date | None, account: Account) -> Iterator[Relation]:
        text = sql.cast(sql.func.to_json(self._table.table_valued()), sql.Text)
        # A table's rows have no order, so its key says which is the later.
        order: list[sql.ColumnElement[Any]] = [*self._table.primary_key] or [text]
        query = sql.select(text).order_by(*order)
        if self._time is not None and day:
            query = query.where(self._time >= day, self._time < day + timedelta(days=1))
        elif self._time is not None:
            query = query.where(self._has_day.is_not(True))
        with self._connected() as database:
            rows = database.execution_options(yield_per=_ROWS_PER_BLOCK).execute(query).scalars()
            yield from read_objects(map(list, rows.partitions()), self._wanted, account)

    @contextmanager
    def _connected(self) -> Iterator[sql.Connection]:
        try:
            engine = sql.create_engine(self._url, poolclass=sql.NullPool, connect_args={"connect_timeout": 10})
            with engine.connect() as database:
                yield database.execution_options(postgresql_readonly=True)
        except sql.exc.NoSuchTableError:
            raise DriftgateError(f"The database has no table {self._name}.") from None
        except (sql.exc.SQLAlchemyError, ImportError) as error:
            raise DriftgateError(f"Can't read the table {self._name}: {first_line_of(error)}") from None
