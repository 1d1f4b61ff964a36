"""The published JSON and CSV files of a year."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from drift_core.storage.encoding import to_json
from drift_core.tables.spreadsheet import to_spreadsheet
from education_finance_assets.method.explanations import Explanation
from education_finance_assets.method.lists.queue import Queue, listing
from education_finance_assets.method.model.peer_model import PeerModel
from education_finance_assets.outputs.judged_year import JudgedYear
from education_finance_assets.settings import ExcelLocale

FORMAT_VERSION = 1
QUEUE_LISTS = ("review_queue", "own_history_signals", "rule_signals", "unusable_declarations", "absent")


def drift_report_json(judged: JudgedYear) -> bytes:
    verdict = judged.report.verdict
    return _document(
        judged,
        status=verdict.status,
        reference_year=verdict.reference_year,
        measures=verdict.measures,
        limits=verdict.limits,
        failed_gates=verdict.failed_gates,
        schema_problems=verdict.schema_problems,
        nominal_psi=judged.report.nominal_psi,
        intervals=judged.report.intervals,
        explanations=[_explanation(found) for found in judged.report.explanations],
        decide_first=judged.decide_first,
        next_steps=judged.next_steps,
        lapsed_decisions=judged.lapsed,
    )


def registry_json(judged: JudgedYear) -> bytes:
    registry = judged.registry
    is_held_out = registry.window.reference_year not in registry.window.training_years
    return _document(
        judged,
        model=_model(registry.peer_model),
        baseline=_model(registry.global_model),
        evaluation={
            "year": registry.window.reference_year,
            "is_held_out": is_held_out,
            "note": None
            if is_held_out
            else "There is no held-out evaluation: only one year of this normal is trusted.",
            "peer": registry.peer_behaviour,
            "global": registry.global_behaviour,
        },
        excluded_rows=registry.excluded_rows,
    )


def queue_json(judged: JudgedYear, queue: Queue) -> bytes:
    return _document(
        judged,
        rows_screened=queue.rows_screened,
        rows_compared_with_own_past=queue.rows_compared_with_own_past,
        rows_quarantined=queue.rows_quarantined,
        absent_by_state=queue.absent_by_state,
        **{name: entries(rows) for name, rows in queue_lists(queue).items()},
    )


def queue_lists(queue: Queue) -> dict[str, pd.DataFrame]:
    lists = (queue.peer_signals, queue.own_history_signals, queue.rule_signals, queue.unusable, queue.absent)
    return dict(zip(QUEUE_LISTS, lists, strict=True))


def quarantined_csv(judged: JudgedYear) -> bytes:
    year = judged.features
    return spreadsheet(judged, listing(year)[year.is_quarantined])


def spreadsheet(judged: JudgedYear, rows: pd.DataFrame) -> bytes:
    study = judged.study
    return labelled_csv(rows, judged.year, study.release.identity.title, study.settings.excel_locale)


def labelled_csv(rows: pd.DataFrame, year: int, release: str, locale: ExcelLocale) -> bytes:
    return to_spreadsheet(rows.assign(year=year, release=release), has_decimal_comma=locale == "pt-BR")


def entries(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """Rows as plain values, with None for what is missing."""
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def _explanation(found: Explanation) -> dict[str, Any]:
    about_rows = ("column", "value", "rows", "share_of_rows")
    return {key: value for key, value in asdict(found).items() if found.column is not None or key not in about_rows}


def _model(model: PeerModel) -> dict[str, Any]:
    return {"model_id": model.model_id, **asdict(model)}


def _document(judged: JudgedYear, **content: object) -> bytes:
    return to_json({"format_version": FORMAT_VERSION, "year": judged.year, **content, "lineage": judged.lineage})
