"""The conversation, marks, metrics and comparison views."""

from traces.api.analysis import compare, conversation, marks, metrics
from traces.api.routes.paths import route

urlpatterns = [
    route("api/ui/conversation", conversation.ConversationView),
    route("api/ui/request", conversation.RequestView),
    route("api/ui/marks", marks.MarksView),
    route("api/ui/presentation", marks.PresentationView),
    route("api/ui/metrics", metrics.MetricsView),
    route("api/ui/compare", compare.CompareView),
    route("api/ui/compare/pair", compare.PairView),
]
