"""Uploads."""

import io

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from traces.api import present, shapes
from traces.api.base import View
from traces.formats.door import InputFile, read_files
from traces.store.importer import import_findings


class Imports(View):
    parser_classes = [MultiPartParser]

    @extend_schema(request=None, responses={201: shapes.ImportReport})
    def post(self, request: Request) -> Response:
        project = self.access.project(self.need, request.query_params.get("project"))
        uploads = [(upload.name, upload.read()) for upload in request.FILES.getlist("file")]
        files = [InputFile(name=name, open=lambda content=content: io.BytesIO(content)) for name, content in uploads]
        report = import_findings(project, read_files(files, settings.LIMITS))
        return Response(present.import_report(project, report), 201 if report.roots else 400)
