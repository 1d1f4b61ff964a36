"""The Dagster layer: thin assets and checks over the lab's method."""

from collections.abc import Callable, Iterator

import dagster as dg
from threadpoolctl import threadpool_limits

from california_drift_lab.defs import assets
from california_drift_lab.lab import Lab
from california_drift_lab.method.grid import GRID
from drift_core.orchestration.io_manager import store_of

JOB_NAME = "whole_lab"
STRESS_JOB_NAME = "stress_tests"
WHOLE_GRID = {
    "dagster/asset_partition_range_start": next(iter(GRID)),
    "dagster/asset_partition_range_end": next(reversed(GRID)),
}


def build_definitions(
    open_lab: Callable[[], Lab], executor: dg.ExecutorDefinition = dg.in_process_executor
) -> dg.Definitions:
    """The one pipeline, for the UI, the command line and tests."""

    @dg.resource(description="The data's source, the seed and the output folder.")
    def lab() -> Iterator[Lab]:
        # The tables are small, and OpenMP's threads crawl when they share cores with the daemon.
        with threadpool_limits(1, user_api="openmp"):
            yield open_lab()

    return dg.Definitions(
        assets=dg.load_assets_from_modules([assets], group_name="california_drift_lab"),
        jobs=[
            dg.define_asset_job(
                JOB_NAME,
                dg.AssetSelection.assets(assets.lab_report).upstream(),
                description="From the data to the report. Select all partitions.",
            ),
            dg.define_asset_job(
                STRESS_JOB_NAME,
                dg.AssetSelection.assets(assets.stress_results).upstream(),
                description="From the data to the second experiment.",
            ),
        ],
        resources={"lab": lab, "io_manager": store_of("lab")},
        executor=executor,
    )
