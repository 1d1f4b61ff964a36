"""Writes and withdraws a year's files, in an order that never leaves a queue beside another verdict."""

import json
from contextlib import suppress
from typing import Any

from drift_core.errors import DriftgateError
from drift_core.storage.folder import STORE, Folder
from education_finance_assets.method.lists.queue import Queue
from education_finance_assets.outputs import documents
from education_finance_assets.outputs.judged_year import JudgedYear
from education_finance_assets.outputs.page import year_page
from education_finance_assets.study import Study

REPORT = "drift_report.json"
REGISTRY = "registry.json"
PAGE = "report.html"
QUEUE = "review_queue.json"
QUARANTINED = "quarantined.csv"
# In the order of withdrawal. The report marks a folder as ours, so it comes first and goes last.
_FILES = (QUEUE, *(f"{name}.csv" for name in documents.QUEUE_LISTS), PAGE, QUARANTINED, REGISTRY, REPORT)


def publish_verdict(judged: JudgedYear) -> None:
    folder, year = judged.study.folder, judged.year
    report = documents.drift_report_json(judged)
    files = {REPORT: report, REGISTRY: documents.registry_json(judged), PAGE: year_page(judged, None)}
    if judged.history[year].is_quarantined.any():
        files[QUARANTINED] = documents.quarantined_csv(judged)
    with folder.exclusive():
        if judged.report.verdict.is_blocked or folder.read(f"{year}/{REPORT}") != report:
            folder.remove(*(f"{year}/{name}" for name in _FILES if name != REPORT))
        elif QUEUE in folder.names(str(year)):
            del files[PAGE]  # The same verdict again: its queue stands, and so does the page that shows it.
        for name, content in files.items():
            folder.write(f"{year}/{name}", content)


def publish_queue(judged: JudgedYear, queue: Queue) -> None:
    folder, year = judged.study.folder, judged.year
    files = {
        **{f"{name}.csv": documents.spreadsheet(judged, rows) for name, rows in documents.queue_lists(queue).items()},
        PAGE: year_page(judged, queue),
        QUEUE: documents.queue_json(judged, queue),  # Last: it marks the year as complete.
    }
    with folder.exclusive():
        if folder.read(f"{year}/{REPORT}") != documents.drift_report_json(judged):
            raise DriftgateError(
                f"The published report of {year} is not the one that this queue rests on, so the queue "
                f"was not written. Materialise drift_report for {year} first."
            )
        for name, content in files.items():
            folder.write(f"{year}/{name}", content)


def withdraw_outdated(study: Study) -> None:
    """Remove what other releases, limits or decisions produced. Files that people added are left alone."""
    folder = study.folder
    with folder.exclusive():
        for year in published_years(folder):
            if not _current_report(study, year):
                folder.remove(*(f"{year}/{name}" for name in _FILES))
        for namespace in stored_releases(folder):
            if namespace != study.store.namespace:
                folder.remove(*folder.files_under(f"{STORE}/{namespace}"))


def is_complete(study: Study, year: int) -> bool:
    """Whether the folder holds all that a run of the year would leave there, for the inputs in hand."""
    folder = study.folder
    if study.is_founding(year):
        return folder.read(study.store.path("features", str(year))) is not None
    if not (report := _current_report(study, year)):
        return False
    names = set(folder.names(str(year)))
    if report["status"] == "blocked":
        return {PAGE, REGISTRY} <= names
    return set(_FILES) - {QUARANTINED} <= names and read_published(folder, year, QUEUE) is not None


def published_years(folder: Folder) -> list[int]:
    years = [name for name in folder.names() if len(name) == 4 and name.isdecimal()]
    return [int(year) for year in years if {REPORT, QUEUE} & set(folder.names(year))]


def stored_releases(folder: Folder) -> list[str]:
    return [name for name in folder.names(STORE) if name.startswith("release-")]


def read_published(folder: Folder, year: int, name: str) -> dict[str, Any] | None:
    """A year's JSON file; None if it is absent or no longer one of ours."""
    with suppress(ValueError):
        document = json.loads(folder.read(f"{year}/{name}") or b"null")
        if isinstance(document, dict) and "lineage" in document:
            return document
    return None


def _current_report(study: Study, year: int) -> dict[str, Any] | None:
    report = read_published(study.folder, year, REPORT)
    if not report or report["lineage"].get("inputs_id") != study.inputs_id(year):
        return None
    # A window chosen by hand can pass a year that is blocked, so its result never stands in for the usual one.
    return None if report["lineage"]["window"]["is_chosen_by_hand"] and not study.policy.chosen_window else report
