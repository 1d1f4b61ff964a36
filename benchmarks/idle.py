"""Dagster's own cost. `python -m benchmarks.idle one|education|lab` runs assets that do nothing."""

import sys

import dagster as dg

from drift_core.orchestration.runner import open_instance, run_job


def idle_twin(real: dg.AssetsDefinition) -> dg.AssetsDefinition:
    """The same key, dependencies, partitions and checks, with no work and nothing stored."""
    (spec,) = real.specs

    @dg.multi_asset(
        name=spec.key.path[-1], specs=[spec], check_specs=list(real.check_specs), backfill_policy=real.backfill_policy
    )
    def idle():
        yield dg.MaterializeResult(
            check_results=[dg.AssetCheckResult(check_name=check.name, passed=True) for check in real.check_specs]
        )

    return idle


def idle_job(assets: list[dg.AssetsDefinition]) -> dg.JobDefinition:
    return dg.Definitions(assets=assets, jobs=[dg.define_asset_job("idle")]).resolve_job_def("idle")


def one_asset(instance: dg.DagsterInstance) -> None:
    keys = [str(number) for number in range(500)]

    @dg.asset(partitions_def=dg.StaticPartitionsDefinition(keys), backfill_policy=dg.BackfillPolicy.single_run())
    def idle() -> None:
        pass

    tags = {"dagster/asset_partition_range_start": keys[0], "dagster/asset_partition_range_end": keys[-1]}
    run_job(idle_job([idle]), instance, tags=tags)


def education(instance: dg.DagsterInstance) -> None:
    from education_finance_assets.defs.assets import build_assets

    years = range(2021, 2026)
    job = idle_job([idle_twin(asset) for asset in build_assets(years) if asset.is_materializable])
    for year in years:
        run_job(job, instance, str(year))


def lab(instance: dg.DagsterInstance) -> None:
    from california_drift_lab.defs import WHOLE_GRID, assets

    real = [asset for asset in dg.load_assets_from_modules([assets]) if asset.key != assets.stress_results.key]
    run_job(idle_job([idle_twin(asset) for asset in real]), instance, tags=WHOLE_GRID)


with open_instance() as opened:
    {"one": one_asset, "education": education, "lab": lab}[sys.argv[1]](opened)
