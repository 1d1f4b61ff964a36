"""What the queue may be used for."""

from drift_core.errors import UsageError

REVIEW_TRIAGE = "review_triage"
PROHIBITED_USES = ("allocation", "funding_allocation", "eligibility", "sanction", "audit_finding", "ranking")


def require_supported(use: str) -> None:
    if use != REVIEW_TRIAGE:
        objection = "prohibited" if use in PROHIBITED_USES else "unsupported"
        raise UsageError(
            f"The use {use!r} is {objection}. A signal only tells a person what to read first, "
            f"so the one intended use is {REVIEW_TRIAGE!r}."
        )
