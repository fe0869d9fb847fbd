"""Where a request comes from: the name it used, the page that sent it, and the proxy it came through."""

from collections.abc import Mapping, MutableMapping
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host


def headers_of(scope: Mapping[str, Any]) -> dict[str, str]:
    """A repeated header is joined, as Django joins it, so that both read the same thing."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope.get("headers", ()):
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


def _is_trusted_proxy(address: str) -> bool:
    try:
        return any(ip_address(address) in network for network in settings.TRUSTED_PROXIES)
    except ValueError:
        return False


def see_through_proxy(scope: MutableMapping[str, Any], headers: Mapping[str, str]) -> None:
    """Take the client's address and scheme from a trusted proxy, and from nobody else."""
    if not scope.get("client") or not _is_trusted_proxy(scope["client"][0]):
        return
    if headers.get("x-forwarded-proto") == "https":
        scope["scheme"] = "https" if scope["type"] == "http" else "wss"
    # Each proxy adds its peer at the end. What stands before the last stranger is that stranger's own claim.
    for hop in reversed(headers.get("x-forwarded-for", "").split(",")):
        try:
            address = str(ip_address(hop.strip()))
        except ValueError:
            return
        scope["client"] = (address, 0)
        if not _is_trusted_proxy(address):
            return


def wrong_host(headers: Mapping[str, str]) -> str | None:
    """A page whose own name has been pointed at this machine (DNS rebinding) still sends that name."""
    name, _ = split_domain_port(headers.get("host", ""))
    if name and validate_host(name, settings.ALLOWED_HOSTS):
        return None
    return f"This server does not answer to the name {name[:100]!r}. If it should, add it to RELAY_WEB_ALLOWED_HOSTS."


def wrong_site(scope: Mapping[str, Any], headers: Mapping[str, str]) -> str | None:
    """Browsers say which page a request is from. Relay and curl say nothing, and pass."""
    origin = headers.get("origin")
    if origin is not None:
        scheme = "https" if scope.get("scheme") in ("https", "wss") else "http"
        own = f"{scheme}://{headers['host'].lower()}".removesuffix(":443" if scheme == "https" else ":80")
        if origin.lower() not in (own, settings.PUBLIC_URL or own):
            return (
                f"A page of another site ({origin[:100]}) may not use this server. "
                "If that is this server's own address, set RELAY_WEB_PUBLIC_URL to it."
            )
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return None
    is_link = scope.get("method") in ("GET", "HEAD") and headers.get("sec-fetch-dest") == "document"
    return None if is_link else "A page of another site may not use this server."
