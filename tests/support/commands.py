"""Runs for the commands that read them."""

from tests.support.events import end, mark, start

ESCAPES = '\x1b]0;owned\x07 \x9b2J \u202e \r" \n! forged \ud83d'


def long_run(calls, failing=(), name="long", error="Disk {} is full"):
    """An agent that calls a tool so many times. The calls whose numbers are `failing` fail."""
    events = [start(name, 0, category="agent")]
    for number in range(calls):
        call, fields = f"{name} {number}", {"name": "Bash", "category": "tool"}
        failure = {"otel.status_code": "ERROR", "otel.status_description": error.format(number)}
        events += [
            start(call, 1 + number, name, data={"command": f"make part-{number}"}, **fields),
            end(call, 1.5 + number, name, data="done", metadata=failure if number in failing else None, **fields),
        ]
    return [*events, end(name, calls + 1, category="agent")]


def run_of_escapes():
    failure = {"otel.status_code": "ERROR", "otel.status_description": ESCAPES}
    return [
        start("odd", 0, name=ESCAPES, category="agent", data={"prompt": "Do " + ESCAPES}),
        mark("odd mark", 1, "odd", name="=" + ESCAPES, data={ESCAPES: ESCAPES}),
        end("odd", 2, name=ESCAPES, category="agent", metadata=failure),
    ]
