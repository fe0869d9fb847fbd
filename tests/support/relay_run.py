"""One run of the real Relay with every exporter on. Usage: relay_run.py FOLDER COLLECTOR_URL"""

import asyncio
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import nemo_relay as relay
from nemo_relay import ScopeType, scope

FLAVOURS = [("full", "inherit"), ("full", "tool"), ("openinference", "inherit"), ("openinference", "tool")]
NEUTRAL = {"step": 3, "score": 0.75, "ok": True, "tags": ["a", "b"], "where": {"shelf": [1, 2]}, "gap": None}


def configuration(folder, collector):
    endpoints = [
        {"type": flavour, "mark_projection": projection, "endpoint": f"{collector}/{flavour}.{projection}/v1/traces"}
        for flavour, projection in [*FLAVOURS, ("gen_ai", "inherit")]
    ]
    observability = {
        "version": 4,
        "atof": {"enabled": True, "sinks": [{"type": "file", "output_directory": folder, "filename": "atof"}]},
        "atif": {"enabled": True, "output_directory": folder, "filename_template": "plugin.{session_id}"},
        "opentelemetry": {
            "enabled": True,
            "endpoints": endpoints,
            "logs": {"enabled": True, "endpoints": [{"endpoint": f"{collector}/logs/v1/logs"}]},
        },
    }
    return {"version": 1, "components": [{"kind": "observability", "enabled": True, "config": observability}]}


async def model_call():
    """Only middleware can give a mark a category from Python."""
    routed = relay.PendingMarkSpec(
        "routed",
        category="custom",
        category_profile={"subtype": "example.routing", "tier": 2},
        data={"via": "north"},
        data_schema={"name": "example.route", "version": "2"},
        metadata={"by": "middleware"},
    )
    relay.intercepts.register_llm_request(
        "routing",
        1,
        False,
        lambda _, request, annotated: relay.LLMRequestInterceptOutcome(request, annotated, [routed]),
    )

    async def answer(_):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Twelve."}}
        return {"model": "stub-1", "choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}

    request = relay.LLMRequest({}, {"model": "stub", "messages": [{"role": "user", "content": "How many?"}]})
    await relay.llm.execute("ask", request, answer)


async def agent():
    scope.event("orphan", data={"n": 1})
    with scope.scope("stocktake", ScopeType.Agent) as root:
        await model_call()
        scope.event("neutral", handle=root, data=NEUTRAL, metadata={"origin": "test"})
        with scope.scope("count", ScopeType.Function) as count:
            scope.event("before.end", handle=count, data={"n": 2}, severity=relay.LogSeverity.Warn)
        scope.event("after.end", handle=count, data={"n": 3})
        instant = datetime.now(UTC) + timedelta(microseconds=1)
        for name in ("tie.c", "tie.a", "tie.b"):
            scope.event(name, data={"n": 4}, timestamp=instant)
        with scope.scope("report", ScopeType.Function):
            pass


async def main(folder, collector):
    manual = relay.AtifExporter("session", "stocktake", "1")
    manual.register("manual")
    host = await relay.plugin.initialize(configuration(folder, collector))
    await agent()
    await relay.subscribers.flush_async()
    await host.close()
    Path(folder, "manual").write_text(await asyncio.to_thread(manual.export_json))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
