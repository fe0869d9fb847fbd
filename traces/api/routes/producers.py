"""Producers, and the sample run."""

from traces.api import producers
from traces.api.routes.paths import route

urlpatterns = [
    route("api/ui/producers", producers.ProducerList),
    route("api/ui/snippets", producers.SnippetList),
    route("api/ui/sample", producers.Sample),
]
