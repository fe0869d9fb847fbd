"""The pages. Each is the same shell, which the front end fills."""

from typing import Any

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.views.decorators.http import require_safe

from traces.access.rules import access_of
from traces.store.subjects import NotFound

PRODUCT = "Relay Trace Explorer"


def shell(request: HttpRequest, title: str = PRODUCT, status: int = 200, **context: Any) -> HttpResponse:
    boot = {"csrf": get_token(request), "user": None, "team": False, "can_write": True, "loopback": True}
    title = title.encode(errors="replace").decode()
    return render(request, "shell.html", {"title": title, "boot": boot, **context}, status=status)


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return shell(request)


@require_safe
def subject_page(request: HttpRequest, **named: str) -> HttpResponse:
    try:
        subject = access_of(request).subject({**request.GET.dict(), **named})
    except NotFound:
        return shell(request, status=404)
    return shell(request, f"{subject.traces[0].name[:200]} · {PRODUCT}")


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    try:
        connection.cursor().execute("SELECT 1 FROM traces_project LIMIT 1")
    except Error:
        return JsonResponse({"status": "The database does not answer."}, status=503)
    return JsonResponse({"status": "ok"})
