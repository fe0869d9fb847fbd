"""One HTML file that holds the explorer and a trace, and may load nothing else."""

import base64
import hashlib
import html
import re
from collections.abc import Iterable, Iterator, Mapping

from traces.formats.jsontext import dumps
from traces.tree.nodes import Json

Table = Iterable[tuple[str, Json]]

_ENDS_A_SCRIPT = re.compile(r"<(?=/script|!--)", re.IGNORECASE)
_ENDS_A_STYLE = re.compile(r"<(?=/style)", re.IGNORECASE)

_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="referrer" content="no-referrer">
<title>{title}</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{style}</style>
</head>
<body>
<div id="root"></div>
<noscript>This trace needs JavaScript.</noscript>
<script type="application/json" id="embedded">"""


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _json(value: Json) -> bytes:
    """With no `<`, which can stand only within a string, nothing in it can end the element."""
    return dumps(value).replace(b"<", b"\\u003c")


def write(
    *, title: str, script: str, style: str, icon: bytes, update: Json, tables: Mapping[str, Table]
) -> Iterator[bytes]:
    """Each of `tables` becomes an object beside `update`."""
    script, style = _ENDS_A_SCRIPT.sub(r"\\x3c", script), _ENDS_A_STYLE.sub(r"\\3c ", style)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data: blob:; media-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    head = _HEAD.format(policy=policy, title=html.escape(title), icon=base64.b64encode(icon).decode(), style=style)
    yield head.encode(errors="replace")
    yield b'{"update":' + _json(update)
    for name, table in tables.items():
        yield b",\n%b:{" % _json(name)
        for number, (key, value) in enumerate(table):
            yield b"%b\n%b:%b" % (b"," if number else b"", _json(key), _json(value))
        yield b"}"
    yield f"}}</script>\n<script>{script}</script>\n</body>\n</html>\n".encode()
