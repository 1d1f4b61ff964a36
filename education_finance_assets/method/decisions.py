"""A person's recorded decisions about a year, each bound to the values that it was made on."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from education_finance_assets.method.cells import comparable
from education_finance_assets.method.declarations import CODE, SCHEMA

_Said = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Decision(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    year: int
    by: _Said
    reason: _Said
    values_sha256: str


class Quarantine(_Decision):
    action: Literal["quarantine"] = "quarantine"
    column: str
    # Empty for a missing value.
    value: str

    @property
    def title(self) -> str:
        return f"Quarantine of {self.column}={self.value} in {self.year}"


class Acceptance(_Decision):
    action: Literal["accept"] = "accept"
    reference_year: int
    reference_sha256: str
    failed_gates: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"Acceptance of {self.year}"


Decision = Annotated[Quarantine | Acceptance, Field(discriminator="action")]


@dataclass(frozen=True)
class Lapse:
    decision: Decision
    because: str

    def __str__(self) -> str:
        return f"{self.decision.title}, by {self.decision.by}, has lapsed: {self.because}."


def values_sha256(rows: pd.DataFrame, column: str | None = None) -> str:
    """A hash of the year's required columns, and one more. It is stored in users' files, so it must never change.

    It ignores what pinning again may alter: row order, the width of numbers, and a code's check digit.
    """
    digest = hashlib.sha256()
    for name in sorted(name for name in rows.columns if name in SCHEMA or name == column):
        cells = rows[name].str[:6] if name == CODE else comparable(rows[name])
        digest.update(name.encode() + cells.isna().to_numpy().tobytes())
        if pd.api.types.is_float_dtype(cells):
            digest.update((cells.fillna(0).to_numpy() + 0.0).astype(np.dtype("<f8")).tobytes())  # -0.0 becomes 0.0
        else:
            digest.update("\0".join(cells.astype("str").fillna("")).encode())
    return digest.hexdigest()
