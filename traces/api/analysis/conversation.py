"""The conversation, for the nodes that are on the screen."""

from collections.abc import Sequence

from drf_spectacular.utils import extend_schema
from msgspec import Struct, field
from rest_framework.request import Request
from rest_framework.response import Response

from traces.api.analysis.blocks import Piece, Said, ToolBlock, loose_result, said, tool_block, value_pieces
from traces.api.analysis.queries import IdsQuery
from traces.api.base import SUBJECT_PARAMETERS, SubjectView
from traces.api.explorer import KeyQuery
from traces.store import conversation, reading, sql
from traces.store.subjects import Subject
from traces.tree.messages import is_known_response, request_messages
from traces.tree.presenters.registry import present_mark
from traces.tree.readable import summary_of
from traces.tree.transcript import Passage


class Entry(Struct, kw_only=True):
    """What one node adds to the conversation.

    `messages` come before its `reply`, and `repeated` others of its request are shown elsewhere. `summary` is the one
    line of a mark or of a scope that says nothing. `estimated_cost_usd` is set only where no cost was reported.
    """

    id: int
    messages: list[Said] = field(default_factory=list)
    repeated: int = 0
    reply: list[Piece] = field(default_factory=list)
    tools: list[ToolBlock] = field(default_factory=list)
    summary: str = ""
    error: str | None = None
    estimated_cost_usd: float | None = None


class Entries(Struct):
    entries: list[Entry]


class WholeRequest(Struct):
    messages: list[Said]


def _entry(step: Passage) -> Entry:
    node, payload = step.node, step.payload
    if node.kind == "mark":
        return Entry(id=node.id, summary=present_mark(node, payload).summary)
    entry = Entry(id=node.id, messages=said(step.messages), repeated=step.repeated, error=payload.error)
    entry.tools = [*map(tool_block, step.uses), *map(loose_result, step.observations)]
    if node.category == "llm":
        entry.estimated_cost_usd = node.estimated_cost_usd
        entry.reply = [piece for each in said([step.reply] if step.reply else []) for piece in each.pieces]
        if step.reply is None and not is_known_response(payload.output):
            entry.reply = value_pieces(payload.output)
    elif node.kind == "scope" and node.category != "tool":
        entry.summary = summary_of(payload.input if payload.output is None else payload.output)
    return entry


def entries(subject: Subject, ids: Sequence[int] | None) -> Entries:
    return Entries(list(map(_entry, conversation.steps(subject, ids))))


class ConversationView(SubjectView):
    @extend_schema(parameters=[*SUBJECT_PARAMETERS, IdsQuery], responses=Entries)
    def get(self, request: Request) -> Response:
        with sql.snapshot():
            return Response(entries(self.subject(), self.checked(IdsQuery)["ids"]))


class RequestView(SubjectView):
    @extend_schema(parameters=[*SUBJECT_PARAMETERS, KeyQuery], responses=WholeRequest)
    def get(self, request: Request) -> Response:
        subject = self.subject()
        payload = reading.payload(subject, reading.node(subject, self.checked(KeyQuery)["key"]))
        return Response(WholeRequest(said(request_messages(payload))))
