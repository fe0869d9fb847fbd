"""The nodes of a trace."""

from collections.abc import Sequence
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from traces.api import present, shapes
from traces.api.base import View
from traces.store import reading, sql
from traces.store.search import search
from traces.store.subjects import NotFound, Subject


class NodeQuery(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, max_value=10_000, default=1000)
    after = serializers.CharField(required=False, help_text="The key of the last node seen. `next` sets it.")


class TextQuery(serializers.Serializer[Any]):
    q = serializers.CharField(max_length=2000, trim_whitespace=False, help_text="The text to find.")


class NodePages(View):
    def page(self, subject: Subject, order: Sequence[int]) -> Response:
        query, start = self.checked(NodeQuery), 0
        if "after" in query:
            try:
                start = order.index(reading.node(subject, query["after"]).id) + 1
            except (NotFound, ValueError):
                raise serializers.ValidationError({"after": "This node is not in the list. Start again."}) from None
        stop = start + query["limit"]
        nodes = list(reading.nodes_by_id(subject, order[start:stop]))
        following = None
        if stop < len(order):
            following = replace_query_param(self.request.build_absolute_uri(), "after", nodes[-1].key)
        return Response(shapes.NodePage(list(map(present.node, nodes)), following))


class NodeList(NodePages):
    @extend_schema(operation_id="nodes_list", parameters=[NodeQuery], responses=shapes.NodePage)
    def get(self, request: Request, id: str) -> Response:
        """A trace's nodes, in tree order."""
        with sql.snapshot():
            subject = self.trace_at(id)
            return self.page(subject, reading.tree_order(subject))


class NodeSearch(NodePages):
    @extend_schema(operation_id="nodes_search", parameters=[TextQuery, NodeQuery], responses=shapes.NodePage)
    def get(self, request: Request, id: str) -> Response:
        """The nodes whose name or payload holds the text, in any letter case, in tree order."""
        with sql.snapshot():
            subject = self.trace_at(id)
            hits = search(subject, self.checked(TextQuery)["q"])
            return self.page(subject, reading.tree_order_of(subject, hits))


class NodeDetail(View):
    @extend_schema(operation_id="nodes_retrieve", responses=shapes.NodeDetail)
    def get(self, request: Request, id: str, key: str) -> Response:
        """A node with its ancestry and its payload."""
        with sql.snapshot():
            return Response(present.look_at(self.trace_at(id), key))
