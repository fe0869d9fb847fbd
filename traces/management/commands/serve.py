import threading
import webbrowser
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from django.core.management import CommandError, load_command_class

from traces.api import present
from traces.ingest.follow import Follower, Watch
from traces.management.base import WRONG_CALL, StoreCommand
from traces.management.serving import Listener, add_exposure_flag
from traces.store.importer import Report


class Command(StoreCommand):
    help = "Serve the explorer, after importing any files and folders that are named."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", metavar="PATH", type=Path, help="a file or a folder to import")
        parser.add_argument("--follow", action="store_true", help="go on reading the paths as they are written")
        parser.add_argument("--project", metavar="NAME", help="the project to import the paths into")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8417, help="0 for any free one (default: %(default)s)")
        parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
        add_exposure_flag(parser)

    def handle(self, *args: Any, paths: list[Path], follow: bool, host: str, port: int, **options: Any) -> None:
        if follow and not paths:
            raise CommandError("--follow needs a file or a folder to follow.", returncode=WRONG_CALL)
        if missing := [str(path) for path in paths if not path.exists()]:
            raise CommandError(f"There is no file or folder {missing[0]!r}.", returncode=WRONG_CALL)
        listener = Listener(
            host, port, allow_unauthenticated=options["allow_unauthenticated"], way_out="Choose another with --port."
        )
        self.opens_browser, self.first_page = not options["no_browser"], "/"
        with ExitStack() as stack:
            if paths:
                self.importer = cast(Any, load_command_class("traces", "import"))
                self.importer.origin = listener.url(port)
                self.target = self.project(options["project"])
            if follow:
                follower = Follower(self.target, paths, self.tell_problems)
                follower.look()
                stack.enter_context(Watch(follower))
            elif paths:
                self.read(paths)
            listener.serve(self.started)

    def read(self, paths: list[Path]) -> None:
        report = self.importer.read(self.target, paths)
        self.importer.print_text(self.target, report)
        if len(report.roots) == 1:
            self.first_page = present.import_report(self.target, report).traces[0].url

    def tell_problems(self, report: Report) -> None:
        if report.problems:
            self.importer.print_text(self.target, report)

    def started(self, url: str) -> None:
        self.stdout.write(f"Relay Trace Explorer is at {url}/\nTo connect an agent: {url}/connect")
        self.stdout.flush()
        if self.opens_browser:
            threading.Thread(target=webbrowser.open, args=[url + self.first_page], daemon=True).start()
