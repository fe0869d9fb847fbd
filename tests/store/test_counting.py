"""Each model call counts once, in any order of arrival. The figures are checked against a plain count."""

import json
from dataclasses import dataclass

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.store.test_any_order import deliveries, ordered_id, outcome
from tests.support.events import end, start
from traces.models import Reply

CACHED = 40


@dataclass
class Scope:
    number: int
    parent: int | None
    category: str
    start: int
    end: int
    tokens: int | None
    reply: str | None
    knows_cache: bool

    def events(self):
        fields = {"uuid": ordered_id(self.number), "parent_uuid": ordered_id(self.parent), "category": self.category}
        usage = {"prompt_tokens": self.tokens} | ({"cached_tokens": CACHED} if self.knows_cache else {})
        data = {"id": self.reply, "model": "gpt-4o", "usage": usage} if self.tokens else None
        return start(str(self.number), self.start, **fields), end(str(self.number), self.end, data=data, **fields)


@st.composite
def runs(draw, loops=False):
    """One tree, thick with wrappers and twins. With `loops`, a parent is any scope at all."""
    count, scopes = draw(st.integers(2, 9)), []
    for number in range(count):
        began = draw(st.integers(0, 5))
        parents = st.integers(0, count - 1) if loops else st.integers(0, number - 1) if number else st.none()
        scope = Scope(
            number,
            draw(parents),
            draw(st.sampled_from(["llm", "llm", "llm", "llm", "tool", "agent", "function", "embedder"])),
            began,
            began + draw(st.integers(1, 3)),
            draw(st.sampled_from([100, 100, 100, 200, None])),
            draw(st.sampled_from(["a", "a", "a", "b", None])),
            draw(st.booleans()),
        )
        scopes.append(scope)
    return scopes


def plain_count(scopes):
    """The calls of a tree, each as its tokens in and its cached tokens, from the rules as they are written."""

    def is_report(scope):
        return scope.category == "llm" or (scope.category == "agent" and scope.tokens)

    def reports_beneath(scope, through_tools):
        for child in (each for each in scopes if each.parent == scope.number):
            if is_report(child):
                yield child
            elif through_tools or child.category != "tool":
                yield from reports_beneath(child, through_tools)

    def restated(scope):
        return list(reports_beneath(scope, through_tools=scope.category != "llm"))

    def with_wrappers(call):
        wrappers = [each for each in scopes if each.category == call.category == "llm" and restated(each) == [call]]
        return [call, *(with_wrappers(wrappers[0]) if wrappers else [])]

    def signature(reports):
        telling = [report for report in reports if report.tokens]
        return next((each.reply for each in telling if each.reply), None), telling[0].tokens if telling else None

    calls = []
    for reports in (with_wrappers(scope) for scope in scopes if is_report(scope) and not restated(scope)):
        own = reports[0]
        twins = [
            call
            for call in calls
            if signature(reports)[0]
            and any(
                signature(each) == signature(reports) and each[0].start < own.end and own.start < each[0].end
                for each in call
            )
        ]
        calls = [call for call in calls if call not in twins] + [[reports, *(each for call in twins for each in call)]]
    return [
        (
            signature(call[0])[1],
            CACHED if any(report.tokens and report.knows_cache for each in call for report in each) else None,
            any(each[0].category == "llm" for each in call),
        )
        for call in calls
    ]


def lines_of(scopes):
    return [json.dumps(event).encode() for scope in scopes for event in scope.events()]


def total(amounts):
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


@hypothesis_settings(max_examples=120)
@given(scopes=runs(), data=st.data())
def test_wrappers_and_twins_count_once_in_any_order(project, scopes, data):
    lines = lines_of(scopes)
    expected = outcome(project, [lines])
    [(trace, nodes)] = expected.values()
    calls = plain_count(scopes)
    assert trace.call_count == sum(is_llm for _, _, is_llm in calls)
    counted = [node for node in nodes if node.usage and node.category != "embedder" and "restated" not in node.flags]
    if not counted and scopes[0].category in ("llm", "agent") and scopes[0].tokens:  # only the root knows
        calls, counted = [(scopes[0].tokens, CACHED if scopes[0].knows_cache else None, False)], nodes[:1]
    assert trace.usage.input_tokens == total(tokens for tokens, _, _ in calls)
    assert trace.usage.cache_read_tokens == total(cached for _, cached, _ in calls)
    assert trace.unmetered_call_count == trace.unpriced_call_count == sum(tokens is None for tokens, _, _ in calls)
    assert trace.usage.estimated_cost_usd == pytest.approx(total(node.usage.estimated_cost_usd for node in counted))
    assert outcome(project, data.draw(deliveries(lines))) == expected
    assert outcome(project, [[line] for line in data.draw(st.permutations(lines))]) == expected


