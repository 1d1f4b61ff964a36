"""The settings as Dagster sees them, and the study that each run opens from them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import dagster as dg
from pydantic import Field

from drift_core.orchestration.executor import handed_over
from drift_core.orchestration.history import PARTITION_TAG
from drift_core.orchestration.run_news import LANGUAGE_TAG
from drift_core.orchestration.settings_resource import SettingsResource, notices_in_log
from drift_core.orchestration.sources import observe_changes
from drift_core.settings import JobSettings
from education_finance_assets.decision_file import DecisionsInHand
from education_finance_assets.defs import status
from education_finance_assets.defs.sources import read_sources
from education_finance_assets.outputs.withdrawal import require_safe_to_run, withdraw_outdated
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study


class StudyResource(SettingsResource[Study]):
    """The release, the limits, the decisions and the output folder, as under [education] in the settings file."""

    dataset_version: int | None = Field(description="The Kaggle version, if no other source is given.")
    release_dir: str | None = Field(description="The folder of a local release.")
    manifest_sha256: str | None = Field(description="The hash of the release's manifest.")
    intended_use: str = Field(description="What the queue is for. Any other use is refused.")
    decisions: str = Field(description="The decisions file.")
    language: str = Field(description="en or pt-BR, for pages, explanations, spreadsheets and alerts.")
    excel_locale: str | None = Field(description="en, or pt-BR for CSV with semicolons and decimal commas.")
    limits: dict[str, Any] = Field(description="Each gate's limit. Any but the default is marked on every page.")

    @classmethod
    def of(cls, settings: JobSettings, **for_this_run: Any) -> Self:
        assert isinstance(settings, EducationSettings)
        return super().of(settings, decisions=str(settings.decisions_path), **for_this_run)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Study]:
        handed = handed_over(context.instance, context.run.run_id) if context.instance and context.run else None
        settings = EducationSettings.checked(self.values_for(EducationSettings))
        study = Study.open(settings, in_hand=DecisionsInHand.model_validate_json(handed) if handed else None)
        require_safe_to_run(study, self.replace)
        yield from _serving(study, context, is_first=True, is_last=True)


def command_resource(study: Study, years: Sequence[int]) -> dg.ResourceDefinition:
    """One study for all of a command's runs, so that each year is judged once. The command has checked it is safe."""

    @dg.resource
    def one_study(context: dg.InitResourceContext) -> Iterator[Study]:
        year = context.run and int(context.run.tags[PARTITION_TAG])
        yield from _serving(study, context, is_first=year == years[0], is_last=year == years[-1])

    return one_study


def _serving(study: Study, context: dg.InitResourceContext, *, is_first: bool, is_last: bool) -> Iterator[Study]:
    instance = context.instance
    assert instance is not None
    if context.run and study.settings.language != "en":
        instance.add_run_tags(context.run.run_id, {LANGUAGE_TAG: study.settings.language})
    with notices_in_log(context):
        if is_first:
            # Here and not in an asset, so that no selection of assets can leave an outdated queue standing.
            status.report_withdrawals(instance, study, withdraw_outdated(study))
            observe_changes(instance, read_sources(study))
        try:
            yield study
        finally:
            if is_last and not instance.is_ephemeral and study.settings.has_served_output:
                status.report_years(instance, study)


def decisions_for_workers(run: dg.DagsterRun) -> str:
    """Workers go by the file on the machine that launched the run, and need no copy of it."""
    config: Any = run.run_config
    named = config.get("resources", {}).get("study", {}).get("config", {}).get("decisions")
    settings = EducationSettings.checked({"decisions": named}) if named else EducationSettings.load_served()
    return DecisionsInHand.read(settings.decisions_path).model_dump_json()
