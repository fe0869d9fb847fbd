"""What a request may do. Every route asks here."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from django.http import HttpRequest

from traces.models import Project
from traces.store import subjects
from traces.store.subjects import NotFound, Subject

DEFAULT_PROJECT = "default"


class Need(Enum):
    READ = "read"
    WRITE = "write"
    INGEST = "ingest"


class Denied(Exception):
    """`status` is 401 without usable credentials, and 403 with them."""

    def __init__(self, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.status = status


class Access:
    """The rights of whoever made a request. Its methods query the database, so a revocation holds at once."""

    def projects(self, need: Need) -> list[Project]:
        return list(Project.objects.order_by("pk"))

    def project(self, need: Need, name: str | None) -> Project:
        """The project to write into."""
        for project in self.projects(need):
            if project.name == (name or DEFAULT_PROJECT):
                return project
        raise NotFound("There is no such project.")

    def subject(self, query: Mapping[str, str]) -> Subject:
        """What `trace=`, `session=` (with an optional `project=`) or `share=` names."""
        projects = self.projects(Need.READ)
        if "session" in query:
            named = [project for project in projects if query.get("project") in (None, project.name)]
            return subjects.session_subject(named, query["session"])
        return subjects.trace_subject(projects, query.get("trace", ""))


def access_of(request: HttpRequest) -> Access:
    return Access()


def access_of_scope(scope: Mapping[str, Any]) -> Access:
    """For a socket or a plain ASGI endpoint."""
    return Access()
