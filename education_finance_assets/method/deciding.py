"""Turns a person's request into a decision, or refuses it."""

from drift_core.errors import UsageError
from education_finance_assets.method.decisions import Acceptance, Quarantine, values_sha256
from education_finance_assets.method.declarations import Declarations
from education_finance_assets.method.features import Features
from education_finance_assets.method.quarantine import columns_of, widen_quarantine
from education_finance_assets.method.verdict import Verdict


def accept(declarations: Declarations, reference: Features, verdict: Verdict, by: str, reason: str) -> Acceptance:
    if obstacle := ("it is accepted already" if verdict.acceptance else verdict.obstacle_to_acceptance):
        raise UsageError(f"No acceptance of {verdict.year} was recorded: {obstacle}.")
    return Acceptance(
        year=verdict.year,
        by=by,
        reason=reason,
        values_sha256=values_sha256(declarations.rows),
        reference_year=verdict.reference_year,
        reference_sha256=values_sha256(reference.usable),
        failed_gates=verdict.failed_gates,
    )


def quarantine(declarations: Declarations, features: Features, choice: str, by: str, reason: str) -> Quarantine:
    column, equals, value = (part.strip() for part in choice.partition("="))
    if not equals:
        raise UsageError(f"Give the quarantine as COLUMN=VALUE, such as state_code=BA; {column}= means missing.")
    if features.problems:
        raise UsageError(f"{features.year} breaks the schema, which is judged before any quarantine. Mend its rows.")
    widen_quarantine(columns_of(declarations, features), features.is_quarantined, column, value)
    digest = values_sha256(declarations.rows, column)
    return Quarantine(year=features.year, by=by, reason=reason, values_sha256=digest, column=column, value=value)
