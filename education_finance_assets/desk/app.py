"""The desk's routes. It serves nothing but what was published, and reads the settings afresh for each request."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

import yaml
from starlette.applications import Starlette
from starlette.convertors import IntegerConvertor, StringConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from drift_core.alerts.settings import AlertSettings
from drift_core.display.metrics import exposition
from drift_core.errors import DriftgateError
from drift_core.settings import served_folders
from drift_core.storage.folder import Folder
from drift_core.storage.publication import read_recorded, recorded_files
from education_finance_assets.desk import work
from education_finance_assets.desk.replies import HEADERS, RefusalError, page, problem
from education_finance_assets.outputs.next_steps import WHO, WHY
from education_finance_assets.outputs.overview import overview_of_served
from education_finance_assets.reviews.ledger import CAUTION, progress_of
from education_finance_assets.settings import EducationSettings
from education_finance_assets.words import text

_JOBS = "locations/education_finance_assets/jobs"


class _Year(IntegerConvertor):
    regex = "[0-9]{4}"


class _State(StringConvertor):
    regex = "[A-Z]{2}"


register_url_convertor("year", _Year())
register_url_convertor("state", _State())


def build_desk(links: AlertSettings) -> Starlette:
    year = f"/{EducationSettings.name}/{{year:year}}"
    # Any other name is how another site would reach a server on loopback.
    hosts = [*work.LOOPBACK, urlsplit(links.pages_url).hostname or "localhost"]
    desk = Starlette(
        routes=[
            Route("/", _overview),
            Route("/metrics", _metrics),
            Route("/record_decision", _record_decision),
            Route(f"{year}/", work.year_page),
            Route(f"{year}/{{state:state}}", work.year_page),
            Route(f"{year}/{{state:state}}.csv", work.spreadsheet),
            Route(f"{year}/outcomes", work.outcomes, methods=["GET", "POST"]),
            Route(f"{year}/{{name}}", _year_file),
            Route("/{address:path}", _other_file),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)],
        exception_handlers=dict.fromkeys((HTTPException, DriftgateError, RefusalError), problem),
    )
    desk.state.ui_url, desk.state.pages_url = links.ui_url, links.pages_url
    return desk


def _overview(request: Request) -> Response:
    overview, progress, trouble = overview_of_served(), {}, None
    try:
        progress = progress_of(EducationSettings.load_served(), overview)
    except DriftgateError as error:
        trouble = None if overview.trouble else str(error)
    ui = request.app.state.ui_url
    return page(
        request,
        "overview.html",
        overview=overview,
        progress=progress,
        trouble_with_reviews=trouble,
        caution=CAUTION,
        others=list(_other_pages()),
        ui=ui,
        jobs=f"{ui}/{_JOBS}",
    )


def _record_decision(request: Request) -> Response:
    """Leads to Dagster's Launchpad, filled in. Nothing is recorded until a person launches it."""
    year, quarantine = request.query_params.get("year", ""), request.query_params.get("quarantine")
    if not re.fullmatch(_Year.regex, year):
        raise RefusalError(404, text("There is no such page."))
    action = {"quarantine": quarantine} if quarantine else {"accept": True}
    form = {"ops": {"decide": {"config": {"year": int(year), **action, "by": WHO, "reason": WHY}}}}
    query = urlencode({"config": yaml.safe_dump(form, sort_keys=False, allow_unicode=True)})
    return RedirectResponse(f"{request.app.state.ui_url}/{_JOBS}/record_decision/playground/setup?{query}")


def _year_file(request: Request) -> Response:
    files = work.OpenYear.of(request.path_params["year"]).files
    name = files.path(request.path_params["name"])
    return _published(name, files.read(name) if name in files.files else None)


def _metrics(_: Request) -> Response:
    return Response(exposition(), headers=HEADERS, media_type="text/plain; version=0.0.4")


def _other_file(request: Request) -> Response:
    address = request.path_params["address"]
    for place, location in _other_folders().items():
        if (name := address.removeprefix(f"{place}/")) != address:
            return _published(name, read_recorded(Folder(location), name))
    raise RefusalError(404, text("There is no such page."))


def _published(name: str, content: bytes | None) -> Response:
    if content is None:
        raise RefusalError(404, text("{name} is not published. It was withdrawn, or has not been built.", name=name))
    return Response(content, media_type=mimetypes.guess_type(name)[0], headers=HEADERS)


def _other_folders() -> dict[str, str]:
    return {place: location for place, location in served_folders().items() if place != EducationSettings.name}


def _other_pages() -> Iterator[tuple[str, str]]:
    for place, location in _other_folders().items():
        with suppress(DriftgateError):
            yield from ((place, name) for name in sorted(recorded_files(Folder(location))) if name.endswith(".html"))
