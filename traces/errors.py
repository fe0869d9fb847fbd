"""Errors as their reader wants them: JSON for programs, and a page for people."""

import logging
import math
import sys
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from traces.access.rules import Denied
from traces.store import failures
from traces.store.subjects import NotFound

_FOR_PROGRAMS = ("/api/", "/ingest/", "/v1/", "/ws/", "/healthz")
_TITLES = {403: "Not allowed", 404: "Nothing here", 429: "Too many attempts", 503: "Not available", 507: "Disk full"}
_log = logging.getLogger(__name__)


def refusal(path: str, status: int, message: str) -> HttpResponse:
    """`path` may have its query string. This touches no database."""
    response: HttpResponse
    if path.startswith(_FOR_PROGRAMS) and not path.startswith("/api/docs"):
        otlp_status = {"message": message} if path.startswith("/v1/") else {}
        response = JsonResponse({"detail": message, **otlp_status}, status=status)
    elif status == 401:
        return redirect_to_login(path)
    else:
        title = _TITLES.get(status, HTTPStatus(status).phrase.capitalize())
        context = {"title": title, "message": message, "standalone": path.startswith("/s/")}
        response = HttpResponse(render_to_string("error.html", context), status=status)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if status == 503:
        response["Retry-After"] = "5"
    return response


def understand(error: BaseException) -> tuple[int, str] | None:
    """The status and the message for an error that any route may meet."""
    if isinstance(error, Denied):
        return error.status, str(error)
    if isinstance(error, NotFound):
        return 404, str(error)
    if failure := failures.explain(error):
        _log.error("%s (%s)", failure.message, " ".join(str(error).split()))
    return failure


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request.path, 400, "The request is malformed, or has too many parts.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request.path, 403, "You may not do this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request.path, 404, "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    """Also reached from middleware, such as when a session cannot be saved."""
    failure = failures.explain(sys.exception() or Exception())
    return refusal(request.path, *failure or (500, "Something went wrong. The server's log has the cause."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request.path, 403, f"This form is out of date. Go back, reload it, and try again. ({reason})")


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    minutes = math.ceil(settings.AXES_COOLOFF_TIME.total_seconds() / 60)
    return refusal(request.path, 429, f"There were too many wrong passwords. Try again in {minutes} min.")
