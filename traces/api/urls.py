from drf_spectacular.views import SpectacularJSONAPIView

from traces.access.rules import Rule
from traces.api import explorer, nodes, schema, traces  # noqa: F401 (importing `schema` registers its extension)
from traces.api.routes import analysis, exports, producers, sharing, uploads
from traces.api.routes.paths import route

_PUBLIC = [
    route("api/v1/traces", traces.TraceList),
    route("api/v1/traces/<str:id>", traces.TraceDetail),
    route("api/v1/traces/<str:id>/nodes", nodes.NodeList),
    route("api/v1/traces/<str:id>/nodes/<str:key>", nodes.NodeDetail),
    route("api/v1/traces/<str:id>/search", nodes.NodeSearch),
]
_PRIVATE = [
    route("api/ui/update", explorer.UpdateView),
    route("api/ui/node", explorer.NodeView),
    route("api/ui/records", explorer.RecordsView),
    route("api/ui/search", explorer.SearchView),
]
_ALL = [
    *_PUBLIC,
    *_PRIVATE,
    *(pattern for area in (uploads, exports, analysis, producers, sharing) for pattern in area.urlpatterns),
]
_DOCUMENTED = [pattern for pattern in _ALL if str(pattern.pattern).startswith("api/v1/")]

urlpatterns = [
    *_ALL,
    route("api/schema", SpectacularJSONAPIView.as_view(patterns=_DOCUMENTED), rule=Rule.READ),
]
