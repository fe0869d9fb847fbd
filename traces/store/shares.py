"""Public links. Each names a node, so that a merge never widens it."""

import re
import secrets
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.dispatch import receiver
from django.utils import timezone

from traces.models import Node, Project
from traces.models.access import Share
from traces.store import editing, subjects
from traces.store.commit import locked
from traces.store.subjects import NotFound, Subject
from traces.tree.trace_summary import TraceSummary

_TOKEN = re.compile("[0-9a-f]{40}")


def in_force() -> QuerySet[Share]:
    return Share.objects.filter(Q(expires=None) | Q(expires__gt=timezone.now()))


def create(project: Project, key: str, expires: datetime | None, created_by: str) -> Share:
    # Under the lock, so that a link never outlives a deletion, to open again when the trace is imported anew.
    with locked(project.pk):
        if not Node.objects.filter(project=project, key=key).exists():
            raise NotFound("There is no such trace. It may have been deleted.")
        token = secrets.token_hex(20)
        return Share.objects.create(project=project, key=key, token=token, expires=expires, created_by=created_by)


def into(trace: TraceSummary) -> QuerySet[Share]:
    """The links to a trace, and to the traces that have become part of it, expired ones too."""
    anchor = Node.objects.filter(project=trace.project_id, key=OuterRef("key"), trace_id=trace.id)
    return Share.objects.filter(Exists(anchor), project=trace.project_id).order_by("-created", "-pk")


def find(token: str) -> Share:
    share = in_force().select_related("project").filter(token=token).first() if _TOKEN.fullmatch(token) else None
    if share is None:
        raise NotFound("This link has expired, has been revoked, or was not copied whole.")
    return share


def subject(token: str) -> Subject:
    share = find(token)
    return subjects.subtree_subject(share.project, share.key)


@receiver(editing.deleting)
def _end_with_trace(trace: TraceSummary, **_: Any) -> None:
    into(trace).delete()
