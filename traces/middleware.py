"""What holds for every response."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from traces import errors

_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
    "img-src 'self' data: blob:; media-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _CONTENT_POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
    "Cache-Control": "private, no-cache",
}


def protect(response: HttpResponseBase, path: str) -> None:
    if path.startswith("/s/"):
        # The address is the secret. Other pages cannot have this policy: under it, their forms would send no Origin.
        response["Referrer-Policy"] = "no-referrer"
        response["Cache-Control"] = "no-store"
    for name, value in _HEADERS.items():
        response.setdefault(name, value)


class ResponsePolicy(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        if "\0" in request.COOKIES.get(settings.SESSION_COOKIE_NAME, ""):  # PostgreSQL cannot even look for that
            del request.COOKIES[settings.SESSION_COOKIE_NAME]

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        known = errors.understand(exception)
        return errors.refusal(request.get_full_path(), *known) if known else None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        protect(response, request.path)
        return response
