"""Keeps what Dagster shows of each year true to the output folder.

Dagster can't take back one partition's materialisation, so a later observation says what became of its queue.
"""

from collections.abc import Mapping

import dagster as dg

from drift_core.alerts.settings import AlertSettings
from drift_core.display import markdown
from drift_core.display.language import Text
from drift_core.errors import DriftgateError
from drift_core.orchestration.backfills import stop_waiting_for
from drift_core.orchestration.conditions import show_automation_as_it_is
from drift_core.orchestration.history import (
    built_version,
    latest_materialisation,
    latest_observation,
)
from drift_core.orchestration.metadata import Metadata
from drift_core.orchestration.sources import materialise_if_changed, observe_changes
from drift_core.storage.encoding import fingerprint
from education_finance_assets.defs.metadata import GROUP, page_of
from education_finance_assets.defs.progress import report_progress
from education_finance_assets.defs.sources import read_sources
from education_finance_assets.outputs.overview import Overview, YearSummary, overview_of, overview_of_served
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study

QUEUE, OVERVIEW = "review_queue", "overview"
AUTOMATION = "keep_years_current"


def of_year(study: Study, summary: YearSummary) -> Metadata:
    """Every event has every key, so that none of an earlier event's figures shows through.

    No municipality is named: the history would go on showing it after its queue was withdrawn.
    """
    has_queue = summary.signals is not None
    return {
        "status": summary.status if has_queue else f"{summary.status}: no queue",
        "why": str(summary.explanation),
        "page": page_of(study, summary.year) if summary.page else "none",
        "signals": summary.signals if has_queue else "none",
        "own_history_signals": summary.own_history_signals if has_queue else "none",
        "dagster/row_count": summary.signals or 0,
        "release": study.release.identity.title,
    }


def observation(study: Study, summary: YearSummary) -> dg.AssetObservation:
    return dg.AssetObservation(QUEUE, partition=str(summary.year), metadata=of_year(study, summary))


def report_withdrawals(instance: dg.DagsterInstance, study: Study, reasons: Mapping[int, str]) -> None:
    for year, why in reasons.items():
        summary = YearSummary(year, "withdrawn", Text.joined([f"Its results were withdrawn: {why}."]))
        instance.report_runless_asset_event(observation(study, summary))


def report_years(instance: dg.DagsterInstance, study: Study) -> Overview:
    current = overview_of(study)
    for summary in current.years:
        event, shown = observation(study, summary), _shown(instance, summary.year)
        # The reason for a withdrawal says more than that there are no results.
        says_enough = summary.status == "not built" and (not shown or str(shown.get("status")).startswith("withdrawn"))
        if not says_enough and shown != {key: value.value for key, value in event.metadata.items()}:
            instance.report_runless_asset_event(event)
    _report_overview(instance, current)
    return current


def look_at_inputs(instance: dg.DagsterInstance) -> int:
    """The sensor's work. It fails if nothing can run, which is alerted on, and leaves the years as they are."""
    show_automation_as_it_is(instance, AUTOMATION)
    try:
        study = Study.open(EducationSettings.load_served())
    except DriftgateError:
        _report_overview(instance, overview_of_served())
        raise
    changed = observe_changes(instance, read_sources(study))
    founding = [str(year) for year in study.years if study.is_founding(year)]
    stop_waiting_for(instance, QUEUE, founding)
    if any(built_version(instance, QUEUE, year) for year in founding):
        # Nothing less takes a partition's colour away. Runs keep their logs.
        instance.wipe_assets([dg.AssetKey(QUEUE)])
    current = report_years(instance, study)
    report_progress(instance, study.settings, current)
    if trouble := current.trouble:
        raise DriftgateError(trouble)
    return changed


@dg.asset(name=OVERVIEW, group_name=GROUP, kinds={"html"})
def overview() -> dg.MaterializeResult[None]:
    """Start here: every year, with its verdict and a link to its page. It follows each change without a run."""
    metadata, version = _of_overview(overview_of_served())
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version))


def _report_overview(instance: dg.DagsterInstance, current: Overview) -> None:
    materialise_if_changed(instance, OVERVIEW, *_of_overview(current))


def _of_overview(current: Overview) -> tuple[Metadata, str]:
    try:
        desk = AlertSettings.load().pages_url
    except DriftgateError:  # The overview says so itself.
        desk = AlertSettings().pages_url
    rows = [
        (
            each.year,
            each.status,
            each.signals,
            ", ".join(each.failed_gates),
            str(each.explanation),
            "; ".join(map(str, each.decisions)),
        )
        for each in current.years
    ]
    headings = ["Year", "Verdict", "Signals", "Failed gates", "Why", "Decisions"]
    links = {
        f"{each.year}: {each.status}" + ("" if each.signals is None else f", {each.signals} signals"): each.year
        for each in current.years
        if each.page
    }
    metadata = {
        "state": f"Nothing can run. {current.trouble}" if current.trouble else "The inputs can be read.",
        "page": dg.MetadataValue.url(f"{desk}/"),
        "years": dg.MetadataValue.md(markdown.table(headings, rows)),
        **{title: dg.MetadataValue.url(f"{desk}/{EducationSettings.name}/{year}/") for title, year in links.items()},
        "release": current.source,
    }
    return metadata, fingerprint(current, desk)


def _shown(instance: dg.DagsterInstance, year: int) -> dict[str, object]:
    """The metadata of the year's latest event."""
    records = filter(
        None, (latest(instance, QUEUE, str(year)) for latest in (latest_materialisation, latest_observation))
    )
    last = max(records, key=lambda record: record.storage_id, default=None)
    event = last and (last.asset_materialization or last.asset_observation)
    return {key: value.value for key, value in event.metadata.items()} if event else {}
