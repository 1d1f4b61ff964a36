"""The scheduled backfill: a labelled run for each year that is out of date, oldest first."""

from collections.abc import Callable, Sequence

import dagster as dg

from drift_core.errors import DriftgateError, UsageError
from drift_core.orchestration.run_news import PARTITION_TAG
from education_finance_assets.defs.metadata import INPUTS_ID
from education_finance_assets.outputs import publication
from education_finance_assets.study import Study

SCHEDULE_NAME = "bring_years_up_to_date"
REASON_TAG = "backfill"

_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "QUEUED", "STARTING", "STARTED")]


def build_schedule(
    job_name: str, years: Sequence[int], open_study: Callable[[], Study], cron: str
) -> dg.ScheduleDefinition:
    def plan(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        instance, note = context.instance, ""
        try:
            study = open_study()
            reasons = {year: _why_outdated(instance, study, year) for year in years if year in study.years}
            if unknown := sorted(set(study.years) - set(years)):
                note = f" Reload the code location to add {', '.join(map(str, unknown))}."
                context.log.warning(note.strip())
        except DriftgateError:
            # A failed tick would tell nobody. A run meets the same error, and its crash is alerted on.
            reasons = {years[-1]: "inputs_unreadable"}
        running = instance.get_run_records(dg.RunsFilter(job_name=job_name, statuses=_UNFINISHED))
        busy = {record.dagster_run.tags.get(PARTITION_TAG) for record in running}
        requests = [
            dg.RunRequest(run_key=str(year), partition_key=str(year), tags={REASON_TAG: reason})
            for year, reason in reasons.items()
            if reason and str(year) not in busy
        ]
        return requests or dg.SkipReason(f"Each year in the UI is up to date, or has a run under way.{note}")

    try:
        return dg.schedule(
            name=SCHEDULE_NAME,
            job_name=job_name,
            cron_schedule=cron,
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description="Runs the years that were never built, or whose release, limits or decisions changed.",
        )(plan)
    except dg.DagsterInvalidDefinitionError:
        raise UsageError(
            f"The schedule {cron!r} is not a cron expression. Give five fields, as in '0 6 * * *'."
        ) from None


def _why_outdated(instance: dg.DagsterInstance, study: Study, year: int) -> str | None:
    """Both Dagster's record and the output folder must be current: either can change without the other."""
    of_year = dg.AssetRecordsFilter(dg.AssetKey("drift_report"), asset_partitions=[str(year)])
    records = instance.fetch_materializations(of_year, limit=1).records
    if not (latest := records and records[0].asset_materialization):
        return "never_built"
    if latest.metadata.get(INPUTS_ID) != dg.MetadataValue.text(study.inputs_id(year)):
        return "inputs_changed"
    return None if publication.is_complete(study, year) else "files_missing"
