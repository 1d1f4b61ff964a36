"""A database's address and its errors, in a form that shows no password."""

import re

import sqlalchemy as sql

from drift_core.errors import UsageError

# SQLAlchemy ends a password at its first @, and would show the rest as the host.
_STRAY_AT_SIGN = re.compile(r"://[^:/]*:[^@]*@.*@|[?&]password=[^&]*@", re.DOTALL)


def database_url(address: str, what: str) -> sql.URL:
    try:
        url = sql.make_url(re.sub("^postgres(?=[:+])", "postgresql", address))
    except (sql.exc.ArgumentError, ValueError):
        url = None
    if url is None or (
        url.get_backend_name() != "sqlite" and (_STRAY_AT_SIGN.search(address) or "@" in f"{url.host}{url.database}")
    ):
        raise UsageError(
            f"{what} can't be parsed. It is not shown, as it may hold a password. Write it as "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for an @ in the password."
        )
    return url


def first_line_of(error: Exception) -> str:
    """The driver's own words, without SQLAlchemy's copy of the statement."""
    return str(getattr(error, "orig", error)).strip().splitlines()[0]
