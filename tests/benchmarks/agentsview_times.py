"""Starts agentsview's server, and prints the seconds of some requests. Run it in a network namespace of its own."""

import json
import subprocess
import sys
from contextlib import suppress

import httpx

from tests.benchmarks.table import median_seconds
from tests.support.servers import free_port, wait_for

program, *requests = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
port = free_port()
http = httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1/", trust_env=False, timeout=120)
options = ["--host", "127.0.0.1", "--port", str(port), "--no-browser", "--no-sync", "--no-update-check"]


def answers():
    with suppress(httpx.TransportError):
        return http.get("version").is_success


with subprocess.Popen([program, "serve", *options], stdout=subprocess.DEVNULL) as server:
    try:
        wait_for(answers, 90)
        print(json.dumps([median_seconds(lambda url=url: http.get(url).raise_for_status()) for url in requests]))
    finally:
        server.kill()
