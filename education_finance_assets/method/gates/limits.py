"""The limits that the gates hold a year to."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

_Ceiling = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
# So that 5, meant as 5%, can't switch a gate off.
_Share = Annotated[_Ceiling, Field(le=1)]


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    missingness_delta: _Share = 0.10
    psi: _Ceiling = 0.25
    median_log_shift: _Ceiling = 0.30
    # The lowest and the highest ratio that pass. An unchanged year, at 1, always does.
    spread_ratio: tuple[_Share, Annotated[_Ceiling, Field(ge=1)]] = (0.80, 1.25)
    signal_rate: _Share = 0.05

    def allows(self, gate: str, measure: float | None) -> bool:
        """A measure that can't be computed is never allowed."""
        limit = getattr(self, gate)
        low, high = limit if isinstance(limit, tuple) else (float("-inf"), limit)
        return measure is not None and bool(low <= measure <= high)

    def describe(self, gate: str) -> str:
        limit = getattr(self, gate)
        return f"{limit[0]:g} to {limit[1]:g}" if isinstance(limit, tuple) else f"at most {limit:g}"

    @property
    def changed(self) -> list[str]:
        """The gates whose limit is not the default."""
        return [gate for gate, field in Limits.model_fields.items() if getattr(self, gate) != field.default]
