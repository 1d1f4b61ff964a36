"""The Dagster layer: thin assets, checks and automation over the method."""

from collections.abc import Sequence

import dagster as dg

from drift_core.orchestration.io_manager import store_of
from education_finance_assets.defs.assets import build_assets
from education_finance_assets.defs.resources import StudyResource

JOB_NAME = "all_years"


def build_definitions(
    years: Sequence[int],
    study: StudyResource | dg.ResourceDefinition,
    executor: dg.ExecutorDefinition = dg.in_process_executor,
) -> dg.Definitions:
    """The one pipeline, for the UI, the command line and tests."""
    assets = build_assets(years)
    everything = dg.AssetSelection.assets(*assets)
    return dg.Definitions(
        assets=assets,
        jobs=[dg.define_asset_job(JOB_NAME, everything, description="From the inputs to the queue, one run per year.")],
        resources={"study": study, "io_manager": store_of("study")},
        executor=executor,
    )
