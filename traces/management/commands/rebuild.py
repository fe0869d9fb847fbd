from argparse import ArgumentParser
from typing import Any

from traces.management.base import StoreCommand
from traces.models import Project
from traces.store import editing


class Command(StoreCommand):
    help = "Make all nodes and traces again from the stored records. Links, names and pins are kept."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", metavar="NAME", help="only this project")

    def handle(self, *args: Any, project: str | None, **options: Any) -> None:
        for each in [self.project(project)] if project else Project.objects.all():
            editing.rebuild(each.pk)
            self.stdout.write(f"Rebuilt the project {each.name}.")
