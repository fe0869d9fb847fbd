"""Share links."""

from traces.api.routes.paths import route
from traces.api.shares import ShareDetail, Shares

urlpatterns = [
    route("api/v1/traces/<str:id>/shares", Shares),
    route("api/v1/traces/<str:id>/shares/<int:share_id>", ShareDetail),
]
