import threading
import webbrowser
from argparse import ArgumentParser
from typing import Any

from traces.management.base import StoreCommand
from traces.management.serving import Listener, add_exposure_flag


class Command(StoreCommand):
    help = "Serve the explorer, after importing any files and folders that are named."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8417, help="0 for any free one (default: %(default)s)")
        parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
        add_exposure_flag(parser)

    def handle(self, *args: Any, host: str, port: int, no_browser: bool, **options: Any) -> None:
        listener = Listener(
            host, port, allow_unauthenticated=options["allow_unauthenticated"], way_out="Choose another with --port."
        )

        def started(url: str) -> None:
            self.stdout.write(f"Relay Trace Explorer is at {url}/\nTo connect an agent: {url}/connect")
            self.stdout.flush()
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=[f"{url}/"], daemon=True).start()

        listener.serve(started)
