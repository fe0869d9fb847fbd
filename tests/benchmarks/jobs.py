"""`serve --follow` on a Harbor job of the usual size and of ten times that, and a folder of very many files."""

import os
import sys

from tests.benchmarks.following import FollowingServer
from tests.benchmarks.imports import run_import
from tests.benchmarks.runs import TOOLS, Run, save
from tests.benchmarks.table import MB, Row, scratch_site, show
from tests.support.trajectories import agent, as_json, trajectory, user, write_folder
from traces.tree.times import SECOND, format_time

TRIAL_BYTES = 200_000
_STEPS = 25


def _trial(run, number):
    def text(length):
        return " ".join(run.text(800) for _ in range(length // 800))

    def step(index):
        tool = run.random.choice(TOOLS)
        result = {"source_call_id": tool, "content": text(TRIAL_BYTES // _STEPS)}
        about = {"timestamp": format_time(run.now + index * SECOND), "model_name": "gpt-4o"}
        metrics = {"prompt_tokens": 2000 * index, "completion_tokens": 80}
        return agent(run.text(200), calls=[tool], results=[result], metrics=metrics, **about)

    name = f"task-{number}__{number:07d}"
    config = {"trial_name": name, "task": {"path": f"tasks/task-{number}"}, "trials_dir": "jobs/job"}
    outcome = {"task_name": f"task-{number}", "verifier_result": {"rewards": {"reward": number % 2}}}
    steps = [user(run.text(400)), *map(step, range(1, _STEPS + 1))]
    return {
        f"{name}/config.json": as_json(config),
        f"{name}/result.json": as_json({"trial_name": name, "config": config, **outcome}),
        f"{name}/trial.log": run.text(400).encode(),
        f"{name}/agent/trajectory.json": as_json(trajectory(*steps, session_id=name), indent=2),
        f"{name}/verifier/reward.txt": b"%d\n" % (number % 2),
        f"{name}/verifier/test-stdout.txt": run.text(800).encode(),
    }


def _spoil(path):
    """Its size and its time stay, so only a reading would find that it is broken."""
    before = path.stat()
    with path.open("r+b") as file:
        file.write(b"]")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def _follow(count):
    with scratch_site() as site:
        job, run = site.folder / "job", Run(1)
        for number in range(count):
            write_folder(job, _trial(run, number))
        first = FollowingServer(site, job)
        traces = len(first.server.api.traces("limit=1000"))
        first.server.stop()
        work = f"follow a job of {count:,} trials of {TRIAL_BYTES // 1000} KB"
        measured = f"{traces:,} traces in {first.caught_up:.0f} s; peak {first.peak / MB:.0f} MB"
        yield Row(work, measured, "400 MB", traces == count and first.peak < 400 * MB)
        steps = len(first.steps_shown - {None})
        measured = f"after {first.ready:.1f} s; its progress moved on {steps} times"
        yield Row("the server answers meanwhile", measured, "as a first start: 3 s", first.ready < 3)

        for path in job.glob("*/agent/trajectory.json"):
            _spoil(path)
        again = FollowingServer(site, job)
        read = again.path()["problem_count"]
        measured = f"{again.caught_up:.1f} s; peak {again.peak / MB:.0f} MB; {read} trajectories read again"
        yield Row("a restart with nothing changed", measured, "400 MB; none read", not read and again.peak < 400 * MB)


def _side_files(count):
    with scratch_site() as site:
        for number in range(count // 1000):
            folder = write_folder(site.folder / f"in/{number}", {f"{n}.txt": b"no trace" for n in range(1000)})
            save(folder / "run.jsonl", Run(number).events(12))
        seconds, memory, _ = run_import(site.folder / "in")
    work = f"import {count // 1000} traces among {count:,} other files"
    return Row(work, f"{seconds:.0f} s; peak {memory / MB:.0f} MB", "400 MB", memory < 400 * MB)


def rows(quick):
    for count in (20, 200) if quick else (500, 5000):
        yield from _follow(count)
    yield _side_files(2000 if quick else 200_000)


if __name__ == "__main__":
    show(rows("--quick" in sys.argv))
