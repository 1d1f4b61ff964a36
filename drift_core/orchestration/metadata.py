"""What the UI shows of an asset."""

from collections.abc import Mapping
from typing import Any, TypedDict

import dagster as dg
import pandas as pd

from drift_core.alerts.settings import page_url
from drift_core.display import markdown
from drift_core.settings import JobSettings

Metadata = dict[str, Any]


class Shared(TypedDict):
    """Options that all of a location's assets have."""

    group_name: str
    code_version: str


class SharedAndPartitioned(Shared):
    partitions_def: dg.PartitionsDefinition[str]


def column_schema(columns: Mapping[str, tuple[str, str | None]]) -> Metadata:
    """From each column's type and meaning."""
    described = [dg.TableColumn(name, kind, meaning) for name, (kind, meaning) in columns.items()]
    return {"dagster/column_schema": dg.TableSchema(described)}


def of_table(rows: pd.DataFrame) -> Metadata:
    return {"dagster/row_count": len(rows), "preview": dg.MetadataValue.md(markdown.preview(rows))}


def page_link(settings: JobSettings, name: str, on_desk: str | None = None) -> dg.MetadataValue[Any]:
    """A link that opens, where the desk serves the folder; otherwise the page's path. `on_desk` is a live version."""
    url = page_url(settings, on_desk or name)
    return dg.MetadataValue.url(url) if url else dg.MetadataValue.path(f"{settings.output_location}/{name}")
