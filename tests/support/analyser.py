"""The analyser, within the test's own process."""

from traces.models import Trace
from traces.store.analyser import work
from traces.store.analyser.rebuilding import mark_for_rebuild


def rebuild(project):
    mark_for_rebuild(project.pk)
    assert work.catch_up(Trace.objects.filter(project=project)) == 0
