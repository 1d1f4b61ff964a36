"""`review`: records what a reviewer found, one entry at a time or from a spreadsheet, and exports it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from drift_core.display.terminal import say
from drift_core.errors import DriftgateError, UsageError
from drift_core.storage.folder import Folder
from education_finance_assets.cli import flags
from education_finance_assets.outputs.spreadsheets import SheetStyle
from education_finance_assets.outputs.work_list import WorkList
from education_finance_assets.reviews.ledger import HISTORY_COLUMNS, Ledger
from education_finance_assets.reviews.recording import find_entry, make_review, open_work_list
from education_finance_assets.reviews.sheet import read_reviews
from education_finance_assets.reviews.store import Review, ReviewStore
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study


def review(
    parameters: Mapping[str, object],
    year: int | None,
    municipality: str | None,
    outcome: str | None,
    by: str | None,
    note: str,
    sheet: Path | None,
    export: Path | None,
    decisions: Path | None,
) -> None:
    if sum(map(bool, (municipality, sheet, export))) != 1 or (municipality and not (year and outcome and by)):
        raise UsageError("Give --year, --municipality, --outcome and --by; or --import FILE; or --export FILE.")
    chosen = EducationSettings.flags_among(parameters)
    flags.require_existing(decisions)
    settings = EducationSettings.load(chosen)
    folder, store = Folder(settings.output_location), ReviewStore(settings.reviews_location)
    if export:
        _export(Ledger(store.history(), folder), settings, export)
        return
    # With no source named, the folder is taken at its word, and nothing is downloaded to check it.
    is_named = EducationSettings.source_keys & chosen.keys() or EducationSettings.file_names_a_source()
    study = Study.open(settings) if is_named else None
    work_list = cache(lambda year: _require_same_kind(open_work_list(folder, year, study), settings))
    if sheet:
        _import(list(read_reviews(sheet, work_list, year, by)), store)
    else:
        entry = find_entry(work_list(year), municipality or "")
        store.append([recorded := make_review(entry, outcome or "", by or "", note)])
        say(f"Recorded in {store}: {entry.name}, {entry.state}, {year}: {recorded.outcome}.")


def _import(given: list[Review], store: ReviewStore) -> None:
    """An old sheet that is imported again must not undo what was found since. Each disagreement is named."""
    history = store.history()
    known, latest = (
        {each.statement for each in history},
        {(each.year, each.municipality_code): each for each in history},
    )
    if new := [each for each in given if each.statement not in known]:
        store.append(new)
    say(f"Recorded in {store}: {len(new):,}. Recorded before, and left out: {len(given) - len(new):,}.")
    for each in given:
        if (other := latest.get((each.year, each.municipality_code), each)).outcome != each.outcome:
            effect = "That still counts; record yours on the desk" if each.statement in known else "Yours now counts"
            say(
                f"{each.municipality_code}, {each.year}: your sheet says {each.outcome}, but {other.by} had last "
                f"recorded {other.outcome}. {effect}.",
                style="yellow",
            )


def _require_same_kind(work: WorkList, settings: EducationSettings) -> WorkList:
    if work.queue["lineage"]["is_sample"] != settings.sample:
        raise UsageError(
            "The sample's reviews are kept apart from real ones. Give --sample for the sample's, and only then."
        )
    return work


def _export(ledger: Ledger, settings: EducationSettings, path: Path) -> None:
    content = SheetStyle(settings.language, settings.spreadsheet_locale).csv(ledger.as_rows(), HISTORY_COLUMNS)
    try:
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise DriftgateError(f"Can't write {path}: {error.strerror}. Name a new file.") from None
    say(f"Wrote {path}. Outcomes: {len(ledger.history):,}.")
