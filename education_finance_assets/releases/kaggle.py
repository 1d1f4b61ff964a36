"""The pinned Kaggle versions, fetched with kagglehub."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests

from drift_core.errors import DriftgateError

SLUG = "lucasrangelss/brazil-education-data-lake"
DEFAULT_VERSION = 1
MANIFEST_SHA256 = {
    1: "44f259602a688432dddbae6b0306a6957514a634d57d94a0abd3cff30f4b3506",
    3: "311ffeba83b6ccac3d423703b77acb96e6de5ca7c4a86cc9c82881b719caa86d",
}
YEARS = (2019, 2020, 2021, 2022, 2023)
FOUNDING_THROUGH_YEAR = 2021
STALL_SECONDS = 30.0

_WAYS_OUT = "Try again, use a local copy with --release-dir DIR, or try the generated sample with --sample."
_IF_RETIRED = (
    "Its author may have retired it. To build a release from the source, run: "
    f"education-finance pin --siope {' '.join(map(str, YEARS))} --into DIR."
)


def pinned_version(manifest_sha256: str) -> int | None:
    return next((version for version, pin in MANIFEST_SHA256.items() if pin == manifest_sha256), None)


def is_downloaded(version: int) -> bool:
    return _cached(version) is not None


def download(version: int) -> Path:
    """The version's folder. A cached version needs no request, and so no credentials that can be read."""
    if folder := _cached(version):
        return Path(folder)
    import kagglehub

    logging.getLogger("kagglehub").setLevel(logging.ERROR)
    try:
        with _timeouts():
            return Path(kagglehub.dataset_download(_handle(version)))
    except Exception as error:  # kagglehub lets its HTTP, archive and file errors through as they come.
        status = getattr(getattr(error, "response", None), "status_code", None)
        ways_out = f"{_IF_RETIRED} {_WAYS_OUT}" if status in (403, 404) else _WAYS_OUT
        raise DriftgateError(f"Can't download {_handle(version)} from Kaggle: {_cause(error)}. {ways_out}") from None


def _cached(version: int) -> str | None:
    from kagglehub.cache import Cache  # Imported late: local releases need none of kagglehub's start-up time.
    from kagglehub.handle import parse_dataset_handle

    return Cache().load_from_cache(parse_dataset_handle(_handle(version)))  # type: ignore[no-any-return]


def _handle(version: int) -> str:
    return f"{SLUG}/versions/{version}"


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        meaning = {403: "access was refused", 404: "there is no such version"}.get(status, "the request failed")
        return f"{meaning} (HTTP {status})"
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return f"nothing arrived for {STALL_SECONDS:g} seconds"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off"
    if isinstance(error, requests.ConnectionError):
        return "there is no network connection to it"
    if "credentials file" in str(error):
        return f"{error}. None is needed, so mend or remove it"
    return f"the reply could not be unpacked ({error})"


@contextmanager
def _timeouts() -> Iterator[None]:
    """kagglehub sets no timeout and offers no way to, so a stalled download would hang for ever."""
    send = requests.Session.send

    def send_with_timeout(session: requests.Session, request: Any, **options: Any) -> requests.Response:
        return send(session, request, **{**options, "timeout": options.get("timeout") or STALL_SECONDS})

    requests.Session.send = send_with_timeout  # type: ignore[assignment, method-assign]
    try:
        yield
    finally:
        requests.Session.send = send  # type: ignore[method-assign]
