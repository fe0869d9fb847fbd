"""The gate alone, with a stand-in behind it."""

import asyncio
import errno
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest

from relay_web.gate import Gate, Target
from traces.access.exposure import Exposed, prepare_to_serve
from traces.access.rules import Rule
from traces.api.routing import route


def pass_through(rule, *, headers=(), client="127.0.0.1", fault=None):
    """The scope that reached the application, if any, and the gate's own answer."""
    reached, sent = [], []

    async def application(scope, receive, send):
        reached.append(scope)
        if fault:
            raise fault

    async def receive():
        raise AssertionError("the body was read")

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "scheme": "http", "path": "/api/x", "query_string": b""}
    named = {"host": "localhost", **dict(headers)}
    scope |= {"client": (client, 1), "headers": [(name.encode(), value.encode()) for name, value in named.items()]}
    with ThreadPoolExecutor(1) as thread:  # Playwright may have left a loop running in this one
        thread.submit(asyncio.run, Gate(lambda _: Target(application, rule))(scope, receive, send)).result()
    return (reached[0] if reached else None), sent


def test_a_route_without_a_rule_is_refused_even_alone():
    undeclared = route("x", lambda request: None).callback.rule
    reached, sent = pass_through(undeclared)
    assert (reached, sent[0]["status"]) == (None, 403)


@pytest.mark.parametrize("rule", [rule for rule in Rule if rule is not Rule.PUBLIC])
def test_a_stranger_is_refused_before_the_body_is_read(rule, settings):
    settings.AUTH = True
    reached, sent = pass_through(rule, headers={"authorization": "Bearer not-a-token"})
    assert (reached, sent[0]["status"]) == (None, 401)


def test_a_body_that_finds_no_room_gets_a_clear_answer():
    _, sent = pass_through(Rule.PUBLIC, fault=OSError(errno.ENOSPC, "No space left on device"))
    assert sent[0]["status"] == 507
    assert b"disk is full" in sent[1]["body"]


@pytest.mark.parametrize(
    ("peer", "forwarded", "client", "scheme"),
    [
        ("10.0.0.1", "203.0.113.5", "203.0.113.5", "https"),
        ("10.0.0.1", "198.51.100.1, 203.0.113.5, 10.0.0.2", "203.0.113.5", "https"),
        ("10.0.0.1", "nonsense", "10.0.0.1", "https"),
        ("203.0.113.9", "203.0.113.5", "203.0.113.9", "http"),
    ],
)
def test_only_a_trusted_proxy_is_believed(settings, peer, forwarded, client, scheme):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/8")]
    reached, _ = pass_through(
        Rule.PUBLIC, client=peer, headers={"x-forwarded-for": forwarded, "x-forwarded-proto": "https"}
    )
    assert (reached["client"][0], reached["scheme"]) == (client, scheme)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "build-box"])
def test_serving_beyond_loopback_needs_access_control_or_the_flag(settings, host):
    settings.ALLOWED_HOSTS = []
    with pytest.raises(Exposed, match=r"RELAY_WEB_AUTH=1.*--allow-unauthenticated"):
        prepare_to_serve(host)
    prepare_to_serve(host, allow_unauthenticated=True)
    settings.AUTH = True
    prepare_to_serve(host)


def test_loopback_is_served_unless_a_proxy_publishes_it(settings):
    settings.ALLOWED_HOSTS = []
    for host in ("127.0.0.2", "localhost", "::1"):
        prepare_to_serve(host)
    assert settings.ALLOWED_HOSTS == ["127.0.0.2", "localhost", "[::1]"]
    settings.PUBLIC_URL = "https://traces.example.com"
    with pytest.raises(Exposed, match=r"traces\.example\.com"):
        prepare_to_serve("127.0.0.1")
