"""What is said to the user when things go wrong. A message names the cause and the way out, and no secret."""

import logging
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

# What a run did that nobody asked for in so many words. The terminal and Dagster both show it.
notices = logging.getLogger("driftgate.notices")

# One slash is enough, because a path made of a URL loses the other. A password may hold slashes itself.
_USER_IN_URL = re.compile(r"(?<=:/)(/?)(?:[^\s/:]*:\S*|[^\s/]*)@")
_QUERY_IN_URL = re.compile(r"(:/[^\s?]*)\?[^\s'\"]+")


def without_credentials(text: str) -> str:
    """The text, less the user, password and query of each URL in it."""
    return _QUERY_IN_URL.sub(r"\1", _USER_IN_URL.sub(r"\1", text))


class DriftgateError(Exception):
    """The work can't be done with these inputs."""

    def __init__(self, message: str) -> None:
        super().__init__(without_credentials(message))


class UsageError(DriftgateError):
    """The request itself makes no sense, whatever the data."""


class BlockedError(DriftgateError):
    """Something was asked for that a gate forbids."""


def list_faults(error: "ValidationError") -> str:
    """Name each invalid field without quoting its value, which may be a secret."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".replace("Value error, ", "").removeprefix(": ")
        for fault in error.errors()
    )
