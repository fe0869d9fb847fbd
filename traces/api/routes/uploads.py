"""Uploads and attachments."""

from traces.api.imports import Imports
from traces.api.routes.paths import route

urlpatterns = [route("api/v1/imports", Imports)]
