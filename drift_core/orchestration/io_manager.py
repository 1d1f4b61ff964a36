"""Dagster's way into the artifact store."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import dagster as dg

from drift_core.storage.store import ArtifactStore, UnavailableError

_BY_PARTITION = "by_partition"


def current_partitions(asset: str, mapping: dg.PartitionMapping) -> dg.AssetIn:
    """An input that maps partition keys to values, and leaves out those that are missing, stale or damaged."""
    return dg.AssetIn(asset, partition_mapping=mapping, metadata={_BY_PARTITION: True})


def stamped(
    context: dg.AssetExecutionContext, store: ArtifactStore, value: object, metadata: Mapping[str, Any] | None = None
) -> dg.Output[Any]:
    """An output whose data version is its stamp, so that Dagster and the store agree on what is out of date."""
    partition = context.partition_keys[0] if context.assets_def.partitions_def else None
    stamp = store.stamp_of(context.asset_key.path[-1], partition)
    return dg.Output(value, metadata=metadata, data_version=dg.DataVersion(stamp))


class ArtifactIOManager(dg.IOManager):
    """Stores a value, or a dict of one value per partition. None stores nothing."""

    def __init__(self, store: ArtifactStore) -> None:
        self._store = store

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        if obj is None:
            return
        if not isinstance(obj, dict):
            obj = {context.asset_partition_key if context.has_asset_partitions else None: obj}
        for partition, value in obj.items():
            self._store.save(context.asset_key.path[-1], partition, value)

    def load_input(self, context: dg.InputContext) -> object:
        asset = context.asset_key.path[-1]
        if not (context.definition_metadata or {}).get(_BY_PARTITION):
            return self._store.load(asset, context.asset_partition_key if context.has_asset_partitions else None)
        values = {}
        for partition in sorted(context.asset_partition_keys):
            with suppress(UnavailableError):
                values[partition] = self._store.load(asset, partition)
        return values


def store_of(resource: str) -> dg.IOManagerDefinition:
    """The IO manager over the `store` attribute of another resource."""

    @dg.io_manager(required_resource_keys={resource}, description="One checked file per asset and partition.")
    def io_manager(context: dg.InitResourceContext) -> ArtifactIOManager:
        return ArtifactIOManager(getattr(context.resources, resource).store)

    return io_manager
