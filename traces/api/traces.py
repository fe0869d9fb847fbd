"""The list of traces, and one trace."""

import base64
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from traces.api import present, shapes
from traces.api.base import View
from traces.formats.jsontext import dumps, loads
from traces.store import editing, listing, shares
from traces.store.analyser import work
from traces.store.same_run import same_runs
from traces.store.subjects import locate
from traces.tree.outcomes import NOT_PASSED, OUTCOMES
from traces.tree.times import parse_time


class TimeField(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        text = super().run_validation(data)
        time = parse_time(text if len(text) > len("2026-01-31") else f"{text}T00:00")
        if time is None:
            raise serializers.ValidationError("Give a date, or an RFC 3339 time.")
        return time


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, help_text=help_text)


class TraceQuery(serializers.Serializer[Any]):
    q = _text("Words that must all occur in the name, title, session, agent, task, job or models.")
    project = _text("A project's name.")
    status = serializers.MultipleChoiceField(choices=["running", "incomplete", "error", "ok"], required=False)
    since = TimeField(required=False, help_text="Started at or after this time.")
    until = TimeField(required=False, help_text="Started before this time.")
    agent = _text("The agent's name.")
    model = _text("A model that answered.")
    session = _text("A session's id.")
    task = _text("A Harbor task's name.")
    job = serializers.ListField(child=_text("A Harbor job's name."), required=False, help_text="Any of these jobs.")
    outcome = serializers.MultipleChoiceField(
        choices=[*OUTCOMES, NOT_PASSED], required=False, help_text=f"Any of these. `{NOT_PASSED}` is all but `passed`."
    )
    mark = _text("The name of a mark that the trace has.")
    min_reward = serializers.FloatField(required=False)
    max_reward = serializers.FloatField(required=False)
    exception = serializers.BooleanField(default=None, allow_null=True, help_text="Whether a Harbor trial raised one.")
    pinned = serializers.BooleanField(default=None, allow_null=True)
    sort = serializers.ChoiceField([sign + name for name in listing.SORTS for sign in ("", "-")], default="-received")
    limit = serializers.IntegerField(min_value=1, max_value=10_000, default=50)
    cursor = _text("From `next`.")


class TraceChanges(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True, max_length=500, help_text="Empty for the root's.")
    pinned = serializers.BooleanField(required=False)


def _position(cursor: str, order: str) -> listing.Position:
    try:
        position = loads(base64.urlsafe_b64decode(cursor))
    except (ValueError, RecursionError):
        position = None
    if not listing.fits(position, order.removeprefix("-")):
        raise serializers.ValidationError({"cursor": "This is not a cursor of this list."})
    return position[0], position[1]


class TraceList(View):
    @extend_schema(operation_id="traces_list", parameters=[TraceQuery], responses=shapes.TracePage)
    def get(self, request: Request) -> Response:
        """The traces that you may read, newest received first unless sorted otherwise."""
        query = self.checked(TraceQuery)
        name, order, limit, cursor = (query.pop(each, None) for each in ("project", "sort", "limit", "cursor"))
        projects = {project.pk: project for project in self.projects() if not name or project.name == name}
        after = _position(cursor, order) if cursor else None
        filters = listing.Filters(**query)
        pending = work.pending(listing.matching(projects.values(), filters))  # first, so that 0 holds for the page
        found, position = listing.page(projects.values(), filters, order, after, limit)
        following = None
        if position:
            cursor = base64.urlsafe_b64encode(dumps(position)).decode()
            following = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        shared = shares.shared_traces(projects.values())
        others = same_runs(found)
        results = [present.trace(projects[each.project_id], each, shared, others.get(each.id, ())) for each in found]
        return Response(shapes.TracePage(results, following, pending))


class TraceDetail(View):
    @extend_schema(responses=shapes.Trace)
    def get(self, request: Request, id: str) -> Response:
        """The trace that now holds the node with this address."""
        subject = self.trace_at(id)
        [trace] = subject.traces
        return Response(present.trace(subject.project, trace, same_run=same_runs([trace]).get(trace.id, ())))

    @extend_schema(request=TraceChanges, responses=shapes.Trace)
    def patch(self, request: Request, id: str) -> Response:
        """Rename or pin a trace."""
        project, key = locate(self.projects(), id)
        editing.amend(project.pk, key, **self.checked(TraceChanges, request.data))
        return self.get(request, id)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a trace and its records. 409 if the id has become part of a larger trace."""
        project, key = locate(self.projects(), id)
        editing.delete(project.pk, [key])
        return Response(status=204)
