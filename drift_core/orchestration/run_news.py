"""What a finished run has to tell an operator: failed checks, a crash, or that all is well."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from drift_core.alerts.outbox import News
from drift_core.alerts.receivers import Alert
from drift_core.errors import BlockedError
from drift_core.orchestration.runner import BLOCKED_ERROR
from drift_core.storage.encoding import fingerprint

PARTITION_TAG = "dagster/partition"
# Keys of a check's metadata. The verdict ID stays the same while the check fails for the same reason.
DATA, EXPLANATION, VERDICT_ID = "data", "explanation", "verdict_id"

_Type = dg.DagsterEventType
_FAILURES = {_Type.RESOURCE_INIT_FAILURE, _Type.STEP_FAILURE, _Type.RUN_FAILURE}
_LONGEST_LINE = 600
_RUN_ID = re.compile(r"[0-9a-f-]{36}")


def news_of(instance: dg.DagsterInstance, run: dg.DagsterRun, ui_url: str) -> Iterator[News]:
    records = instance.get_records_for_run(run.run_id, of_type={_Type.ASSET_CHECK_EVALUATION, *_FAILURES}).records
    events = [event for record in records if (event := record.event_log_entry.dagster_event)]
    link = f"Run: {ui_url.rstrip('/')}/runs/{run.run_id}"
    checks: dict[str, list[dg.AssetCheckEvaluation]] = {}
    for check in (event.event_specific_data for event in events):
        if isinstance(check, dg.AssetCheckEvaluation):
            checks.setdefault(_named(check.asset_key.to_user_string(), check.partition), []).append(check)
    for subject, results in checks.items():
        yield _check_news(subject, [check for check in results if not check.passed], link)
    subject = _named(run.job_name, run.tags.get(PARTITION_TAG))
    yield _crash_news(subject, [event for event in events if event.event_type in _FAILURES], link)


def _check_news(subject: str, failed: Sequence[dg.AssetCheckEvaluation], link: str) -> News:
    if not failed:
        return News(subject)
    facts = {key: value.value for check in reversed(failed) for key, value in check.metadata.items()}
    readings = [f"- {check.check_name}: {check.description or 'failed'}" for check in failed]
    is_blocked = any(check.blocking and check.severity == dg.AssetCheckSeverity.ERROR for check in failed)
    opening = "These gates failed, so nothing after them was built:" if is_blocked else "These checks failed:"
    context = [f"{key.capitalize()}: {facts[key]}" for key in (EXPLANATION, DATA) if key in facts]
    alert = _alert(f"{'BLOCKED' if is_blocked else 'WARNING'}: {subject}", [opening, *readings, *context], link)
    return News(subject, str(facts.get(VERDICT_ID) or fingerprint(readings)), alert)


def _crash_news(subject: str, failures: Sequence[dg.DagsterEvent], link: str) -> News:
    # The run's own failure only repeats its steps', unless it died before or between them.
    failures = [event for event in failures if not event.is_run_failure] or failures
    causes = [(event.step_key, *_cause(event)) for event in failures]
    causes = [(step, kind, message) for step, kind, message in causes if kind != BLOCKED_ERROR]
    if not causes:
        return News(subject)
    step, kind, message = causes[0]
    if kind == BlockedError.__name__:
        return News(subject, kind, _alert(f"BLOCKED: {subject}", [message], link))
    opening = f"The run stopped with an error{f' in {step}' if step else ''}. This is not a gate's verdict on the data."
    return News(subject, fingerprint(_RUN_ID.sub("", message)), _alert(f"CRASHED: {subject}", [opening, message], link))


def _cause(failure: dg.DagsterEvent) -> tuple[str | None, str]:
    """The class and message of the first error that is not one of Dagster's wrappers."""
    error: Any = getattr(failure.event_specific_data, "error", None)
    while error and error.cause and str(error.cls_name).startswith("Dagster"):
        error = error.cause
    return (error.cls_name, error.message) if error else (None, failure.message or "No cause was recorded.")


def _named(name: str, partition: str | None) -> str:
    return f"{name} {partition}" if partition else name


def _alert(title: str, lines: Sequence[str], link: str) -> Alert:
    return Alert(title, "\n".join([*(textwrap.shorten(line, _LONGEST_LINE) for line in lines), link]))
