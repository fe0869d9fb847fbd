"""Which files are read together when some have changed, in groups small enough to hold in memory."""

import heapq
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from functools import cache
from pathlib import Path

from django.conf import settings

from traces.ingest.follow.memory import FileState

_MOST_NEIGHBOURS = 20
_TRIAL_BYTES_AT_ONCE = 4 * 2**20
_TRIAL_FILES_AT_ONCE = 500

Group = list[FileState]


def is_trial(path: Path) -> bool:
    if path.name not in ("result.json", "config.json") or path.stat().st_size > settings.LIMITS.event_bytes:
        return False
    return b'"trial_name"' in path.read_bytes()


def _folder(state: FileState) -> str:
    return os.path.dirname(state.name)


def _with_neighbours(changed: Collection[FileState], others: Collection[FileState]) -> Group:
    """A trajectory is read with its sub-agents and images, which lie in the folders nearby."""
    within: defaultdict[str, Group] = defaultdict(list)
    beneath: defaultdict[str, Group] = defaultdict(list)
    for state in others:
        within[_folder(state)].append(state)
        beneath[os.path.dirname(_folder(state))].append(state)
    wanted = {state.name: state for state in changed}
    for folder in set(map(_folder, changed)):
        near = [*within[folder], *within[os.path.dirname(folder)], *beneath[folder]]
        # Among many traces, reading all again for each new one would be quadratic.
        traced = (state for state in near if state.roots is not None)
        latest = heapq.nlargest(_MOST_NEIGHBOURS, traced, key=lambda state: state.version.modified)
        companions = (state for state in near if state.roots is None)
        wanted.update((state.name, state) for state in (*latest, *companions))
    # Files that were joined would come apart if one were read without the others.
    roots = {root for state in wanted.values() for root in state.roots or ()}
    wanted.update((state.name, state) for state in others if not roots.isdisjoint(state.roots or ()))
    return sorted(wanted.values(), key=lambda state: state.name)


def _packed(trials: Iterable[Group]) -> Iterator[Group]:
    group: Group = []
    size = 0
    for trial in trials:
        group += sorted(trial, key=lambda state: state.name)
        size += sum(state.version.size for state in trial)
        if size >= _TRIAL_BYTES_AT_ONCE or len(group) >= _TRIAL_FILES_AT_ONCE:
            yield group
            group, size = [], 0
    if group:
        yield group


def groups(files: Collection[FileState], changed: Set[str]) -> list[Group]:
    """`files` are all that may be read whole. No reference leads out of a trial, so each can be read alone."""
    trial_folders = {_folder(state) for state in files if state.makes_trial}

    @cache
    def trial_at(folder: str) -> str | None:
        above = os.path.dirname(folder)
        return folder if folder in trial_folders else None if above == folder else trial_at(above)

    by_trial: defaultdict[str | None, Group] = defaultdict(list)
    for state in files:
        by_trial[trial_at(_folder(state))].append(state)
    loose = by_trial.pop(None, [])
    wanted = _with_neighbours([state for state in loose if state.name in changed], loose)
    most = settings.LIMITS.archive_files
    trials = (by_trial[folder] for folder in sorted(by_trial, key=str))
    return [
        *(wanted[first : first + most] for first in range(0, len(wanted), most)),
        *_packed(trial for trial in trials if any(state.name in changed for state in trial)),
    ]
