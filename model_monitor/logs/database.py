"""A log in a PostgreSQL table. The server says which days changed, and sends only those that are asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import pandas as pd
import sqlalchemy as sql

from drift_core.errors import DriftgateError
from drift_core.tables import Table, column_key, frame_table
from model_monitor.logs.pieces import Piece

_UNDATED = "undated"


class DatabaseTable:
    def __init__(self, url: str, name: str, time: str | None) -> None:
        """With no `time` column, as for labels, the table is one part."""
        self._url, self._name, self._time_key = url, name, time and column_key(time)

    def stamps(self) -> dict[str, str]:
        day = sql.null() if self._time is None else sql.cast(self._time, sql.Date)
        row_hash = sql.func.hashtextextended(sql.cast(self._table.table_valued(), sql.Text), 0)
        query = sql.select(sql.cast(day, sql.Date).label("its day"), sql.func.count(), sql.func.sum(row_hash))
        with self._connected() as database:
            found = database.execute(query.select_from(self._table).group_by("its day").order_by("its day"))
            return {str(day or _UNDATED): f"{count} {digest}" for day, count, digest in found}

    def cut(self, part: str, stamp: str) -> tuple[Piece, ...]:
        return (Piece(part, stamp),)

    def read(self, piece: Piece) -> Table:
        # One blank would make floats of a column, in which long ids lose their last digits.
        query = sql.select(
            *(sql.cast(each, sql.Text) if isinstance(each.type, sql.BigInteger) else each for each in self._table.c)
        )
        if self._time is not None and piece.part == _UNDATED:
            query = query.where(self._time.is_(None))
        elif self._time is not None:
            day = date.fromisoformat(piece.part)
            query = query.where(self._time >= day, self._time < day + timedelta(days=1))
        # A table's rows have no order, so its key says which is the later.
        order: list[sql.ColumnElement[Any]] = [*self._table.primary_key] or [
            sql.cast(self._table.table_valued(), sql.Text)
        ]
        with self._connected() as database:
            return frame_table(f"the table {self._name}", pd.read_sql(query.order_by(*order), database))

    @cached_property
    def _table(self) -> sql.Alias:
        schema, _, name = self._name.rpartition(".")
        with self._connected() as database:
            table = sql.Table(name, sql.MetaData(), schema=schema or None, autoload_with=database, resolve_fks=False)
        return table.alias("whole row")  # type: ignore[return-value]

    @cached_property
    def _time(self) -> sql.ColumnElement[date] | None:
        found = next((each for each in self._table.columns if column_key(each.name) == self._time_key), None)
        if self._time_key and (found is None or not isinstance(found.type, sql.Date | sql.DateTime)):
            raise DriftgateError(f"The table {self._name} has no column {self._time_key} of type timestamp or date.")
        return found

    @contextmanager
    def _connected(self) -> Iterator[sql.Connection]:
        try:
            engine = sql.create_engine(self._url, poolclass=sql.NullPool, connect_args={"connect_timeout": 10})
            with engine.connect() as database:
                yield database.execution_options(postgresql_readonly=True)
        except sql.exc.NoSuchTableError:
            raise DriftgateError(f"The database has no table {self._name}.") from None
        except (sql.exc.SQLAlchemyError, pd.errors.DatabaseError, ImportError, ValueError) as error:
            cause = str(getattr(error, "orig", error)).strip().splitlines()[0]
            raise DriftgateError(f"Can't read the table {self._name}: {cause}") from None
