"""The mean of each score, over the runs of a group that have it."""

from collections import defaultdict
from statistics import fmean

from django.db.models import QuerySet

from traces.models import Trace
from traces.store.across.groupings import GroupKey, TraceGroupings
from traces.store.annotations.reviews import reviews
from traces.store.annotations.selecting import has_any


class GroupScores:
    """Make it within a snapshot. The key `()` is of all the traces."""

    def __init__(self, traces: QuerySet[Trace], by: TraceGroupings) -> None:
        self._given: defaultdict[GroupKey, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        found = list(by.values_of(traces.filter(has_any(["score"])), "id"))
        reviewed = reviews([row[-1] for row in found])
        for row in found:
            for key in {(), *by.keys(row)}:
                for name, value in reviewed[row[-1]].scores.items():
                    self._given[key][name].append(value)

    def means(self, key: GroupKey) -> dict[str, float]:
        return {name: fmean(values) for name, values in sorted(self._given.get(key, {}).items())}

    def counts(self, key: GroupKey) -> dict[str, int]:
        return {name: len(values) for name, values in sorted(self._given.get(key, {}).items())}
