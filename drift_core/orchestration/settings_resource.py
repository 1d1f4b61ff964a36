"""How a location's settings reach its runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import dagster as dg
from pydantic import Field

from drift_core.errors import notices
from drift_core.settings import JobSettings

_Opened = TypeVar("_Opened")


class SettingsResource(dg.ConfigurableResource[_Opened]):
    """The Launchpad shows these fields, and can change them for one run.

    Their defaults are the settings at the time that the definitions were loaded, which each run's process does afresh.
    """

    sample: bool = Field(description="Use generated data.")
    output: str = Field(description="The output folder, or an s3:// URL.")
    replace: bool = Field(False, description="Go on, although real results in the output folder will be withdrawn.")

    @classmethod
    def of(cls, settings: JobSettings, **for_this_run: Any) -> Self:
        values = settings.model_dump(mode="json", include=set(cls.model_fields))
        values.update(output=settings.output_location, **for_this_run)
        return cls(**values)

    def values_for(self, kind: type[JobSettings]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields if name in kind.model_fields}


@contextmanager
def notices_in_log(context: dg.InitResourceContext | dg.AssetExecutionContext) -> Iterator[None]:
    """Put each notice in the run's event log."""

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            assert context.log
            context.log.warning(record.getMessage())

    notices.addHandler(forwarder := Forwarder())
    try:
        yield
    finally:
        notices.removeHandler(forwarder)
