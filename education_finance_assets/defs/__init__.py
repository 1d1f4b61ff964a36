"""The Dagster layer: thin assets, checks and automation over the method."""

from collections.abc import Callable, Sequence

import dagster as dg

from drift_core.orchestration.io_manager import store_of
from education_finance_assets.defs.assets import build_assets
from education_finance_assets.outputs.publication import withdraw_outdated
from education_finance_assets.study import Study

JOB_NAME = "all_years"


def build_definitions(
    years: Sequence[int], open_study: Callable[[], Study], executor: dg.ExecutorDefinition = dg.in_process_executor
) -> dg.Definitions:
    """The one pipeline, for the UI, the command line and tests. Each run opens its study afresh."""

    @dg.resource(description="The verified release, the limits, the decisions and the output folder.")
    def study() -> Study:
        opened = open_study()
        # Here and not in an asset, so that no selection of assets can leave an outdated queue standing.
        withdraw_outdated(opened)
        return opened

    return dg.Definitions(
        assets=build_assets(years),
        jobs=[dg.define_asset_job(JOB_NAME, description="From the release to the review queue, one run per year.")],
        resources={"study": study, "io_manager": store_of("study")},
        executor=executor,
    )
