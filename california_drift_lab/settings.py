"""The `[lab]` settings."""

from typing import ClassVar, Self

from pydantic import NonNegativeInt, model_validator

from drift_core.settings import JobSettings, SettingsPath


class LabSettings(JobSettings):
    name: ClassVar[str] = "lab"
    source_keys: ClassVar[frozenset[str]] = frozenset({"sample", "data"})

    data: SettingsPath | None = None
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.sample and self.data:
            raise ValueError("give --data or --sample, not both")
        return self
