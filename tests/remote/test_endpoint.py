"""Whole answers or an error, from endpoints that cut, time out and throttle."""

import json
from email.utils import formatdate
from time import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyoxigraph import Literal, NamedNode

from denota import InputError
from denota.errors import ServiceError
from denota.remote.endpoint import Endpoint
from denota.remote.service import journal_of

from .conftest import Reply, answering

LINK = NamedNode("urn:link")
ITEMS = [f"urn:item:{n}" for n in range(25)]
whole = answering(
    "".join(f"<{item}> {LINK} <urn:hub> . <urn:page:{n}> {LINK} <{item}> ." for n, item in enumerate(ITEMS))
    + "".join(f"<urn:page:{n}> {LINK} <urn:large> ." for n in range(130))
)
EMPTY = {"head": {"vars": []}, "results": {"bindings": []}}


def inward(server, items, query="remote/inward"):
    with journal_of(server.url) as journal:
        return list(Endpoint(server.url, journal).select_for(query, items, predicate=LINK))


def values(rows):
    return sorted(row["value"]["value"] for row in rows)


def cutting(cap, mark):
    def answer(request):
        if "OFFSET" in request.form["query"].replace("Unlike OFFSET", ""):
            return Reply(b"Virtuoso 22023 Error SR353: Sorted TOP clause specifies more then 20 rows to sort", 500)
        rows = whole(request).body["results"]["bindings"]
        body = EMPTY | {"results": {"bindings": rows[:cap]}}
        return mark(body, len(rows)) if len(rows) >= cap else Reply(body)

    return answer


MARKS = {
    "max rows": lambda body, _: Reply(body, headers={"X-SPARQL-MaxRows": 10}),
    "anytime": lambda body, _: Reply(body, headers={"X-SQL-State": "S1TAT"}),
    "206": lambda body, _: Reply(body, 206),
    "total": lambda body, total: Reply(body | {"meta": {"result-size-total": total}}),
    "broken off": lambda body, _: Reply(json.dumps(body).encode()[:-5]),
    "broken off after a term": lambda body, _: Reply(json.dumps(body).encode()[:-3]),
    "timed out": lambda *_: Reply(b"Virtuoso S1T00 Error SR171: Transaction timed out", 500),
    "gateway": lambda *_: Reply(b"<html>Gateway Time-out</html>", 504),
}


@pytest.mark.parametrize("mark", MARKS)
def test_a_cut_answer_is_asked_for_in_parts_and_each_row_comes_once(serve, mark):
    server = serve(cutting(10, MARKS[mark]))
    assert values(inward(server, ITEMS)) == sorted(f"urn:page:{n}" for n in range(25))
    assert values(inward(server, ["urn:hub"])) == sorted(ITEMS)


def test_a_round_number_of_rows_is_not_trusted(serve):
    assert len(inward(serve(cutting(100, lambda body, _: Reply(body))), ["urn:large"])) == 130


def test_an_empty_answer_that_timed_out_is_an_error_and_is_not_remembered(serve):
    server = serve(lambda _: Reply(EMPTY, headers={"X-SQL-State": "S1TAT", "X-SQL-Message": "incomplete results"}))
    with pytest.raises(ServiceError, match=r"no whole answer.*incomplete results"):
        inward(server, ITEMS)
    assert len(server.asked) < 20
    server.answer = whole
    assert len(inward(server, ITEMS)) == 25


def test_retries_wait_as_long_as_asked(serve, waits):
    date = formatdate(time() + 100, usegmt=True)
    failures = [Reply(status=429, headers={"Retry-After": 7}), Reply(b"<html>Down</html>", 503), Reply(b"<html>Soon")]
    failures.append(Reply(status=503, headers={"Retry-After": date}))
    server = serve(lambda request: failures.pop(0) if failures else whole(request))
    assert len(inward(server, ITEMS)) == 25
    assert waits == [7, 2, 4, pytest.approx(100, abs=20)]


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        (Reply(b"\x1b[2Jgo away", 403), r"failed 5 times: HTTP 403: \[2Jgo away", 5),
        (Reply(b"<html>A form</html>"), "not SPARQL's JSON", 5),
        (Reply(status=429, headers={"Retry-After": 7200}), "left alone for 120 minutes", 1),
        (Reply(b"bad query", 400), "HTTP 400: bad query", 1),
        (Reply(status=404), "HTTP 404", 1),
        (Reply(status=308, headers={"Location": "/new"}), "has moved to /new", 1),
    ],
)
def test_a_lasting_failure_is_an_error_after_few_requests(serve, reply, message, requests):
    server = serve(lambda _: reply)
    with pytest.raises(ServiceError, match=message):
        inward(server, ITEMS)
    assert len(server.asked) == requests


def test_a_redirect_that_loses_the_query_names_the_new_address(serve):
    server = serve(lambda request: Reply(EMPTY) if request.path == "/new" else Reply(b"", 303, {"Location": "/new"}))
    with pytest.raises(ServiceError, match=f"has moved to {server.url}/new"):
        inward(server, ITEMS)


def test_a_second_try_asks_only_for_what_is_missing_and_a_third_for_everything(serve):
    capped = cutting(10, MARKS["max rows"])
    server = serve(lambda request: capped(request) if len(server.asked) < 4 else Reply(status=403))
    with pytest.raises(ServiceError):
        inward(server, ITEMS)
    server.answer = whole
    for asks_for_the_first in (False, True):
        assert len(inward(server, ITEMS)) == 25
        assert (f"<{ITEMS[0]}>" in server.asked[-1].form["query"]) == asks_for_the_first


@pytest.mark.parametrize("url", ["file:///graph.nt", "example.invalid/sparql", "http://me:secret@example.invalid/"])
def test_only_a_plain_http_url_is_an_endpoint(url):
    with pytest.raises(InputError) as caught:
        Endpoint(url, None)
    assert "secret" not in str(caught.value)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(['"', "\\", "}", "\n", "#", "$items", "INSERT", "é", " "]) | st.text()).map("".join))
def test_any_name_stays_a_name(serve, name):
    server = serve(answering(f'<urn:right> {LINK} {Literal(name)} . <urn:wrong> {LINK} "another name" .'))
    with journal_of(server.url) as journal:
        rows = Endpoint(server.url, journal).select_for("remote/inward", [name], Literal, predicate=LINK)
        assert values(rows) == ["urn:right"]
