"""Code locations that fail to load. Only the webserver knows of them, so it is asked, on loopback."""

import os
from typing import Any

import dagster as dg
import requests

from drift_core.alerts.settings import PORT_VARIABLE, loopback_url
from drift_core.orchestration.history import is_preview

_LOCATIONS = """{ workspaceOrError { ... on Workspace { locationEntries { name loadStatus
    locationOrLoadError { ... on PythonError { message errorChain { error { message } } } } } } } }"""
_RELOAD = "mutation($name: String!) { reloadRepositoryLocation(repositoryLocationName: $name) { __typename } }"


def load_errors() -> dict[str, str | None]:
    """Each location that has finished loading, with the cause if it failed. Empty if the webserver does not answer."""
    errors: dict[str, str | None] = {}
    for entry in _ask(_LOCATIONS, seconds=5).get("workspaceOrError", {}).get("locationEntries", []):
        if entry["loadStatus"] == "LOADED":
            error = entry["locationOrLoadError"] or {}
            chain = [error, *(link["error"] for link in error.get("errorChain", []))]
            errors[entry["name"]] = chain[-1].get("message")
    return errors


@dg.sensor(default_status=dg.DefaultSensorStatus.RUNNING, minimum_interval_seconds=60)
def reload_broken_locations(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Tries again to load each code location that failed, so that mending its input is all that it takes."""
    broken = [name for name, error in load_errors().items() if error]
    if not is_preview(context):
        for name in broken:
            _ask(_RELOAD, seconds=15, name=name)
    return dg.SkipReason(f"Known to be broken: {', '.join(broken) or 'none'}.")


def _ask(query: str, seconds: float, **variables: str) -> dict[str, Any]:
    # Without the variable, whatever listens on the usual port may be another deployment.
    if PORT_VARIABLE not in os.environ:
        return {}
    with requests.Session() as session:
        session.trust_env = False  # No proxy stands between two programs on one machine.
        try:
            question = {"query": query, "variables": variables}
            return session.post(f"{loopback_url()}/graphql", json=question, timeout=seconds).json().get("data") or {}
        except requests.RequestException:
            return {}
