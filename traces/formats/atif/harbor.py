"""The trials of a Harbor job. A trial's outcome is not in its trajectory, but in the files beside it."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from traces.formats.atif.fields import Object, object_at, time_of
from traces.formats.atif.joining import FoundTrajectory, link
from traces.formats.atif.layout import make_record
from traces.formats.inputs import InputFile
from traces.formats.jsontext import dumps, loads
from traces.formats.records import Form, Rank, Record
from traces.formats.scanner import Written
from traces.tree.conventions import text_at
from traces.tree.identity import Source, derived_key, source_of
from traces.tree.nodes import Facts, Json, Payload

_LONGEST_LABEL = 500


def _number(value: Json) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value) if abs(float(value)) < 1e300 else None
    return None


def _reward(rewards: Json) -> float | None:
    """One number, or named numbers: the one called "reward", else the only one."""
    if isinstance(rewards, dict):
        rewards = next(iter(rewards.values())) if len(rewards) == 1 else rewards.get("reward")
    return _number(rewards)


def _failure(result: Object) -> tuple[str | None, str | None]:
    info = result.get("exception_info")
    if not info:
        return None, None
    kind = text_at(info, "exception_type") or (info if isinstance(info, str) else "Exception")
    return kind[:_LONGEST_LABEL], text_at(info, "exception_message")


def _facts(record: Record) -> Facts:
    result, context = loads(record.body), record.context or {}
    exception, _ = _failure(result)
    reward = _reward(object_at(result, "verifier_result").get("rewards"))
    task = text_at(result, "task_name") or posixpath.basename(text_at(result.get("task"), "path") or "")
    run_facts = {
        "task": task[:_LONGEST_LABEL] or None,
        "reward": context.get("reward") if reward is None else reward,
        "exception": exception,
        "agent": text_at(result.get("agent_info"), "name"),
        "notes": context.get("notes"),
    }
    facts = Facts(
        kind="scope",
        name=(text_at(result, "trial_name") or task)[:_LONGEST_LABEL],
        status="error" if exception else None,
        run_facts={name: value for name, value in run_facts.items() if value is not None},
    )
    if context.get("alone"):
        facts.category, facts.position = "trial", 0
        facts.start, facts.end = time_of(result.get("started_at")), time_of(result.get("finished_at"))
    return facts


def _payload(record: Record) -> Payload:
    result = loads(record.body)
    return Payload(output=result, error=": ".join(filter(None, _failure(result))) or None)


TRIAL = Form(name="harbor.trial", rank=Rank.ATIF - 2, facts=_facts, payload=_payload, unique=False)


@dataclass(eq=False)
class Trial:
    folder: str
    file: InputFile
    result: Written
    reward: float | None = None
    """From the verifier's own file."""

    @cached_property
    def digest(self) -> str:
        return sha256(dumps(self.result.value, sort_keys=True)).hexdigest()

    def records(self, tops: Sequence[FoundTrajectory]) -> Iterator[Record]:
        """Makes one trace of the trial. `tops` are its trajectories that are part of no other."""
        usual = posixpath.join(self.folder, "agent/trajectory.json")
        main = tops[0] if len(tops) == 1 else next((each for each in tops if each.path == usual), None)
        main = main or next((each for each in tops if each.trajectory.is_observed), None)
        source: Source = self.file.source or source_of("content", self.digest)
        root = main.trajectory.root if main else derived_key(source, "trial")
        notes = None if tops else ["This trial has no ATIF trajectory. Only its result is shown."]
        record = make_record(root, TRIAL, self.result.body, source, alone=not main, reward=self.reward, notes=notes)
        record.file = self.file.name
        yield record
        for number, each in enumerate(tops, 1):
            if each.trajectory.root != root:
                yield link(each.trajectory, "parent", parent=root, position=2**41 + number)


class Trials:
    def __init__(self, files: Sequence[InputFile], read: Callable[[InputFile], Written | None]) -> None:
        """`read` gives a small file's JSON, if it is JSON."""
        self.by_folder: dict[str, Trial] = {}
        self.used: set[InputFile] = set()
        by_name: defaultdict[str, list[InputFile]] = defaultdict(list)
        for file in files:
            by_name[posixpath.basename(file.path)].append(file)
        # A trial that was stopped before its end has only its configuration.
        for file in by_name["result.json"] + by_name["config.json"]:
            folder = posixpath.dirname(file.path)
            names = ("trial_name", "task_name") if file.path.endswith("result.json") else ("trial_name",)
            result = None if folder in self.by_folder else read(file)
            if result and any(text_at(result.value, name) for name in names):
                self.by_folder[folder] = Trial(folder, file, result)
                self.used.add(file)
        for file in by_name["reward.txt"] + by_name["reward.json"]:
            trial = self.by_folder.get(posixpath.dirname(posixpath.dirname(file.path)))
            if trial and posixpath.dirname(file.path).endswith("verifier") and (reward := read(file)):
                trial.reward = _reward(reward.value)
                self.used.add(file)

    def holding(self, path: str) -> Trial | None:
        while self.by_folder and path != (path := posixpath.dirname(path)):
            if path in self.by_folder:
                return self.by_folder[path]
        return None
