"""One file per asset and partition, handed out only if it is whole and built from the inputs in hand.

The store needs no record of what it wrote: a file's own checksum shows that it is ours and unchanged.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from drift_core.errors import DriftgateError, notices
from drift_core.storage import artifacts
from drift_core.storage.folder import STORE, Folder
from drift_core.storage.publication import RECORDS


class UnavailableError(DriftgateError):
    """A stored value is missing, out of date or damaged."""

    def __init__(self, name: str, state: str) -> None:
        self.finding = f"{name} {state}"
        super().__init__(f"{self.finding}. Materialise {name} first, with the assets before it.")


@dataclass(frozen=True)
class ArtifactStore:
    folder: Folder
    namespace: str
    # The type that each asset holds.
    kinds: Mapping[str, type]
    # A fingerprint of everything that an asset's partition depends on. It is the data version in Dagster.
    stamp_of: Callable[[str, str | None], str]

    @property
    def _root(self) -> str:
        return f"{STORE}/{self.namespace}"

    def path(self, asset: str, partition: str | None) -> str:
        name = asset if partition is None else f"{asset}/{partition}"
        suffix = "parquet" if artifacts.holds_table(self.kinds[asset]) else "json"
        return f"{self._root}/{name}.{suffix}"

    def require_room(self, partitions: Iterable[tuple[str, str | None]]) -> None:
        """Among files of ours, one that fails its checksum is a changed one of ours. Among none, it is foreign."""
        paths = {self.path(asset, partition) for asset, partition in partitions}
        is_ours = self.folder.names(RECORDS) or any(intact_files(self.folder, self.namespace))
        self.folder.require_room(paths, [] if is_ours else paths & {*self.folder.files_under(self._root)})

    def save(self, asset: str, partition: str | None, value: object) -> None:
        path = self.path(asset, partition)
        content = artifacts.encode(value, _title(asset, partition), self.stamp_of(asset, partition))
        with self.folder.exclusive():
            if (present := self.folder.read(path)) == content:
                return
            if present is not None and not artifacts.is_intact(present):
                notices.warning(f"{path} fails its checksum. It is kept as {self.folder.keep(path)}.")
            self.folder.write(path, content)

    def load(self, asset: str, partition: str | None) -> object:
        name = _title(asset, partition)

        content = self.folder.read(self.path(asset, partition))
        if content is None:
            raise UnavailableError(name, "has not been built from this data")
        try:
            artifact = artifacts.decode(content)
        except artifacts.DamagedArtifactError:
            raise UnavailableError(name, "is damaged: its file fails its checksum") from None
        if (artifact.name, artifact.stamp) != (name, self.stamp_of(asset, partition)):
            raise UnavailableError(name, "is stale: the data, settings or code changed after it was built")
        return artifact.build(self.kinds[asset])


def intact_files(folder: Folder, subfolder: str) -> Iterator[str]:
    """The files in this part of the store that are ours and unchanged."""
    paths = (path for path in folder.files_under(f"{STORE}/{subfolder}") if path.endswith((".json", ".parquet")))
    return (path for path in paths if artifacts.is_intact(folder.read(path) or b""))


def _title(asset: str, partition: str | None) -> str:
    return asset if partition is None else f"{asset} for {partition}"
