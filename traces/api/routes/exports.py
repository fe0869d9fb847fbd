"""Exports."""

from traces.api.exports.views import PageExport, TraceExport
from traces.api.routes.paths import route

urlpatterns = [
    # DRF takes a path parameter named `format` for the choice of a renderer.
    route("api/v1/traces/<str:id>/export/<str:format_name>", TraceExport),
    route("api/ui/export", PageExport),
]
