"""The job with which an operator records a decision from the browser."""

import dagster as dg
from pydantic import Field

from drift_core.errors import UsageError
from drift_core.orchestration.run_news import REFUSED
from drift_core.orchestration.sources import observe_changes
from education_finance_assets import deciding
from education_finance_assets.defs.sources import read_sources
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study


class DecisionForm(dg.Config):
    year: int = Field(description="The year that the decision is about.")
    quarantine: str | None = Field(
        None, description="COLUMN=VALUE: set these rows aside. An empty VALUE means missing."
    )
    accept: bool = Field(False, description="Take the year as the new normal.")
    by: str = Field(description="Who decides.")
    reason: str = Field(description="Why.")


@dg.op
def decide(context: dg.OpExecutionContext, config: DecisionForm) -> None:
    try:
        quarantines = [] if config.quarantine is None else [config.quarantine]
        deciding.require_complete(config.accept, quarantines, config.by, config.reason)
        study = Study.open(EducationSettings.load_served())
        study = deciding.record(study, config.year, config.quarantine, config.by, config.reason)
    except UsageError as refusal:
        raise dg.Failure(f"Nothing was recorded. {refusal}", {REFUSED: True}, allow_retries=False) from None
    observe_changes(context.instance, read_sources(study))
    for sentence in deciding.effects(study):
        context.log.warning(sentence)  # The lowest level that the log keeps.


# Never on a worker: the decisions file is on the UI's machine.
@dg.job(executor_def=dg.in_process_executor)
def record_decision() -> None:
    """Quarantine some of a year's rows, or accept the year. The years that it affects are then rebuilt."""
    decide()