@hypothesis_settings(max_examples=50)
@given(scopes=runs(loops=True), data=st.data())
def test_a_loop_of_parents_changes_nothing_of_that(project, scopes, data):
    lines = lines_of(scopes)
    assert outcome(project, [[line] for line in data.draw(st.permutations(lines))]) == outcome(project, [lines])


def call(name, began, ended, parent="run", reply="same", **usage):
    data = {"id": reply, "usage": {"prompt_tokens": 100} | usage}
    return [start(name, began, parent, category="llm"), end(name, ended, parent, category="llm", data=data)]


def test_twins_are_found_through_a_chain_of_others_that_came_earlier(api):
    api.upload([start("run", 0), *(event for n in range(30) for event in call(f"c{n}", 2 * n, 2 * n + 3))])
    trace = api.load(call("fullest", 61 - 0.5, 70, cached_tokens=7))
    assert [api.trace(trace)["call_count"], api.trace(trace)["usage"]["cache_read_tokens"]] == [1, 7]
    assert [node["name"] for node in api.nodes(trace) if not node["flags"]] == ["run", "fullest"]


def test_calls_in_two_traces_are_no_twins(api):
    api.upload([start("a", 0), start("b", 0), *call("one", 1, 3, "a"), *call("other", 1, 3, "b")])
    assert [trace["call_count"] for trace in api.traces()] == [1, 1]


def test_one_more_call_reads_none_of_the_earlier_ones_with_its_id(api):
    def nodes_read(count, run):
        api.upload([start(run, 0), *(each for n in range(count) for each in call(f"{run}{n}", n, n + 1, run))])
        with CaptureQueriesContext(connection) as captured:
            api.upload(call(f"{run} last", count, count + 1, run))
        selects = [query["sql"] for query in captured if "traces_reply r" in query["sql"]]
        with connection.cursor() as cursor:
            return [len((cursor.execute(select), cursor.fetchall())[1]) for select in selects]

    assert nodes_read(3, "few") == nodes_read(200, "many") == [1]


def test_deleting_a_trace_deletes_its_replies(api):
    trace = api.load([start("run", 0), *call("one", 1, 3)])
    assert Reply.objects.count() == 1
    api.http.delete(f"/api/v1/traces/{trace}")
    assert not Reply.objects.exists()


@pytest.mark.parametrize(
    ("stated", "own", "expected"),
    [
        ({"prompt_tokens": 4000}, {}, [4000, None, 0.01, 0]),
        ({"prompt_tokens": 4000, "cost": 2}, {"prompt_tokens": 400}, [400, 2, None, 0]),
        ({"prompt_tokens": 4000}, {"prompt_tokens": 400}, [400, None, 0.001, 1]),
        ({"prompt_tokens": 4000, "cost": 2}, {"prompt_tokens": 400, "cost": 1}, [400, 1, None, 1]),
    ],
)
def test_the_root_fills_the_gaps_that_all_of_its_calls_leave(api, stated, own, expected):
    api.upload([end("run", 9, category="agent", data={"model": "gpt-4o", "usage": stated})])
    api.upload([end("bare", 1, "run", category="llm")])
    trace = api.trace(api.load([end("call", 2, "run", category="llm", data={"model": "gpt-4o", "usage": own})]))
    amounts = [trace["usage"][name] for name in ("input_tokens", "cost_usd", "estimated_cost_usd")]
    assert [*amounts, trace["unpriced_call_count"]] == expected
    assert (trace["call_count"], trace["models"]) == (2, ["gpt-4o"])
