"""The files that a run changed. Their diffs come with the conversation's passages."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from traces.api.analysis.queries import READING_SECONDS
from traces.api.base import SUBJECT_PARAMETERS, SubjectView
from traces.store import sql
from traces.store.changed_files import ChangedFiles, changed_files


class ChangedFilesView(SubjectView):
    @extend_schema(parameters=SUBJECT_PARAMETERS, responses=ChangedFiles)
    def get(self, request: Request) -> Response:
        with sql.snapshot():
            return Response(changed_files(self.subject(), READING_SECONDS))
