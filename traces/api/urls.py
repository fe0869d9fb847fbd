"""The routes of the API. `/api/v1` is public and stable; `/api/ui` serves the bundled front end alone."""

from drf_spectacular.views import SpectacularJSONAPIView

from traces.access.rules import Rule
from traces.api import attachments, explorer, findings, followed, imports, nodes, producers, shares, traces
from traces.api import schema as schema  # importing it registers its extension
from traces.api.across import apart, runs, stats, tables, values
from traces.api.across import nodes as nodes_across
from traces.api.analysis import compare, conversation, edits, marks, metrics, summaries, threads
from traces.api.annotations import across as annotations_across
from traces.api.annotations import views as annotations
from traces.api.conversation import TraceConversation
from traces.api.exports import views as exports
from traces.api.routing import route

_PUBLIC = [
    route("api/v1/imports", imports.Imports),
    route("api/v1/traces", runs.TraceList),
    route("api/v1/nodes", nodes_across.NodesAcross),
    route("api/v1/stats", stats.StatsView),
    route("api/v1/traces.csv", tables.RunsCsv),
    route("api/v1/nodes.csv", tables.NodesCsv),
    route("api/v1/stats.csv", tables.StatsCsv),
    route("api/v1/annotations", annotations_across.AnnotationList),
    route("api/v1/annotations.csv", annotations_across.AnnotationsCsv),
    route("api/v1/annotations.jsonl", annotations_across.AnnotationsJsonl),
    route("api/v1/traces/<str:id>", traces.TraceDetail),
    route("api/v1/traces/<str:id>/nodes", nodes.NodeList),
    route("api/v1/traces/<str:id>/nodes/<str:key>", nodes.TraceNode),
    route("api/v1/traces/<str:id>/search", nodes.NodeSearch),
    route("api/v1/traces/<str:id>/conversation", TraceConversation),
    route("api/v1/traces/<str:id>/findings", findings.TraceFindings),
    # DRF takes a path parameter named `format` for the choice of a renderer.
    route("api/v1/traces/<str:id>/export/<str:format_name>", exports.TraceExport),
    route("api/v1/traces/<str:id>/annotations", annotations.TraceAnnotations),
    route("api/v1/traces/<str:id>/annotations/<str:annotation_id>", annotations.AnnotationDetail),
    route("api/v1/traces/<str:id>/shares", shares.Shares),
    route("api/v1/traces/<str:id>/shares/<int:share_id>", shares.ShareDetail),
]
_PRIVATE = [
    route("api/ui/update", explorer.UpdateView),
    route("api/ui/node", explorer.NodeView),
    route("api/ui/records", explorer.RecordsView),
    route("api/ui/search", explorer.SearchView),
    route("api/ui/findings", findings.PageFindings),
    route("api/ui/summaries", summaries.SummariesView),
    route("api/ui/attachment", attachments.AttachmentView),
    route("api/ui/export", exports.PageExport),
    route("api/ui/conversation", conversation.PassagesView),
    route("api/ui/conversation/beginning", conversation.BeginningView),
    route("api/ui/conversation/rows", conversation.RowsView),
    route("api/ui/conversation/turns", conversation.TurnsView),
    route("api/ui/request", conversation.RequestView),
    route("api/ui/files", edits.ChangedFilesView),
    route("api/ui/marks", marks.MarksView),
    route("api/ui/marks/fields", marks.MarkFieldsView),
    route("api/ui/presentation", marks.PresentationView),
    route("api/ui/metrics", metrics.MetricsView),
    route("api/ui/threads", threads.ThreadsView),
    route("api/ui/compare", compare.CompareView),
    route("api/ui/compare/pair", compare.PairView),
    route("api/ui/annotations", annotations.PageAnnotations),
    route("api/ui/labels", annotations.LabelsView),
    route("api/ui/apart", apart.ApartView),
    route("api/ui/values", values.ValuesView),
    route("api/ui/producers", producers.ProducerList),
    route("api/ui/followed", followed.FollowedPathList),
    route("api/ui/snippets", producers.SnippetList),
    route("api/ui/sample", producers.Sample),
]

urlpatterns = [
    *_PUBLIC,
    *_PRIVATE,
    route("api/schema", SpectacularJSONAPIView.as_view(patterns=_PUBLIC), rule=Rule.READ),
]
