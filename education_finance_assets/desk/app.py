"""The desk's routes. It serves nothing but what was published, and reads the settings afresh for each request."""

import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

import yaml
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from drift_core.alerts.settings import AlertSettings
from drift_core.display.pages import render
from drift_core.errors import DriftgateError
from drift_core.settings import job_settings
from drift_core.storage.folder import Folder
from drift_core.storage.publication import read_recorded, recorded_files
from education_finance_assets.outputs.next_steps import WHO, WHY
from education_finance_assets.outputs.overview import overview_of_served
from education_finance_assets.outputs.year_files import YearFiles
from education_finance_assets.settings import EducationSettings

_LOCATION = "locations/education_finance_assets"
_HEADERS = {
    # A withdrawn queue must not come back from a cache.
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def build_desk(links: AlertSettings) -> Starlette:
    def overview(_: Request) -> Response:
        jobs = f"{links.ui_url}/{_LOCATION}/jobs"
        return _page(
            "overview.html", overview=overview_of_served(), others=list(_other_pages()), ui=links.ui_url, jobs=jobs
        )

    def record_decision(request: Request) -> Response:
        """Leads to Dagster's Launchpad, filled in. Nothing is recorded until a person launches it."""
        year, quarantine = request.query_params.get("year", ""), request.query_params.get("quarantine")
        if not _is_year(year):
            raise HTTPException(400, "Name the year to decide.")
        action = {"quarantine": quarantine} if quarantine else {"accept": True}
        form = {"ops": {"decide": {"config": {"year": int(year), **action, "by": WHO, "reason": WHY}}}}
        query = urlencode({"config": yaml.safe_dump(form, sort_keys=False, allow_unicode=True)})
        return RedirectResponse(f"{links.ui_url}/{_LOCATION}/jobs/record_decision/playground/setup?{query}")

    # Any other name is how another site would reach a server on loopback.
    hosts = ["127.0.0.1", "localhost", urlsplit(links.pages_url).hostname or "localhost"]
    return Starlette(
        routes=[Route("/", overview), Route("/record_decision", record_decision), Route("/{table}/{name:path}", _file)],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)],
        exception_handlers={HTTPException: _problem, DriftgateError: _problem},
    )


def _file(request: Request) -> Response:
    table, name = request.path_params["table"], request.path_params["name"]
    if not (kind := job_settings().get(table)):
        raise HTTPException(404, "There is no such page.")
    folder, year = Folder(kind.load_served().output_location), name.partition("/")[0]
    if kind is EducationSettings and _is_year(year):
        files = YearFiles(folder, int(year))
        content = files.read(name) if name in files.files else None
    else:
        content = read_recorded(folder, name)
    if content is None:
        raise HTTPException(404, f"{name} is not published. It was withdrawn, or has not been built.")
    return Response(content, media_type=mimetypes.guess_type(name)[0], headers=_HEADERS)


def _other_pages() -> Iterator[tuple[str, str]]:
    for table, kind in job_settings().items():
        with suppress(DriftgateError):
            if kind is not EducationSettings:
                names = recorded_files(Folder(kind.load_served().output_location))
                yield from ((table, name) for name in sorted(names) if name.endswith(".html"))


def _problem(request: Request, error: Exception) -> Response:
    status, message = (error.status_code, error.detail) if isinstance(error, HTTPException) else (409, str(error))
    home = "../" * (request.url.path.count("/") - 1) or "./"
    return _page("problem.html", status, message=message, home=home)


def _page(template: str, status: int = 200, **values: object) -> Response:
    return Response(render("education_finance_assets.desk", template, **values), status, _HEADERS, "text/html")


def _is_year(text: str) -> bool:
    return len(text) == 4 and text.isascii() and text.isdecimal()
