"""Backfills that are under way. Dagster has no public interface to them; its version is pinned."""

from collections.abc import Collection, Sequence

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus, PartitionBackfill


def partitions_in_job_backfills(instance: dg.DagsterInstance, job: str) -> set[str]:
    """Dagster's `in_progress` condition sees only backfills of assets."""
    of_job = (backfill for backfill in _under_way(instance) if backfill.job_name == job)
    return {partition for backfill in of_job for partition in backfill.partition_names or ()}


def stop_waiting_for(instance: dg.DagsterInstance, asset: str, partitions: Collection[str]) -> None:
    """Take partitions that are never materialised out of each backfill, which would otherwise end as failed."""
    key = dg.AssetKey(asset)
    for backfill in _under_way(instance):
        # Only once their runs are out: until then the daemon is writing to the same record.
        if not (data := backfill.asset_backfill_data) or backfill.submitting_run_requests:
            continue
        requested = data.requested_subset.partitions_subsets_by_asset_key.get(key)
        if requested and (futile := [each for each in partitions if each in requested]):
            subset = requested.empty_subset().with_partition_keys(futile)
            dropped = data.requested_subset._replace(
                partitions_subsets_by_asset_key={key: subset}, non_partitioned_asset_keys=set()
            )
            lighter = data._replace(
                target_subset=data.target_subset - dropped, requested_subset=data.requested_subset - dropped
            )
            instance.update_backfill(backfill._replace(asset_backfill_data=lighter))


def _under_way(instance: dg.DagsterInstance) -> Sequence[PartitionBackfill]:
    return instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]))
