"""An agent on the real `nemo-relay` package, in a process of its own, that runs the statements it is sent."""

import json
import os
import subprocess
import sys
from pathlib import Path

TRANSPORTS = ["http_post", "ndjson", "websocket"]

_PROGRAM = """
import json, sys, time
import nemo_relay as relay
from nemo_relay import ScopeType, scope

exporters = []
for number, settings in enumerate(json.loads(sys.argv[1])):
    config = relay.AtofExporterConfig()
    for name, value in settings.items():
        setattr(config, name, value)
    exporters.append(relay.AtofExporter(config))
    exporters[-1].register(f"sink-{number}")
for line in sys.stdin:
    exec(json.loads(line))
    print("done", flush=True)
for exporter in exporters:
    exporter.shutdown()
"""


def stream_sink(server, transport, query="", **settings):
    """Relay's own timeout is 3 s, which a loaded machine may need more than."""
    url = f"{server.ws_url if transport == 'websocket' else server.url}/ingest/atof{query}"
    return {"sink_type": "stream", "transport": transport, "url": url, "timeout_millis": 60_000, **settings}


def file_sink(path):
    return {"output_directory": str(path.parent), "filename": path.name}


def isolated_env(home, **variables):
    """Relay looks for a user's plugins.toml, and its HTTP client for a proxy."""
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return {**kept, "HOME": str(home), "XDG_CONFIG_HOME": str(Path(home, ".config")), **variables}


class RelayAgent:
    def __init__(self, home, *sinks):
        command = [sys.executable, "-c", _PROGRAM, json.dumps(sinks)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, text=True, cwd=home, env=isolated_env(home), **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def begin(self, code):
        print(json.dumps(code), file=self.process.stdin, flush=True)

    def do(self, code):
        """`relay`, `scope`, `ScopeType` and `time` are in reach."""
        self.begin(code)
        assert self.process.stdout.readline() == "done\n"

    def start_run(self, name="agent"):
        self.do(f"run = scope.push({name!r}, ScopeType.Agent)")

    def mark(self, name):
        self.do(f"scope.event({name!r})")

    def end_run(self):
        self.do("scope.pop(run)")

    def exit(self):
        """Shut the exporters down, as an agent does at its end."""
        self.process.stdin.close()
        assert self.process.wait(300) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self.process.stdout.close()
