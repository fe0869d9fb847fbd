"""Fuzzes every route of the API with schemathesis, against a server that it starts on loopback.

    python -m tests.fuzz.api [SCHEMATHESIS_OPTION...]

A server error, or an answer that its schema does not describe, is a fault.
"""

import subprocess
import sys

from tests.benchmarks.table import scratch_site
from tests.support.corpus import capture

CHECKS = "not_a_server_error,response_schema_conformance"
SETTINGS = """
[dictionaries.traces]
values = ["{id}"]

[dictionaries.keys]
values = ["{root}"]

[parameters]
"path.id" = {{ dictionary = "traces", probability = 0.8 }}
"path.key" = {{ dictionary = "keys", probability = 0.8 }}
"query.trace" = "{id}"
"query.a" = "{id}"
"query.b" = "{id}"
"query.key" = {{ dictionary = "keys", probability = 0.8 }}
"""


def main(*options):
    with scratch_site() as site:
        server = site.serve()
        trace = server.api.trace(server.api.load(capture("marks")))
        schema, settings = site.folder / "schema.yaml", site.folder / "schemathesis.toml"
        site.run("spectacular", "--file", schema, check=True)
        settings.write_text(SETTINGS.format(**trace))
        command = ["schemathesis", "--config-file", settings, "run", schema, "--url", server.url, "--checks", CHECKS]
        command += ["--phases", "coverage,fuzzing", *options]
        # Deleting comes last, so that the other routes have a trace to work on.
        stages = ["--exclude-method", "DELETE"], ["--include-method", "DELETE"]
        failed = [subprocess.run([*command, *stage], cwd=site.folder).returncode for stage in stages]
        print(server.log.read_text())
    return max(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
