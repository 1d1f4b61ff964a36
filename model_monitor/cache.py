"""What a monitor keeps only to be quick. Any run can make it again, so it may be deleted."""

from contextlib import suppress
from typing import Generic, TypeVar, cast

from drift_core.storage.folder import STORE, Folder
from drift_core.storage.store import ArtifactStore, UnavailableError

CACHE = f"{STORE}/cache"

_Value = TypeVar("_Value")


class Cached(Generic[_Value]):
    """One dataclass, which is handed out only while its `basis` is the same."""

    def __init__(self, folder: Folder, name: str, kind: type[_Value], basis: str) -> None:
        self._name, self._store = name, ArtifactStore(folder, "cache", {name: kind}, lambda *_: basis)

    def load(self) -> _Value | None:
        with suppress(UnavailableError):
            return cast(_Value, self._store.load(self._name, None))
        return None

    def save(self, value: _Value) -> None:
        self._store.save(self._name, None, value)
