"""Who waits for whom, among the analyser's thread and the requests of a server."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.events import jsonl
from tests.support.findings import looping
from tests.support.servers import wait_for
from traces.api.across import runs
from traces.store import examinations
from traces.store.analyser import turns
from traces.store.subjects import trace_subject


def test_the_analyser_knows_of_a_request_until_it_is_answered_or_refused(api, monkeypatch):
    seen, answer = [], runs.runs
    monkeypatch.setattr(runs, "runs", lambda *given: seen.append(len(turns._requests)) or answer(*given))
    api.traces()
    assert api.http.get("/api/v1/traces?limit=none").status_code == 400
    assert (seen, turns._requests) == ([1], set())


def test_an_examination_stops_resting_once_somebody_waits_for_its_findings(api, project):
    [trace] = api.upload(jsonl(looping().ended()))["traces"]
    subject, waiting = trace_subject([project], trace["id"]), []
    examinations._held.clear()
    with ThreadPoolExecutor() as pool:

        def rest():
            waiting.append(pool.submit(examinations.examine, subject))
            wait_for(examinations._examination_of(subject).queue.locked)

        [loop] = examinations.examine(subject, rest)
    assert [each.result() for each in waiting] == [[loop]]
