"""What the terminal says after a run."""

from collections.abc import Sequence

from drift_core.terminal import say, show_table
from education_finance_assets.method.verdict import Verdict
from education_finance_assets.outputs import publication
from education_finance_assets.study import Study

_PROBLEMS_SHOWN = 20


def show_summary(study: Study, years: Sequence[int]) -> list[Verdict]:
    say()
    if not years:
        say("Every year of this release is a founding year, so there is nothing to score yet.")
        return []
    reports = [study.drift_report(year) for year in years]
    verdicts = [report.verdict for report in reports]
    show_table(["Year", "Verdict", "Against", "Signals", "Failed gates"], [_row(study, each) for each in verdicts])
    for verdict in verdicts:
        _show_problems(verdict)
    say()
    if changed := study.policy.limits.changed:
        say(f"These limits differ from the defaults: {', '.join(changed)}.", style="yellow")
    for year in years:
        say(f"{year}: {study.folder.root / str(year) / publication.PAGE}")
    say("Signals say what a person should read first. They are not findings.", style="dim")
    return verdicts


def _row(study: Study, verdict: Verdict) -> list[object]:
    queue = publication.read_published(study.folder, verdict.year, publication.QUEUE)
    return [
        verdict.year,
        verdict.status,
        verdict.reference_year,
        len(queue["review_queue"]) if queue else "no queue",
        "\n".join(f"{gate} {verdict.reading(gate)}" for gate in verdict.failed_gates),
    ]


def _show_problems(verdict: Verdict) -> None:
    if problems := verdict.schema_problems:
        say(f"\n{verdict.year} breaks the schema:", style="bold")
        for problem in problems[:_PROBLEMS_SHOWN]:
            say(f"  {problem}")
        if len(problems) > _PROBLEMS_SHOWN:
            say(f"  Its {publication.REPORT} lists all {len(problems):,}.")
