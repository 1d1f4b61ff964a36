"""Errors whose message is written for the user: it names the cause and the way out."""

from pydantic import ValidationError


class DriftgateError(Exception):
    """The work can't be done with these inputs."""


class UsageError(DriftgateError):
    """The request itself makes no sense, whatever the data."""


class BlockedError(DriftgateError):
    """Something was asked for that a gate forbids."""


def list_faults(error: ValidationError) -> str:
    """Name each invalid field without quoting its value, which may be a secret."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".replace("Value error, ", "").removeprefix(": ")
        for fault in error.errors()
    )
