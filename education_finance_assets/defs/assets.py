"""The assets. Each takes its inputs, calls the method and attaches metadata."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from drift_core.orchestration.io_manager import current_partitions
from education_finance_assets.defs import checks, metadata
from education_finance_assets.method.declarations import Declarations
from education_finance_assets.method.drift_report import build_drift_report
from education_finance_assets.method.lists.queue import build_queue
from education_finance_assets.method.model.features import Features
from education_finance_assets.method.registry import build_registry
from education_finance_assets.outputs import publication
from education_finance_assets.outputs.judged_year import JudgedYear
from education_finance_assets.study import Study

GROUP = "education_finance_assets"


def build_assets(years: Sequence[int]) -> list[dg.AssetsDefinition]:
    keys = [str(year) for year in years]
    partitions = dg.StaticPartitionsDefinition(keys)
    through_year = dg.StaticPartitionMapping({key: keys[index:] for index, key in enumerate(keys)})
    history_in = {"stored": current_partitions("features", through_year)}

    @dg.asset(group_name=GROUP)
    def release(study: dg.ResourceParam[Study]) -> dg.Output[Any]:
        """The pinned release of municipal declarations. Its manifest and every file match their hashes."""
        return dg.Output(study.release.identity, metadata=metadata.of_release(study))

    @dg.asset(deps=[release], partitions_def=partitions, group_name=GROUP)
    def declarations(context: dg.AssetExecutionContext, study: dg.ResourceParam[Study]) -> dg.Output[Any]:
        """One year's declarations to SIOPE, a row per municipality, in their proper types."""
        declared = study.declarations(int(context.partition_key))
        return dg.Output(declared, metadata=metadata.of_declarations(declared))

    @dg.asset(partitions_def=partitions, group_name=GROUP)
    def features(study: dg.ResourceParam[Study], declarations: Declarations) -> dg.Output[Any]:
        """Each municipality's peer group, and its investment per student against the year's national median."""
        built = study.features(declarations)
        return dg.Output(built, metadata=metadata.of_features(built))

    @dg.asset(ins=history_in, partitions_def=partitions, group_name=GROUP)
    def baselines(
        context: dg.AssetExecutionContext, study: dg.ResourceParam[Study], stored: dict[str, Features]
    ) -> dg.Output[Any]:
        """The peer and global baselines, fitted on earlier trusted years, with their registry."""
        year = int(context.partition_key)
        if study.is_founding(year):
            return dg.Output(None, metadata=metadata.FOUNDING)
        registry = build_registry(year, study.history(year, stored), study.policy)
        return dg.Output(registry, metadata=metadata.of_registry(registry))

    @dg.asset(
        ins=history_in,
        deps=[baselines],
        check_specs=checks.gate_specs(partitions),
        partitions_def=partitions,
        group_name=GROUP,
    )
    def drift_report(
        context: dg.AssetExecutionContext,
        study: dg.ResourceParam[Study],
        declarations: Declarations,
        stored: dict[str, Features],
    ) -> Iterator[Any]:
        """The year against the latest trusted year before it. If any of its six gates fails, there is no queue."""
        year = int(context.partition_key)
        history = study.history(year, stored)
        if study.is_founding(year):
            yield dg.Output(None, metadata=metadata.FOUNDING | {metadata.INPUTS_ID: study.inputs_id(year)})
            yield from checks.founding_results(history[year])
            return
        registry = study.registry(year)
        report = build_drift_report(declarations, history, registry, study.policy.limits)
        judged = JudgedYear(study, history, registry, report)
        publication.publish_verdict(judged)
        yield dg.Output(judged.report, metadata=metadata.of_drift_report(judged))
        yield from checks.gate_results(judged, declarations)

    @dg.asset(ins=history_in, deps=[baselines, drift_report], partitions_def=partitions, group_name=GROUP)
    def review_queue(
        context: dg.AssetExecutionContext, study: dg.ResourceParam[Study], stored: dict[str, Features]
    ) -> dg.Output[None]:
        """Unusual declarations for a person to read: signals, never findings. A blocked year has none."""
        year = int(context.partition_key)
        if study.is_founding(year):
            return dg.Output(None, metadata=metadata.FOUNDING)
        # Blocking checks stop only the run that they are in, so the queue reads the verdict for itself.
        report = study.drift_report(year)
        judged = JudgedYear(study, study.history(year, stored), study.registry(year), report)
        queue = build_queue(judged.history, judged.registry, report.verdict)
        publication.publish_queue(judged, queue)
        return dg.Output(None, metadata=metadata.of_queue(judged, queue))

    return [release, declarations, features, baselines, drift_report, review_queue]
