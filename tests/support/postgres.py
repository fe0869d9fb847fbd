"""A throwaway PostgreSQL on loopback. Only the standard library is used, so that `.ci/with-postgres` runs anywhere."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

_SETTINGS = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c max_connections=200"


def programs():
    """The folder of PostgreSQL's server programs, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, port):
        self.port = port
        self.folder = Path(tempfile.mkdtemp(prefix="relay-web-postgres-"))
        password = secrets.token_hex(12)
        self.url = f"postgresql://relay:{password}@127.0.0.1:{port}/postgres"
        (self.folder / "password").write_text(password)
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self._user)

    def _run(self, program, *arguments, check=True):
        command = [programs() / program, "--pgdata", "data", *arguments]
        done = subprocess.run(command, cwd=self.folder, user=self._user, capture_output=True, text=True)
        if check and done.returncode:
            log = self.folder / "log"
            raise RuntimeError(f"{program} failed: {done.stderr} {log.read_text() if log.exists() else ''}")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", "log", "--options", f"-p {self.port} {_SETTINGS}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode", "fast")

    def __enter__(self):
        try:
            self._run(
                "initdb",
                "-U",
                "relay",
                "--pwfile",
                "password",
                "--auth",
                "md5",
                "-E",
                "UTF8",
                "--no-locale",
                "--no-sync",
            )
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate", check=False)
        shutil.rmtree(self.folder, ignore_errors=True)
