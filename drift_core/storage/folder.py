"""An output folder, local or in an object store, in which no reader ever sees half a file."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock
from upath import UPath

from drift_core.errors import DriftgateError

STORE = "store"


class Folder:
    def __init__(self, location: str | Path) -> None:
        self._is_local = "://" not in str(location)
        self.root = Path(location) if self._is_local else _remote(str(location))
        self._lock = FileLock(str(self.root / STORE / ".lock")) if self._is_local else nullcontext()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other writers on this machine out, for changes that span several files."""
        with self._explained("write to"), self._lock:
            yield

    def read(self, name: str) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError, NotADirectoryError):
            return (self.root / name).read_bytes()
        return None

    def names(self, subfolder: str = "") -> list[str]:
        with self._explained("read"), suppress(FileNotFoundError, NotADirectoryError):
            return sorted(path.name for path in (self.root / subfolder).iterdir())
        return []

    def files_under(self, subfolder: str) -> list[str]:
        with self._explained("read"):
            found = (path for path in (self.root / subfolder).rglob("*") if path.is_file())
            return sorted(str(path)[len(str(self.root)) :].lstrip("/\\") for path in found)

    def write(self, name: str, content: bytes) -> None:
        with self.exclusive():
            if self._is_local:
                self._write_and_rename(Path(str(self.root / name)), content)
            else:
                (self.root / name).write_bytes(content)  # A single PUT is atomic.

    def replace_together(self, files: Mapping[str, bytes]) -> None:
        """A reader may find some of the files absent, but never an old one beside a new one."""
        with self.exclusive():
            self.remove(*list(files)[1:])
            for name, content in files.items():
                self.write(name, content)

    def remove(self, *names: str) -> None:
        """Remove files in this order, and the folders that this leaves empty."""
        with self.exclusive():
            for name in names:
                (self.root / name).unlink(missing_ok=True)
                if self._is_local:
                    with suppress(OSError):
                        for parent in Path(name).parents[:-1]:
                            (self.root / str(parent)).rmdir()

    def _write_and_rename(self, target: Path, content: bytes) -> None:
        # One name for all writes: the lock makes it safe, and the next write clears a killed one's remains.
        incoming = Path(str(self.root / STORE / ".incoming"))
        try:
            with incoming.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            target.parent.mkdir(parents=True, exist_ok=True)
            incoming.replace(target)
        finally:
            incoming.unlink(missing_ok=True)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # An object store's client raises classes of its own.
            if isinstance(error, DriftgateError) or (self._is_local and not isinstance(error, OSError)):
                raise
            raise DriftgateError(
                f"Can't {action} the output folder {self.root}: {getattr(error, 'strerror', None) or error}. "
                "Check its free space and permissions, or choose another with --output, then run again."
            ) from error


def _remote(url: str) -> UPath:
    try:
        root = UPath(url, use_listings_cache=False)  # A cached listing would hide what other workers write.
        root.fs  # noqa: B018 (loads the store's client)
    except (ImportError, ValueError) as error:
        raise DriftgateError(
            f"Can't open {url}: {error}. Give a folder, or an s3:// URL with the `shared` extra."
        ) from None
    return root
