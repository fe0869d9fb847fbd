"""Any JSON may stand anywhere in a trial's files, and they may be saved in any way."""

import gzip
import json

import pytest

from tests.support.trajectories import as_json, zipped
from tests.support.trials import ctrf, in_trial, raised, result, run, span

STEP = {"step_name": "s", "agent_result": {"cost_usd": 1}, "verifier": span(1, 2), "exception_info": raised("E")}
RESULT = result(agent_result={"n_input_tokens": 5}, exception_info=raised("E"), step_results=[STEP])
ODD = [[[]], "\0\ud83d", 10**400, {"": None}]


def with_each_replaced(value, odd):
    places = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for place in places:
        for inner in (odd, *with_each_replaced(value[place], odd)):
            changed = value.copy()
            changed[place] = inner
            yield changed


@pytest.mark.parametrize("odd", ODD, ids=lambda odd: type(odd).__name__)
def test_an_odd_value_costs_no_trial(api, odd):
    trials = [{"result.json": each} for each in with_each_replaced(RESULT, odd)]
    reports = with_each_replaced(json.loads(ctrf(test_a="failed")), odd)
    trials += [{"result.json": RESULT, "verifier/ctrf.json": each} for each in reports]
    files = {}
    for number, trial in enumerate(trials):
        files |= in_trial(trial | {"config.json": {"trial_name": "t", "job_id": f"job {number}"}}, f"t{number}")
    report = api.upload(zipped(files))
    assert (report["problems"], len(report["traces"]), len(api.traces("limit=1000"))) == ([], len(trials), len(trials))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b", ", b",\r\n"),
        lambda text: text.decode().encode("utf-16"),
        gzip.compress,
    ],
    ids=["bom and crlf", "utf-16", "gzip"],
)
def test_however_its_files_are_saved_a_trial_is_the_same(api, save):
    files = {
        "result.json": as_json(result(reward=None)),
        "agent/trajectory.json": run(2),
        "verifier/reward.txt": b"0\n",
    }
    files |= {"verifier/ctrf.json": ctrf(test_a="failed"), "agent/bot.txt": b"Done\n"}
    saved = api.trace(api.load(zipped(in_trial({name: save(text) for name, text in files.items()}))))
    assert (saved["outcome"], saved["failed_tests"], saved["call_count"]) == ("failed", ["test_a"], 2)
    assert api.named(saved["id"], "agent/bot.txt")["output"] == "Done\n"
    assert api.upload(zipped(in_trial(files)))["added"] == 0
