"""What a location's results depend on, as source assets whose data versions Dagster can compare."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import dagster as dg

from drift_core.errors import DriftgateError

_DATA_VERSION_TAG = "dagster/data_version"


@dataclass(frozen=True)
class Reading:
    """The state of one source, or of one of its partitions."""

    source: str
    version: str
    metadata: Mapping[str, Any]
    partition: str | None = None


def source_assets(
    name: str, specs: Sequence[dg.AssetSpec], resource: str, read: Callable[[Any], Iterable[Reading]]
) -> dg.AssetsDefinition:
    """One step that observes the sources. `read` is given the run's `resource`."""

    def observe(context: dg.AssetExecutionContext) -> Iterator[dg.ObserveResult]:
        for reading in read(getattr(context.resources, resource)):
            key = dg.AssetKey(reading.source)
            if key in context.selected_asset_keys and (
                reading.partition is None or reading.partition == context.partition_key
            ):
                yield dg.ObserveResult(key, metadata=reading.metadata, data_version=dg.DataVersion(reading.version))

    define = dg.multi_observable_source_asset(
        name=name, specs=specs, required_resource_keys={resource}, can_subset=True
    )
    return cast(dg.AssetsDefinition, define(observe))


def source_sensor(name: str, read: Callable[[], Iterable[Reading]]) -> dg.SensorDefinition:
    """Observes a source when it changes, so that the graph shows what is out of date before anything runs."""

    @dg.sensor(
        name=name,
        default_status=dg.DefaultSensorStatus.RUNNING,
        minimum_interval_seconds=30,
        description="Records each change to the inputs, so that the graph shows what is out of date and why.",
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        try:
            changed = [reading for reading in read() if reading.version != _observed_version(context.instance, reading)]
        except DriftgateError as error:
            return dg.SensorResult(skip_reason=f"The inputs can't be read. {error}")
        events = [
            dg.AssetObservation(each.source, None, each.metadata, each.partition, {_DATA_VERSION_TAG: each.version})
            for each in changed
        ]
        return dg.SensorResult(asset_events=events, skip_reason=f"Inputs that changed: {len(events)}.")

    return watch


def built_version(instance: dg.DagsterInstance, asset: str, partition: str | None) -> tuple[str, str] | None:
    """The data version and the code version of the latest materialisation; None if there is none."""
    for record in instance.fetch_materializations(_records_of(asset, partition), limit=1).records:
        tags = (record.asset_materialization and record.asset_materialization.tags) or {}
        return tags.get(_DATA_VERSION_TAG, ""), tags.get("dagster/code_version", "")
    return None


def _observed_version(instance: dg.DagsterInstance, reading: Reading) -> str | None:
    for record in instance.fetch_observations(_records_of(reading.source, reading.partition), limit=1).records:
        return record.asset_observation and record.asset_observation.data_version
    return None


def _records_of(asset: str, partition: str | None) -> dg.AssetRecordsFilter:
    return dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[partition] if partition else None)
