"""Uploads and attachments."""

from traces.api.attachments import AttachmentView
from traces.api.imports import Imports
from traces.api.routes.paths import route

urlpatterns = [route("api/v1/imports", Imports), route("api/ui/attachment", AttachmentView)]
