from argparse import ArgumentParser
from typing import Any

from traces.management.base import StoreCommand


class Command(StoreCommand):
    help = "Serve the explorer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8417)
        parser.add_argument("--no-browser", action="store_true")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from daphne.server import Server

        from relay_web.asgi import application

        Server(application, endpoints=[f"tcp:port={port}:interface={host}"]).run()
