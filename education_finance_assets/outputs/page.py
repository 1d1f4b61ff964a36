"""The year's page for people."""

from drift_core.pages import render
from education_finance_assets.method.gates import GATES
from education_finance_assets.method.queue import Queue
from education_finance_assets.outputs.documents import JudgedYear, entries


def year_page(judged: JudgedYear, queue: Queue | None) -> bytes:
    return render(
        "education_finance_assets.outputs",
        "year.html",
        verdict=judged.report.verdict,
        release=judged.study.release.identity,
        lineage=judged.lineage,
        gates=GATES,
        signals=entries(queue.peer_signals) if queue else None,
    )
