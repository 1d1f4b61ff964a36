"""A release on disk: its manifest, and the files that it lists."""

from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ValidationError

from drift_core.errors import DriftgateError, list_faults
from drift_core.storage.encoding import sha256, to_json

MANIFEST_NAME = "release_manifest.json"
TABLE_PATH = "semantic/records.parquet"


class ListedFile(BaseModel):
    path: str
    sha256: str
    bytes: int


class Manifest(BaseModel):
    schema_version: Literal["1.1"]
    privacy_gate: str
    source_id: str | None = None
    git_commit: str | None = None
    founding_through_year: int | None = None
    row_counts: dict[str, int] = {}
    files: list[ListedFile]


def flattened(path: str) -> str:
    """The name under which Kaggle delivers a listed file."""
    return path.replace("/", "_")


def manifest_hash(folder: Path) -> str:
    return sha256(_read(folder / MANIFEST_NAME))


def write_release(folder: Path, rows: pd.DataFrame, source_id: str, founding_through_year: int) -> str:
    """Write into an existing folder, and return the manifest's hash. The same rows give the same bytes."""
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


def read_verified(folder: Path, manifest_sha256: str) -> tuple[Manifest, bytes]:
    """The manifest and the table's bytes. The bytes that were checked are the ones handed on."""
    content = _read(folder / MANIFEST_NAME)
    if sha256(content) != manifest_sha256:
        raise DriftgateError(
            f"The manifest in {folder} has the wrong SHA-256 hash: expected {manifest_sha256}, found "
            f"{sha256(content)}. Restore the pinned release or, if you trust this one, give its hash "
            "with --manifest-sha256."
        )
    try:
        manifest = Manifest.model_validate_json(content)
    except ValidationError as error:
        raise DriftgateError(
            f"{folder / MANIFEST_NAME} is not a valid manifest: {list_faults(error)}. Pin the release again."
        ) from None
    table = None
    for listed in manifest.files:
        content = _read_listed(folder, listed)
        if flattened(listed.path) == flattened(TABLE_PATH):
            table = content
    if table is None:
        raise DriftgateError(f"The manifest in {folder} does not list {TABLE_PATH}. Pin the release again.")
    return manifest, table


def _read_listed(folder: Path, listed: ListedFile) -> bytes:
    as_on_windows = PureWindowsPath(listed.path)  # It takes both kinds of slash.
    flat = folder / flattened(listed.path)
    if as_on_windows.anchor or ".." in as_on_windows.parts or "\0" in listed.path:
        path = None
    else:
        path = flat if flat.exists() else folder / PurePosixPath(listed.path)
    if path is None or not path.resolve().is_relative_to(folder.resolve()):
        raise DriftgateError(
            f"The manifest lists {listed.path!r}, a path that leads outside the release's folder. "
            "Use a release that holds all its files."
        )
    content = _read(path)
    if (sha256(content), len(content)) != (listed.sha256.lower(), listed.bytes):
        raise DriftgateError(
            f"{path} has changed since it was pinned: expected SHA-256 {listed.sha256} and {listed.bytes} "
            f"bytes, found {sha256(content)} and {len(content)}. Copy the release again, or delete a "
            "downloaded one to fetch it afresh."
        )
    return content


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DriftgateError(
            f"The release file {path} is missing or unreadable ({error.strerror}). Check the folder's name, "
            "copy the release again, or delete a downloaded one to fetch it afresh."
        ) from None
