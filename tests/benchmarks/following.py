"""A server that follows a folder, watched from outside."""

import time

import psutil

from tests.benchmarks.memory import peak_so_far


class FollowingServer:
    """`ready` and `caught_up` are seconds from the start of its process."""

    def __init__(self, site, folder):
        began = time.perf_counter()
        self.server = site.serve(folder, "--follow")
        self.ready = time.perf_counter() - began
        self.process = psutil.Process(self.server.process.pid)
        self.peak, self.steps_shown = 0, set()
        while (path := self.path()).get("state") != "following":
            assert time.perf_counter() < began + 1800
            self.steps_shown.add(path.get("unread_files"))
            time.sleep(0.02 if time.perf_counter() < began + 5 else 0.25)
        self.caught_up = time.perf_counter() - began

    def path(self):
        """What the Connect page shows of the folder. Also notes the memory."""
        self.peak = max(self.peak, peak_so_far(self.process))
        return next(iter(self.server.api.get("/api/ui/followed")["results"]), {})
