"""The scheduled backfill: a labelled run for each year that is out of date, oldest first."""

from collections.abc import Callable, Sequence

import dagster as dg

from drift_core.errors import DriftgateError, UsageError
from drift_core.orchestration.run_news import PARTITION_TAG
from drift_core.orchestration.sources import built_version
from education_finance_assets.outputs.withdrawal import require_safe_to_run
from education_finance_assets.outputs.year_files import YearFiles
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
            require_safe_to_run(study)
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
            description="Runs the years that were never built, or whose inputs or code changed.",
        )(plan)
    except dg.DagsterInvalidDefinitionError:
        raise UsageError(
            f"The schedule {cron!r} is not a cron expression. Give five fields, as in '0 6 * * *'."
        ) from None


def _why_outdated(instance: dg.DagsterInstance, study: Study, year: int) -> str | None:
    """Both Dagster's record and the output folder must be current: either can change without the other."""
    if not (built := built_version(instance, "drift_report", str(year))):
        return "never_built"
    data_version, code_version = built
    if data_version != study.stamp("drift_report", str(year)):
        return "inputs_changed" if code_version == study.code_version else "code_changed"
    if study.is_founding(year):
        return None if study.folder.has(study.store.path("features", str(year))) else "files_missing"
    return None if YearFiles(study.folder, year).is_complete(data_version) else "files_missing"
