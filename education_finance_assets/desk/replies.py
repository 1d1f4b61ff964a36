"""What all of the desk's answers share: their headers, their language, and how they say no."""

from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from drift_core.display.language import Language, Text, preferred_language
from drift_core.display.pages import render
from drift_core.errors import DriftgateError
from education_finance_assets.outputs.page import TEMPLATES, helpers
from education_finance_assets.reviews.recording import RefusedReviewError
from education_finance_assets.settings import EducationSettings

HEADERS = {
    # A withdrawn queue must not come back from a cache.
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class RefusalError(Exception):
    def __init__(self, status: int, reason: Text) -> None:
        self.status, self.reason = status, reason


def language_of(request: Request) -> Language:
    fallback: Language = "en"
    with suppress(DriftgateError):
        fallback = EducationSettings.load_served().language
    return preferred_language(request.headers.get("accept-language", ""), fallback)


def html(template: str, language: Language, /, **values: object) -> bytes:
    return render(("education_finance_assets.desk", *TEMPLATES), template, **helpers(language) | values)


def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    return Response(html(template, language_of(request), **values), status, HEADERS, "text/html")


def problem(request: Request, error: Exception) -> Response:
    if isinstance(error, RefusalError | RefusedReviewError):
        status, message = getattr(error, "status", 409), error.reason[language_of(request)]
    else:
        status, message = (error.status_code, error.detail) if isinstance(error, HTTPException) else (409, str(error))
    if request.url.path.endswith("/outcomes"):
        return JSONResponse({"error": message}, status, HEADERS)
    return page(
        request, "problem.html", status, message=message, home="../" * (request.url.path.count("/") - 1) or "./"
    )
