"""Every year at a glance, read from the output folder and held against the inputs as they are now."""

from dataclasses import dataclass, replace
from typing import Literal

from drift_core.errors import DriftgateError
from drift_core.storage.folder import Folder
from education_finance_assets.outputs.withdrawal import require_safe_to_run, why_untrue
from education_finance_assets.outputs.year_files import PAGE, PublishedReport, YearFiles, published_years
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study

Status = Literal["founding", "not built", "damaged", "out of date", "withdrawn", "blocked", "passed", "accepted"]


@dataclass(frozen=True)
class YearSummary:
    year: int
    status: Status
    explanation: str
    failed_gates: tuple[str, ...] = ()
    # None where there is no queue to work from.
    signals: int | None = None
    own_history_signals: int | None = None
    decisions: tuple[str, ...] = ()
    # Within the output folder.
    page: str | None = None


@dataclass(frozen=True)
class Overview:
    source: str
    years: tuple[YearSummary, ...]
    # Why nothing can run, if that is so.
    trouble: str | None = None


def overview_of_served() -> Overview:
    """Of what the settings file names, whatever state that is in."""
    try:
        settings = EducationSettings.load_served()
    except DriftgateError as error:
        return Overview("unknown", (), str(error))
    try:
        return overview_of(Study.open(settings))
    except DriftgateError as error:
        return Overview(settings.source_title, _as_published(settings), str(error))


def overview_of(study: Study) -> Overview:
    years = tuple(summarise(study, year) for year in study.years)
    try:
        require_safe_to_run(study)
    except DriftgateError as refusal:
        return Overview(study.release.identity.title, years, str(refusal))
    return Overview(study.release.identity.title, years)


def summarise(study: Study, year: int) -> YearSummary:
    if study.is_founding(year):
        return YearSummary(year, "founding", "It is learned from and never scored, so it has no queue.")
    files = YearFiles(study.folder, year)
    decisions = tuple(f"{decision.title}, by {decision.by}" for decision in study.decisions_about(year))
    if (basis := files.basis()) and (why := why_untrue(study, year, basis)):
        return YearSummary(year, "out of date", f"Its results no longer hold: {why}.", decisions=decisions)
    summary = _of_files(files)
    if summary.page and basis and basis.data_version != study.stamp("drift_report", str(year)):
        return replace(summary, explanation=f"{summary.explanation} That was with other code or settings than today's.")
    return summary if summary.page else replace(summary, decisions=decisions)


def _as_published(settings: EducationSettings) -> tuple[YearSummary, ...]:
    try:
        return tuple(_of_files(files) for files, _ in published_years(Folder(settings.output_location)))
    except DriftgateError:
        return ()


def _of_files(files: YearFiles) -> YearSummary:
    try:
        report, queue = files.report(), files.queue()
    except DriftgateError as error:
        return YearSummary(files.year, "damaged", str(error))
    if not report:
        return YearSummary(files.year, "not built", "It has no results for the inputs in hand.")
    if not queue and report.status != "blocked":
        return YearSummary(files.year, "not built", "Its gates allow a queue, but that has not been built.")
    in_force = (decision for decision in report.lineage.decisions if decision.year == files.year)
    return YearSummary(
        files.year,
        report.status,
        _one_line(report),
        tuple(report.failed_gates),
        signals=len(queue.review_queue) if queue else None,
        own_history_signals=len(queue.own_history_signals) if queue else None,
        decisions=tuple(f"{decision.title}, by {decision.by}" for decision in in_force),
        page=files.path(PAGE),
    )


def _one_line(report: PublishedReport) -> str:
    opening = f"It passed every gate against {report.reference_year}." if report.status == "passed" else None
    causes = [found.summary for found in report.explanations if found.kind == "common_cause"]
    return " ".join([opening or report.explanations[0].summary, *causes[:1]])
