"""Questions to Dagster's history."""

import dagster as dg

PARTITION_TAG = "dagster/partition"
DATA_VERSION_TAG = "dagster/data_version"


def latest_materialisation(
    instance: dg.DagsterInstance, asset: str, partition: str | None = None
) -> dg.EventLogRecord | None:
    return next(iter(instance.fetch_materializations(_records_of(asset, partition), limit=1).records), None)


def latest_observation(
    instance: dg.DagsterInstance, asset: str, partition: str | None = None
) -> dg.EventLogRecord | None:
    return next(iter(instance.fetch_observations(_records_of(asset, partition), limit=1).records), None)


def data_version(record: dg.EventLogRecord | None) -> str | None:
    event = record and (record.asset_materialization or record.asset_observation)
    return (event.tags or {}).get(DATA_VERSION_TAG) if event else None


def built_version(instance: dg.DagsterInstance, asset: str, partition: str | None = None) -> str | None:
    return data_version(latest_materialisation(instance, asset, partition))


def built_versions(instance: dg.DagsterInstance, asset: str) -> dict[str, str]:
    """Of every partition that has one."""
    tags = instance.event_log_storage.get_latest_tags_by_partition(
        dg.AssetKey.from_user_string(asset), dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION_TAG]
    )
    return {partition: each[DATA_VERSION_TAG] for partition, each in tags.items()}


def was_last_run_cancelled(instance: dg.DagsterInstance, partition: str) -> bool:
    runs = instance.get_run_records(dg.RunsFilter(tags={PARTITION_TAG: partition}), limit=1)
    return any(run.dagster_run.status == dg.DagsterRunStatus.CANCELED for run in runs)


def is_being_built(instance: dg.DagsterInstance, asset: str) -> bool:
    """Whether the latest run that planned this asset has yet to end."""
    records = instance.get_asset_records([dg.AssetKey.from_user_string(asset)])
    runs = (instance.get_run_by_id(record.asset_entry.last_run_id or "") for record in records)
    return any(run and not run.is_finished for run in runs)


def is_preview(context: dg.SensorEvaluationContext) -> bool:
    """Whether this is the UI's "Preview tick result", which runs a sensor's body for real.

    Only a tick of the daemon has an id, and its log is named for that.
    """
    return context.code_location_origin is not None and not str((context.log_key or [""])[-1]).isdecimal()


def _records_of(asset: str, partition: str | None) -> dg.AssetRecordsFilter:
    key = dg.AssetKey.from_user_string(asset)
    return dg.AssetRecordsFilter(key, asset_partitions=[partition] if partition else None)
