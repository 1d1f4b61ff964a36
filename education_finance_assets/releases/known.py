"""Where this user last ran each local release. A hash names one release only, so this can't lead to other data."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from drift_core.storage.lineage import DISTRIBUTION


def remember(manifest_sha256: str, folder: Path) -> None:
    with suppress(OSError):  # It only spares a flag.
        _note(manifest_sha256).parent.mkdir(parents=True, exist_ok=True)
        _note(manifest_sha256).write_text(str(folder), encoding="utf-8")


def folder_of(manifest_sha256: str) -> Path | None:
    with suppress(OSError):
        return Path(_note(manifest_sha256).read_text(encoding="utf-8"))
    return None


def _note(manifest_sha256: str) -> Path:
    return user_cache_path(DISTRIBUTION) / "releases" / manifest_sha256
