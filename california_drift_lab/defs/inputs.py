"""The lab's settings as Dagster sees them: a resource for the Launchpad, and source assets for the graph."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from pydantic import Field
from threadpoolctl import threadpool_limits

from california_drift_lab.defs.metadata import GROUP
from california_drift_lab.lab import Lab
from california_drift_lab.outputs.files import require_safe_to_run, withdraw_outdated
from california_drift_lab.settings import LabSettings
from drift_core.orchestration.history import built_versions, is_being_built
from drift_core.orchestration.settings_resource import SettingsResource, notices_in_log
from drift_core.orchestration.sources import Reading, observe_changes, source_assets

DATA, SEED = "housing_source", "batch_seed"
GRID_ASSET = "batch_results"


class LabResource(SettingsResource[Lab]):
    """The data's source, the seed and the output folder, as under [lab] in the settings file."""

    data: str | None = Field(description="StatLib's cal_housing.data. Without it, the table is downloaded.")
    seed: int = Field(description="The seed of the batch draws.")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Lab]:
        lab = Lab(LabSettings.checked(self.values_for(LabSettings)))
        # The tables are small, and OpenMP's threads crawl when they share cores with the daemon.
        with notices_in_log(context), threadpool_limits(1, user_api="openmp"):
            require_safe_to_run(lab, self.replace)
            withdraw_outdated(lab)
            if context.instance and not context.instance.is_ephemeral:
                observe_changes(context.instance, read_sources(lab))
            yield lab


def read_sources(lab: Lab) -> Iterator[Reading]:
    yield Reading(DATA, lab.pinned_sha256, {"data": lab.title})
    yield Reading(SEED, str(lab.settings.seed), {"seed": lab.settings.seed})


def look_at_inputs(instance: dg.DagsterInstance) -> int:
    """The sensor's work. A run's own settings, such as a seed from the Launchpad, hold until it ends."""
    lab = Lab(LabSettings.load_served())
    if is_being_built(instance, GRID_ASSET):
        return 0
    if set(built_versions(instance, GRID_ASSET).values()) - {lab.store.stamp_of(GRID_ASSET, None)}:
        # Dagster leaves a stale partition green, and can only forget all of an asset's. Runs keep their logs.
        instance.wipe_assets([dg.AssetKey(GRID_ASSET)])
    return observe_changes(instance, read_sources(lab))


SOURCES = source_assets(
    "read_lab_inputs",
    [
        dg.AssetSpec(name, description=meaning, kinds={"toml"}, group_name=GROUP)
        for name, meaning in {
            DATA: "Which table the lab runs on, by the hash that its values must have.",
            SEED: "The seed of the batch draws, from the settings.",
        }.items()
    ],
    "lab",
    read_sources,
)
