"""The reviews' database: SQLite or PostgreSQL. Rows are only ever added, so it is its own history."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import sqlalchemy as sql
from sqlalchemy.schema import CreateTable

from drift_core.addresses import require_plain_location
from drift_core.database import database_url, first_line_of
from drift_core.errors import DriftgateError
from drift_core.settings import beside_settings

FORMAT_VERSION = 1

Outcome = Literal["mistake", "explained", "asked"]


@dataclass(frozen=True)
class Review:
    year: int
    municipality_code: str
    outcome: Outcome
    by: str
    note: str
    # In UTC, as ISO text, which both databases keep alike.
    recorded_at: str
    # What the reviewer saw: the value, its multiple of the peers', and its entry's grounds.
    declared_brl: float | None
    against_peers: float | None
    grounds: dict[str, float | None]

    def saw(self, declared_brl: float | None, grounds: Mapping[str, float | None]) -> bool:
        """Whether the value, and each share that met a rule, are still what the reviewer saw."""
        shares = {rule: share for rule, share in self.grounds.items() if share is not None}
        return declared_brl == self.declared_brl and shares.items() <= grounds.items()

    @property
    def statement(self) -> tuple[object, ...]:
        """The same for a review that is given twice, as when a sheet is imported again."""
        return self.year, self.municipality_code, self.declared_brl, self.outcome, self.by, self.note


_TABLES = sql.MetaData()
_REVIEWS = sql.Table(
    "reviews",
    _TABLES,
    sql.Column("id", sql.Integer, primary_key=True),
    sql.Column("year", sql.Integer, nullable=False),
    *(
        sql.Column(name, sql.Text, nullable=False)
        for name in ("municipality_code", "outcome", "by", "note", "recorded_at")
    ),
    *(sql.Column(name, sql.Double) for name in ("declared_brl", "against_peers")),
    sql.Column("grounds", sql.JSON, nullable=False),
)
_FORMAT = sql.Table("reviews_format", _TABLES, sql.Column("format_version", sql.Integer, nullable=False))


class ReviewStore:
    def __init__(self, location: str) -> None:
        """A SQLAlchemy URL, or an SQLite file. A relative path starts from the settings file."""
        if "://" in location:
            url = database_url(location, "`reviews` in the settings")
        else:
            url = sql.URL.create("sqlite", database=require_plain_location(location, "`reviews` in the settings"))
        self._file = beside_settings(Path(url.database or "reviews.db")) if url.get_backend_name() == "sqlite" else None
        self._url = url.set(database=str(self._file)) if self._file else url

    def __str__(self) -> str:
        return str(self._file or f"{self._url.host}/{self._url.database}")

    def history(self) -> list[Review]:
        """Oldest first. Reading creates nothing."""
        if self._file and not self._file.exists():
            return []
        with self._connected("read") as database:
            if not self._has_tables(database):
                return []
            rows = database.execute(
                sql.select(*(_REVIEWS.c[name] for name in Review.__annotations__)).order_by(_REVIEWS.c.id)
            )
            return [Review(*row) for row in rows]

    def append(self, reviews: Sequence[Review]) -> None:
        """All of them, or none."""
        with self._connected("write to") as database:
            if not self._has_tables(database):
                self._create_tables(database)
            database.execute(_REVIEWS.insert(), [asdict(review) for review in reviews])
            database.commit()

    def _has_tables(self, database: sql.Connection) -> bool:
        if not sql.inspect(database).has_table(_FORMAT.name):
            return False
        if (
            version := database.scalar(sql.select(sql.func.max(_FORMAT.c.format_version)))
        ) and version > FORMAT_VERSION:
            raise DriftgateError(f"The reviews in {self} are of a later format. Upgrade Driftgate.")
        return bool(version)

    def _create_tables(self, database: sql.Connection) -> None:
        with suppress(sql.exc.IntegrityError):  # Another reviewer's first outcome made them at the same moment.
            for table in (_REVIEWS, _FORMAT):
                database.execute(CreateTable(table, if_not_exists=True))
            database.execute(_FORMAT.insert(), {"format_version": FORMAT_VERSION})
            database.commit()
        database.rollback()

    @contextmanager
    def _connected(self, action: str) -> Iterator[sql.Connection]:
        patience = {"timeout": 15} if self._file else {"connect_timeout": 5}
        try:
            if self._file:
                self._file.parent.mkdir(parents=True, exist_ok=True)
            with sql.create_engine(self._url, poolclass=sql.NullPool, connect_args=patience).connect() as database:
                yield database
        except (sql.exc.SQLAlchemyError, OSError, ImportError) as error:
            raise DriftgateError(f"Can't {action} the reviews in {self}: {first_line_of(error)}") from None
