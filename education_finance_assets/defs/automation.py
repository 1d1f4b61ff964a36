"""When a year is run without being asked for. Several at once go out as one backfill, oldest first."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any

import dagster as dg
from dagster_shared.check import ParameterCheckError

from drift_core.errors import DriftgateError, UsageError
from drift_core.orchestration.backfills import partitions_in_job_backfills
from drift_core.orchestration.conditions import Facts, Survey
from drift_core.orchestration.history import built_version, was_last_run_cancelled
from education_finance_assets.defs.sources import DECISIONS
from education_finance_assets.defs.status import AUTOMATION, QUEUE
from education_finance_assets.outputs.withdrawal import require_safe_to_run, why_untrue
from education_finance_assets.outputs.year_files import YearFiles, published_years
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study

# Every year builds these, blocked or not.
_ALWAYS_BUILT = ("declarations", "features", "baselines", "drift_report")

_Condition = dg.AutomationCondition


def automated(definitions: dg.Definitions, cron: str) -> dg.Definitions:
    """The first asset decides for its year, and the rest follow it, so that a year is one run."""
    first, rest = _year_is_wanted(cron), _Condition.any_deps_match(_Condition.will_be_requested())
    selection = dg.AssetSelection.assets(*_ALWAYS_BUILT, QUEUE)
    sensor = dg.AutomationConditionSensorDefinition(
        AUTOMATION,
        target=selection,
        default_status=dg.DefaultSensorStatus.RUNNING,
        minimum_interval_seconds=10,
        use_user_code_server=True,
        description=f"Runs outdated years on the cron {cron} (UTC), and at once when an input changes.",
    )
    conditioned = definitions.map_resolved_asset_specs(
        func=lambda spec: spec.replace_attributes(
            automation_condition=first if spec.key.path[-1] == _ALWAYS_BUILT[0] else rest
        ),
        selection=selection,
    )
    return dg.Definitions.merge(conditioned, dg.Definitions(sensors=[sensor]))


def _year_is_wanted(cron: str) -> dg.AutomationCondition[Any]:
    finds = Survey(_survey).finds

    def any_of(assets: tuple[str, ...], condition: dg.AutomationCondition[Any]) -> dg.AutomationCondition[Any]:
        return reduce(or_, (_Condition.asset_matches(asset, condition) for asset in assets))

    try:
        on_cron = _Condition.cron_tick_passed(cron)
    except ParameterCheckError:
        raise UsageError(
            f"The schedule {cron!r} is not a cron expression. Give five fields, as in '0 6 * * *'."
        ) from None
    decided = (
        _Condition.any_deps_match(_Condition.data_version_changed())
        .allow(dg.AssetSelection.assets(DECISIONS))
        .since(_Condition.newly_requested())
    )
    queue_failed = any_of((QUEUE,), _Condition.execution_failed())
    green_without_a_queue = finds("once_had_a_queue") & ~queue_failed & ~finds("has_a_queue")
    was_stopped = finds("run_cancelled") | any_of(_ALWAYS_BUILT, _Condition.execution_failed())
    # A year whose run was stopped waits for the cron, or it would be tried at every tick.
    overtaken = finds("some_results_no_longer_hold") & ~was_stopped
    is_due = on_cron | (any_of(("drift_report",), decided) & finds("was_built")) | green_without_a_queue | overtaken
    is_outdated = (
        finds("data_version_differs")
        | finds("files_missing")
        | was_stopped
        # A blocked year's queue fails by design, and is not tried again.
        | (queue_failed & finds("has_a_queue"))
        | green_without_a_queue
    )
    is_under_way = any_of((*_ALWAYS_BUILT, QUEUE), _Condition.in_progress()) | finds("in_a_job_backfill")
    return (
        is_due.with_label("due")
        & is_outdated.with_label("out of date")
        & finds("can_run")
        & ~is_under_way.with_label("under way")
    )


def _survey(instance: dg.DagsterInstance) -> Facts:
    facts: dict[str, set[str]] = {"in_a_job_backfill": partitions_in_job_backfills(instance, "all_years")}
    try:
        study = Study.open(EducationSettings.load_served())
        require_safe_to_run(study)
        for year in study.years:
            for fact in _facts_of(instance, study, year):
                facts.setdefault(fact, set()).add(str(year))
        if any(why_untrue(study, files.year, basis) for files, basis in published_years(study.folder)):
            facts["some_results_no_longer_hold"] = facts["can_run"]
    except DriftgateError:
        return {}  # A run would only turn a good year red. The sensor that watches the inputs raises the alert.
    return facts


def _facts_of(instance: dg.DagsterInstance, study: Study, year: int) -> Iterator[str]:
    """Dagster's record and the output folder are both asked: either can change without the other.

    Versions are compared as they stand, not as they change, so a change that a person already ran is not run again.
    """
    key, files = str(year), YearFiles(study.folder, year)
    built = {asset: built_version(instance, asset, key) for asset in (*_ALWAYS_BUILT, QUEUE)}
    is_complete = (
        study.folder.has(study.store.path("features", key))
        if study.is_founding(year)
        else files.is_complete(study.stamp("drift_report", key))
    )
    holds = {
        "can_run": True,
        "was_built": built["drift_report"] or files.basis(),
        "has_a_queue": files.has_queue,
        "data_version_differs": any(
            built[asset] != study.stamp(asset, key) for asset in (built if files.has_queue else _ALWAYS_BUILT)
        ),
        "files_missing": not is_complete,
        "run_cancelled": was_last_run_cancelled(instance, key),
        "once_had_a_queue": built[QUEUE],
    }
    return (fact for fact, is_so in holds.items() if is_so)
