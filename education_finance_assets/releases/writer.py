"""Lays a table out as a release. The same rows always give the same bytes."""

from pathlib import Path

import pandas as pd

from drift_core.encoding import sha256, to_json
from education_finance_assets.releases.manifest import MANIFEST_NAME, TABLE_PATH, ListedFile, Manifest, flattened


def write_release(folder: Path, rows: pd.DataFrame, source_id: str, founding_through_year: int) -> str:
    """Write into an existing folder, and return the manifest's hash."""
    table = rows.to_parquet(index=False)
    manifest = Manifest(
        schema_version="1.1",
        privacy_gate="not_checked",
        source_id=source_id,
        founding_through_year=founding_through_year,
        row_counts={"semantic": len(rows)},
        files=[ListedFile(path=TABLE_PATH, sha256=sha256(table), bytes=len(table))],
    )
    (folder / flattened(TABLE_PATH)).write_bytes(table)
    (folder / MANIFEST_NAME).write_bytes(to_json(manifest))
    return sha256(to_json(manifest))
