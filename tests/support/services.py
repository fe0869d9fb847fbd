"""Redis and nginx, started by the tests themselves on loopback."""

import os
import shutil
import socket
import subprocess
from importlib.util import find_spec

import pytest

from tests.support import postgres
from tests.support.servers import wait_for


def _program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


def require(*names):
    """Skip without these programs or modules. In CI that would hide a gap, so there it fails."""
    finders = dict.fromkeys(("redis-server", "nginx", "firefox-esr"), _program)
    finders["postgres"] = lambda _: postgres.programs()
    if missing := [name for name in names if not finders.get(name, find_spec)(name)]:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs {', '.join(missing)} (see the packages in .ci/run, and the `team` extra)")


class _Service:
    def __init__(self, folder, port, name, *arguments):
        self.folder, self.port, self._command = folder, port, [_program(name), *map(str, arguments)]
        self.log = folder / f"{name}.log"

    def start(self):
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(self._command, cwd=self.folder, stdout=log, stderr=log)
        wait_for(self._listens)
        return self

    def _listens(self):
        assert self._process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self, *_):
        self._process.kill()
        self._process.wait()

    __enter__, __exit__ = start, stop


class Redis(_Service):
    def __init__(self, folder, port):
        super().__init__(folder, port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
        self.url = f"redis://127.0.0.1:{port}"


class Nginx(_Service):
    def __init__(self, folder, port, site):
        """`site` is what goes into the `http` block."""
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        main = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
        (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch}\n{site} }}")
        super().__init__(folder, port, "nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr")
