"""The assets. Each takes its inputs, calls the method and attaches metadata."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from drift_core.orchestration.io_manager import current_partitions, stamped
from drift_core.orchestration.metadata import SharedAndPartitioned
from education_finance_assets.defs import checks, columns, metadata, sources
from education_finance_assets.method.declarations import Declarations
from education_finance_assets.method.drift_report import build_drift_report
from education_finance_assets.method.lists.queue import build_queue
from education_finance_assets.method.model.features import Features
from education_finance_assets.method.registry import build_registry
from education_finance_assets.outputs.judged_year import JudgedYear
from education_finance_assets.outputs.year_files import YearFiles
from education_finance_assets.study import CODE, Study


def build_assets(years: Sequence[int]) -> list[dg.AssetsDefinition]:
    keys = [str(year) for year in years]
    partitions = dg.StaticPartitionsDefinition(keys)
    through_year = dg.StaticPartitionMapping({key: keys[index:] for index, key in enumerate(keys)})
    yearly: SharedAndPartitioned = {
        "partitions_def": partitions,
        "group_name": metadata.GROUP,
        "code_version": CODE.version(),
    }
    history_in = {"stored": current_partitions("features", through_year)}
    # Earlier years that aren't stored are derived, so whatever reads the history reads these too.
    inputs = [
        dg.AssetDep(sources.RELEASE),
        dg.AssetDep(sources.LIMITS),
        dg.AssetDep(sources.DECISIONS, partition_mapping=through_year),
    ]

    @dg.asset(deps=[sources.RELEASE], kinds={"pandas", "parquet"}, metadata=columns.DECLARATIONS, **yearly)
    def declarations(context: dg.AssetExecutionContext, study: dg.ResourceParam[Study]) -> dg.Output[Any]:
        """One year's declarations to SIOPE, a row per municipality, in their proper types."""
        declared = study.declarations(int(context.partition_key))
        return stamped(context, study.store, declared, metadata.of_declarations(declared))

    @dg.asset(deps=[sources.DECISIONS], kinds={"pandas", "parquet"}, metadata=columns.FEATURES, **yearly)
    def features(
        context: dg.AssetExecutionContext, study: dg.ResourceParam[Study], declarations: Declarations
    ) -> dg.Output[Any]:
        """Each municipality's peer group, and its investment per student against the year's national median."""
        built = study.features(declarations)
        return stamped(context, study.store, built, metadata.of_features(built))

    @dg.asset(ins=history_in, deps=inputs, kinds={"numpy", "json"}, **yearly)
    def baselines(
        context: dg.AssetExecutionContext, study: dg.ResourceParam[Study], stored: dict[str, Features]
    ) -> dg.Output[Any]:
        """The peer and global baselines, fitted on earlier trusted years, with their registry."""
        year = int(context.partition_key)
        if study.is_founding(year):
            return stamped(context, study.store, None, metadata.FOUNDING)
        registry = build_registry(year, study.history(year, stored), study.policy)
        return stamped(context, study.store, registry, metadata.of_registry(registry))

    @dg.asset(
        ins=history_in,
        deps=[baselines, *inputs, sources.SPREADSHEET_FORMAT],
        check_specs=checks.gate_specs(partitions),
        kinds={"json", "html"},
        **yearly,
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
            yield stamped(context, study.store, None, metadata.FOUNDING)
            yield from checks.founding_results(history[year])
            return
        registry = study.registry(year)
        report = build_drift_report(declarations, history, registry, study.policy.limits)
        judged = JudgedYear(study, history, registry, report)
        YearFiles(study.folder, year).publish_verdict(judged)
        yield stamped(context, study.store, judged.report, metadata.of_drift_report(judged))
        yield from checks.gate_results(judged, declarations)

    @dg.asset(
        ins=history_in,
        deps=[baselines, drift_report, sources.SPREADSHEET_FORMAT],
        kinds={"csv", "json", "html"},
        metadata=columns.SIGNALS,
        **yearly,
    )
    def review_queue(
        context: dg.AssetExecutionContext, study: dg.ResourceParam[Study], stored: dict[str, Features]
    ) -> dg.Output[None]:
        """Unusual declarations for a person to read: signals, never findings. A blocked year has none."""
        year = int(context.partition_key)
        if study.is_founding(year):
            return stamped(context, study.store, None, metadata.FOUNDING)
        # Blocking checks stop only the run that they are in, so the queue reads the verdict for itself.
        report = study.drift_report(year)
        judged = JudgedYear(study, study.history(year, stored), study.registry(year), report)
        queue = build_queue(judged.history, judged.registry, report.verdict)
        YearFiles(study.folder, year).publish_queue(judged, queue)
        return stamped(context, study.store, None, metadata.of_queue(judged, queue))

    return [sources.build_sources(partitions), declarations, features, baselines, drift_report, review_queue]
