"""The TOML file of decisions, which people keep in version control and may edit."""

from pathlib import Path
from typing import Self

import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError

from drift_core.errors import DriftgateError, list_faults
from drift_core.settings import read_toml
from education_finance_assets.method.decisions import Decision

FORMAT_VERSION = 1

_HEADER = f"# Decisions about blocked years. Delete an entry to withdraw it.\nformat_version = {FORMAT_VERSION}\n"


class _DecisionFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    decision: tuple[Decision, ...] = ()


def read_decisions(path: Path) -> tuple[Decision, ...]:
    try:
        return _DecisionFile.model_validate(read_toml(path, FORMAT_VERSION)).decision
    except ValidationError as error:
        raise DriftgateError(
            f"{path} has an invalid entry (counting from 0): {list_faults(error)}. Mend or delete that entry."
        ) from None


class DecisionsInHand(BaseModel):
    """The file's state at one moment, which can travel with a run to machines that don't have the file."""

    has_file: bool
    decisions: tuple[Decision, ...]

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(has_file=path.exists(), decisions=read_decisions(path))


def append_decision(path: Path, decision: Decision) -> None:
    """One appending write: comments survive, and so does an entry that somebody else adds at the same moment."""
    fields = {"year": decision.year, "action": decision.action} | decision.model_dump()
    entry = f"\n[[decision]]\n{tomli_w.dumps(fields)}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            start = file.tell()
            content = (entry if start else _HEADER + entry).encode()
            if file.write(content) < len(content):
                file.truncate(start)
                raise OSError("the disk is full")
    except OSError as error:
        raise DriftgateError(f"Can't write {path}: {error}. Choose another file with --decisions.") from None
