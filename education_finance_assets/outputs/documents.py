"""The published JSON and CSV files of a year."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from drift_core.encoding import to_json
from drift_core.lineage import code_version
from education_finance_assets.method.baseline import Baseline
from education_finance_assets.method.drift_report import DriftReport
from education_finance_assets.method.features import FEATURE_SCHEMA
from education_finance_assets.method.queue import Queue
from education_finance_assets.method.registry import Registry
from education_finance_assets.method.window import History
from education_finance_assets.study import Study

FORMAT_VERSION = 1


@dataclass(frozen=True)
class JudgedYear:
    """All that is known of a year once the gates have run."""

    study: Study
    history: History
    registry: Registry
    report: DriftReport

    @property
    def year(self) -> int:
        return self.registry.year

    @property
    def lineage(self) -> dict[str, Any]:
        release = self.study.release.identity
        return {
            "dataset_slug": release.dataset_slug,
            "dataset_version": release.dataset_version,
            "manifest_sha256": release.manifest_sha256,
            "data_build_commit": release.data_build_commit,
            "privacy_gate": release.privacy_gate,
            "is_sample": release.is_sample,
            "code_commit": code_version(),
            "feature_schema": FEATURE_SCHEMA,
            "model_id": self.registry.peer_model.model_id,
            "window": self.registry.window,
            "intended_use": self.study.settings.intended_use,
            "limits": self.report.verdict.limits,
            "changed_limits": self.report.verdict.limits.changed,
            "decisions": [],
            "inputs_id": self.study.inputs_id(self.year),
        }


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
        explanations=[],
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
            "note": None if is_held_out else "There is no held-out evaluation: only one year is trusted.",
            "peer": registry.peer_behaviour,
            "global": registry.global_behaviour,
        },
        excluded_rows=registry.excluded_rows,
    )


def queue_json(judged: JudgedYear, queue: Queue) -> bytes:
    return _document(judged, rows_screened=queue.rows_screened, review_queue=entries(queue.peer_signals))


def queue_csv(judged: JudgedYear, queue: Queue) -> bytes:
    return _spreadsheet(judged, queue.peer_signals)


def entries(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """Rows as plain values, with None for what is missing."""
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def _model(model: Baseline) -> dict[str, Any]:
    return {"model_id": model.model_id, **asdict(model)}


def _document(judged: JudgedYear, **content: object) -> bytes:
    return to_json({"format_version": FORMAT_VERSION, "year": judged.year, **content, "lineage": judged.lineage})


def _spreadsheet(judged: JudgedYear, rows: pd.DataFrame) -> bytes:
    """CSV with the byte-order mark that Excel needs for accents, and no text that it would run as a formula."""
    release = judged.study.release.identity
    rows = rows.assign(year=judged.year, release=release.title)
    for name in (name for name in rows.columns if rows[name].dtype == "str"):
        rows[name] = rows[name].str.replace(r"^(\s*[=+\-@])", r"'\1", regex=True)
    return rows.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
