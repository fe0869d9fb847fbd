"""The list of traces: filtered, sorted, and paged by position, so that new arrivals repeat no row."""

import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import F, FloatField, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, Lower, Substr

from traces import models
from traces.store import rows
from traces.store.text import to_column
from traces.tree.identity import session_id
from traces.tree.outcomes import NOT_PASSED, OUTCOMES
from traces.tree.times import Nanoseconds
from traces.tree.trace_summary import TraceStatus, TraceSummary

Position = tuple[float | int | str, int]

_START = Coalesce("root_start", "first")


def _number(name: Any) -> Any:
    return Cast(name, FloatField())


_TEXT_SORTS = {
    "name": Coalesce("custom_name", "root_name"),
    **{name: F(name) for name in ("agent", "task", "job", "outcome")},
}
_NUMBER_SORTS = {
    "start": _number(_START),
    "duration": _number(Coalesce("root_end", "last")) - _number(_START),
    "nodes": _number("node_count"),
    "marks": _number("mark_count"),
    "errors": _number("error_count"),
    "tokens": _number(Coalesce(F("input_tokens") + F("output_tokens"), "input_tokens", "output_tokens")),
    "cost": Coalesce(F("cost_usd") + F("estimated_cost_usd"), "cost_usd", "estimated_cost_usd"),
    "reward": F("reward"),
}
SORTS = ("received", *_TEXT_SORTS, *_NUMBER_SORTS)


@dataclass(frozen=True, kw_only=True)
class Filters:
    q: str | None = None
    status: Iterable[TraceStatus] = ()
    since: Nanoseconds | None = None
    until: Nanoseconds | None = None
    agent: str | None = None
    model: str | None = None
    session: str | None = None
    task: str | None = None
    job: Iterable[str] = ()
    outcome: Iterable[str] = ()
    min_reward: float | None = None
    max_reward: float | None = None
    exception: bool | None = None
    mark: str | None = None
    pinned: bool | None = None


def _has_status(status: TraceStatus) -> Q:
    failed = Q(root_status="error")
    if status == "error":
        return failed
    if status == "ok":
        return ~failed & Q(open_count=0)
    heard = Q(live_until__gt=time.time_ns())
    return ~failed & Q(open_count__gt=0) & (heard if status == "running" else ~heard)


def _outcomes(wanted: Iterable[str]) -> list[str]:
    names = set(wanted)
    return [each for each in OUTCOMES if each in names or (NOT_PASSED in names and each != "passed")]


def matching(projects: Iterable[models.Project], filters: Filters) -> QuerySet[models.Trace]:
    lookups = {
        "began__gte": filters.since,
        "began__lt": filters.until,
        "agent": filters.agent and to_column(filters.agent),
        "task": filters.task and to_column(filters.task),
        "job__in": [to_column(job) for job in filters.job if job] or None,
        "outcome__in": _outcomes(filters.outcome) or None,
        "session": filters.session and session_id(filters.session),
        "model_names__contains": filters.model and json.dumps(filters.model),
        "reward__gte": filters.min_reward,
        "reward__lte": filters.max_reward,
        "exception__isnull": None if filters.exception is None else not filters.exception,
        "pinned": filters.pinned,
    }
    traces = models.Trace.objects.filter(project__in=[project.pk for project in projects]).alias(began=_START)
    traces = traces.filter(**{name: value for name, value in lookups.items() if value not in (None, "")})
    traces = traces.filter(Q(*map(_has_status, filters.status), _connector=Q.OR))
    for word in (filters.q or "").casefold().split()[:20]:
        traces = traces.filter(folded__contains=to_column(word))
    if filters.mark:
        marks = models.Node.objects.filter(kind="mark", name=to_column(filters.mark))
        traces = traces.filter(id__in=marks.values("trace_id"))
    return traces


def _rank(sort: str, descending: bool) -> Any:
    """What is sorted by. Unknown numbers come last, in either direction."""
    if sort in _TEXT_SORTS:
        return Lower(Substr(Coalesce(_TEXT_SORTS[sort], Value(""), output_field=TextField()), 1, 100))
    if sort in _NUMBER_SORTS:
        return Coalesce(_NUMBER_SORTS[sort], Value(-1e308 if descending else 1e308))
    return F("received")


def fits(position: object, sort: str) -> bool:
    """Whether `position`, which came from outside, is one that `page` could have given for this sort."""
    if not isinstance(position, list) or len(position) != 2:
        return False
    kind = str if sort in _TEXT_SORTS else float if sort in _NUMBER_SORTS else int
    rank, number = position
    if type(rank) is not kind or type(number) is not int:
        return False
    if isinstance(rank, str) and re.search("[\0\ud800-\udfff]", rank):
        return False
    return all(abs(value) < 2**63 for value in position if isinstance(value, int))


def page(
    projects: Iterable[models.Project], filters: Filters, order: str, after: Position | None, limit: int
) -> tuple[list[TraceSummary], Position | None]:
    """Up to `limit` traces, and where the next page begins. `order` is one of SORTS, with a minus for descending."""
    sign, sort = ("-", order[1:]) if order.startswith("-") else ("", order)
    traces = matching(projects, filters).annotate(rank=_rank(sort, bool(sign)))
    if after:
        rank, beyond = after[0], "lt" if sign else "gt"
        traces = traces.filter(**{f"rank__{beyond}e": rank})
        traces = traces.filter(Q(**{f"rank__{beyond}": rank}) | Q(**{f"id__{beyond}": after[1]}))
    found = list(traces.order_by(f"{sign}rank", f"{sign}id").values_list(*rows.SUMMARY_FIELDS, "rank")[: limit + 1])
    summaries = [rows.to_summary(row[:-1]) for row in found[:limit]]
    return summaries, (found[limit - 1][-1], summaries[-1].id) if len(found) > limit else None
