"""Dagster's own cost: `python -m benchmarks.idle one` runs one idle asset over 500 partitions."""

import dagster as dg

from drift_core.orchestration.runner import open_instance, run_job

KEYS = [str(number) for number in range(500)]


@dg.asset(partitions_def=dg.StaticPartitionsDefinition(KEYS), backfill_policy=dg.BackfillPolicy.single_run())
def idle() -> None:
    pass


with open_instance() as instance:
    job = dg.Definitions(assets=[idle], jobs=[dg.define_asset_job("job")]).resolve_job_def("job")
    tags = {"dagster/asset_partition_range_start": KEYS[0], "dagster/asset_partition_range_end": KEYS[-1]}
    run_job(job, instance, tags=tags)
