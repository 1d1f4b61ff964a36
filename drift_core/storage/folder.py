"""An output folder, local or in an object store, in which no reader ever sees half a file.

It does as it is told. `Publication` and `ArtifactStore` know which files are ours to replace.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path, PurePosixPath

from filelock import FileLock
from upath import UPath

from drift_core.addresses import require_plain_location
from drift_core.errors import DriftgateError

STORE = "store"
# Where a file goes that somebody changed, when a run needs its place. Nothing here is ever removed.
KEPT = "kept"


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
        with self._explained("read"), suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return (self.root / name).read_bytes()
        return None

    def has(self, name: str) -> bool:
        """Whether anything has this name, be it a folder or a broken link."""
        with self._explained("read"):
            return os.path.lexists(str(self.root / name)) if self._is_local else (self.root / name).exists()

    def is_file(self, name: str) -> bool:
        with self._explained("read"):
            return (self.root / name).is_file()

    def require_room(self, names: Iterable[str], foreign: Iterable[str]) -> None:
        """Refuse if there is a `foreign` file, or a file where `names` need a folder."""
        folders = {str(parent) for name in names for parent in PurePosixPath(name).parents[:-1]}
        if in_the_way := sorted({*foreign, *filter(self.is_file, {*folders, KEPT})}):
            raise DriftgateError(
                f"{self.root / in_the_way[0]} is in the way, and Driftgate has no record of writing it, so nothing "
                "was changed. Move it, or choose another folder with --output."
                + (f" Also in the way: {', '.join(in_the_way[1:])}." if in_the_way[1:] else "")
            )

    def names(self, subfolder: str = "") -> list[str]:
        with self._explained("read"), suppress(FileNotFoundError, NotADirectoryError):
            return sorted(path.name for path in (self.root / subfolder).iterdir())
        return []

    def files_under(self, subfolder: str) -> list[str]:
        with self._explained("read"):
            found = (path for path in (self.root / subfolder).rglob("*") if path.is_file())
            return sorted(str(path)[len(str(self.root)) :].lstrip("/\\") for path in found)

    def write(self, name: str, content: bytes, *, is_self_checking: bool = False) -> None:
        """A new file that checks itself need not wait for the disk: after a power cut it is found to be damaged."""
        with self.exclusive():
            if self._is_local:
                self._write_and_rename(name, content, is_self_checking)
            else:
                (self.root / name).write_bytes(content)  # A single PUT is atomic.

    def keep(self, name: str, subfolder: str = "") -> str:
        """Move a file under `kept`, to a name that is free. Returns where it now is."""
        wanted = PurePosixPath(KEPT, subfolder, name)
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted for number in count(1))
        with self.exclusive():
            free = next(str(each) for each in numbered if not self.has(str(each)))
            if self._is_local and not (self.root / name).is_symlink():  # A relative link would break.
                (self.root / free).parent.mkdir(parents=True, exist_ok=True)
                (self.root / name).rename(str(self.root / free))
            else:
                self.write(free, (self.root / name).read_bytes())
            self.remove(name)
        return str(self.root / free)

    def remove(self, *names: str) -> None:
        """Remove files in this order, and the folders that this leaves empty."""
        with self.exclusive():
            for name in names:
                (self.root / name).unlink(missing_ok=True)
                if self._is_local:
                    with suppress(OSError):
                        for parent in Path(name).parents[:-1]:
                            (self.root / str(parent)).rmdir()

    def _write_and_rename(self, name: str, content: bytes, is_self_checking: bool) -> None:
        # One name for all writes: the lock makes it safe, and the next write clears a killed one's remains.
        incoming, target = Path(f"{self.root}/{STORE}/.incoming"), Path(f"{self.root}/{name}")
        try:
            with incoming.open("wb") as file:
                file.write(content)
                if not is_self_checking or target.exists():
                    file.flush()
                    os.fsync(file.fileno())
            if not target.parent.is_dir():
                target.parent.mkdir(parents=True, exist_ok=True)
            incoming.replace(target)
        except BaseException:
            incoming.unlink(missing_ok=True)
            raise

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


def require_no_credentials(location: str) -> str:
    """A folder's URL is printed, logged and shown in the UI, so it may hold no secret."""
    return require_plain_location(location, "The output URL") if "://" in location else location


def _remote(url: str) -> UPath:
    require_no_credentials(url)
    try:
        root = UPath(url, use_listings_cache=False)  # A cached listing would hide what other workers write.
        root.fs  # noqa: B018 (loads the store's client)
    except (ImportError, ValueError) as error:
        raise DriftgateError(
            f"Can't open {url}: {error}. Give a folder, or an s3:// URL with the `shared` extra."
        ) from None
    return root
