from django.urls import include, path

from traces import pages
from traces.api.routes.paths import route

urlpatterns = [
    route("", pages.page),
    route("connect", pages.page),
    route("compare", pages.page),
    route("t/<trace>", pages.subject_page),
    route("sessions/<path:session>", pages.subject_page),
    route("healthz", pages.health),
    path("", include("traces.api.urls")),
]
