"""One file per asset and partition, handed out only if it is whole and built from the inputs in hand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from drift_core.errors import DriftgateError
from drift_core.storage import artifacts
from drift_core.storage.folder import STORE, Folder


class UnavailableError(DriftgateError):
    """A stored value is missing, out of date or damaged."""


@dataclass(frozen=True)
class ArtifactStore:
    folder: Folder
    namespace: str
    # The type that each asset holds.
    kinds: Mapping[str, type]
    # A fingerprint of everything that an asset's partition depends on.
    stamp_of: Callable[[str, str | None], str]

    def path(self, asset: str, partition: str | None) -> str:
        name = asset if partition is None else f"{asset}/{partition.replace('|', '-')}"
        suffix = "parquet" if artifacts.holds_table(self.kinds[asset]) else "json"
        return f"{STORE}/{self.namespace}/{name}.{suffix}"

    def save(self, asset: str, partition: str | None, value: object) -> None:
        self.folder.write(self.path(asset, partition), artifacts.encode(value, self.stamp_of(asset, partition)))

    def load(self, asset: str, partition: str | None) -> object:
        def refusal(state: str) -> UnavailableError:
            name = asset if partition is None else f"{asset} for {partition}"
            return UnavailableError(f"{name} {state}. Materialise {name} first, with the assets before it.")

        content = self.folder.read(self.path(asset, partition))
        if content is None:
            raise refusal("has not been built from this data")
        try:
            artifact = artifacts.decode(content)
        except artifacts.DamagedArtifactError:
            raise refusal("is damaged: its file fails its checksum") from None
        if artifact.stamp != self.stamp_of(asset, partition):
            raise refusal("is stale: the data, settings or code changed after it was built")
        return artifact.build(self.kinds[asset])
