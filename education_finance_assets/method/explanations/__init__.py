"""Why a year failed its gates, as associations in the data and never as causes."""

from drift_core.statistics.values import MIN_VALUES
from education_finance_assets.method.declarations import Declarations
from education_finance_assets.method.explanations.by_rows import explain_by_rows, explain_missing
from education_finance_assets.method.explanations.by_structure import explain_by_structure
from education_finance_assets.method.explanations.change import ENOUGH, Change, Explanation
from education_finance_assets.method.explanations.row_sets import find_row_sets
from education_finance_assets.method.gates.verdict import Verdict
from education_finance_assets.method.model.features import Features
from education_finance_assets.method.model.peer_model import PeerModel

__all__ = ["Explanation", "explain"]


def explain(
    declarations: Declarations, year: Features, reference: Features, model: PeerModel, verdict: Verdict
) -> tuple[Explanation, ...]:
    """The best first; none for a year that passed."""
    if problems := verdict.schema_problems:
        summary = f"The year breaks the schema (problems: {len(problems):,}), starting with this one. {problems[0]}"
        return (Explanation("schema", summary),)
    if not verdict.failed_gates:
        return ()
    change = Change.between(year, reference, model, verdict)
    row_sets = find_row_sets(declarations, change)
    found = explain_missing(change, row_sets) if "missingness_delta" in verdict.failed_gates else []
    if verdict.unmeasured_gates:
        summary = (
            f"{', '.join(verdict.unmeasured_gates)} can't be computed from {len(year.usable):,} usable values in "
            f"{year.year} and {len(reference.usable):,} in {reference.year}: each year needs at least "
            f"{MIN_VALUES}, not mostly equal, with a region in common."
        )
        return (Explanation("not_computable", summary), *found)
    if change.gates:
        ranked = sorted(
            [*explain_by_rows(change, row_sets), explain_by_structure(change)], key=lambda each: -each.merit
        )
        if not any((each.share_of_change or 0) >= ENOUGH for each in ranked):
            summary = (
                "No single set of rows and no move between regions accounts for most of the change since "
                f"{reference.year}, so nothing in the release explains it."
            )
            found.append(Explanation("unexplained", summary))
        found += ranked
    return tuple(found)
