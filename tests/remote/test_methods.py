"""Lookup, Babelfy and entity vectors."""

import gzip
import json
import logging
import re
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from denota import InputError, KnowledgeBase
from denota.errors import ServiceError
from denota.linking.baselines.entity_vectors import read_vectors
from denota.server.api.schemas import LinkRequest

from .conftest import DBR, WIKI, Reply, titles

KEY = "0a1b2c3d-made-up-key"


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    file = tmp_path_factory.mktemp("wiki") / "wiki.ttl"
    more = 'dbr:Settee dbo:wikiPageWikiLinkText "comfy seat"@en . dbr:Coca-Cola rdfs:label "Coca-Cola"@en .'
    file.write_text(f'{WIKI} {more} dbr:Coca rdfs:label "Coca"@en .', encoding="utf-8")
    return KnowledgeBase.build(file.with_name("kb"), file, embed="lazy")


@pytest.mark.parametrize(
    ("term", "title", "relation"),
    [
        ("kettle", "Kettle", "same"),  # Though Kettle River has thirty times its links.
        ("river", "Kettle_River", "related"),
        ("mercury", "Mercury_(planet)", "related"),
        ("mercury_(element)", "Mercury_(element)", "same"),
        ("Coca-Cola", "Coca-Cola", "same"),
        ("settees", "Couch", "same"),
        ("water_boiler", "Kettle", "related"),
        ("comfy seat", "Couch", "related"),
        ("loop", None, None),
        ("pitcher", None, None),
        ("", None, None),
    ],
)
def test_lookup_in_the_knowledge_base(wiki, term, title, relation):
    links = wiki.link([term], method="lookup")
    assert (*titles(links), links[0].relation) == (title, relation)


def test_a_type_alone_yields_no_candidate(wiki):
    assert wiki.link(["zzqx"], type="dbo:Furniture")[0].iri is None


def lookup(request):
    hits = {
        "kettle": [("Kettle_River", 9000, []), ("Kettle", 3, [])],
        "mercury": [("Mercury_(element)", 4, []), ("Mercury_(planet)", 25, [])],
        "sofa": [("Sofia", 9000, []), ("Settee", 1, ["Sofa"])],
    }.get(request.form["query"], [])
    assert request.form["format"] == "JSON_RAW"
    documents = [
        {"resource": [DBR + title], "label": [title.replace("_", " ")], "refCount": [str(n)], "redirectlabel": others}
        for title, n, others in hits
    ]
    return Reply({"docs": documents})


def test_the_lookup_service_is_ranked_the_same_way_and_retried(wiki, serve, waits):
    failures = [Reply(status=429, headers={"Retry-After": 9}), Reply(b"<html>Down</html>", 503), Reply(b"<Results/>")]
    server = serve(lambda request: failures.pop(0) if failures else lookup(request))
    terms = ["kettle", "mercury", "", "sofa", "zzqx", "kettle"]
    links = wiki.link(terms, method="lookup", lookup_service=server.url)
    assert titles(links) == ["Kettle", "Mercury_(planet)", None, "Couch", None, "Kettle"]
    assert (waits, len(server.asked)) == ([9, 2, 4], 7)


def test_a_lasting_403_exits_non_zero_and_keeps_the_finished_terms(kb, serve, cli):
    server = serve(lambda request: Reply(status=403) if request.form["query"] == "sofa" else lookup(request))
    command = ("link", "--kb", kb.folder, "--method", "lookup", "--lookup-service", server.url, "--format", "jsonl")
    failed = cli(*command, "--save", stdin="kettle\nsofa\nmercury\n")
    assert (failed.status, [json.loads(line)["term"] for line in failed.out.splitlines()]) == (1, ["kettle"])
    assert "HTTP 403" in failed.err
    assert not kb.query("ASK { [] a dn:Link }")
    server.answer, server.asked = lookup, []
    assert len(cli(*command, "--save", stdin="kettle\nsofa\nmercury\n").out.splitlines()) == 3
    assert [request.form["query"] for request in server.asked] == ["sofa", "mercury"]
    assert "Mercury_" in cli("export", "-", *command[1:-2], "--enrich", stdin="mercury\n").out


def babelfy(request):
    """Finds single words, one compound and one span across terms, at offsets as Java counts them."""
    text, found = request.form["text"], []
    for pattern, title in {"hay": "Hay", "hay bale": "Baler", "settee": "Settee", "jug": "", "chair, jug": "X"}.items():
        for match in re.finditer(pattern, text):
            start = len(text[: match.start()].encode("utf-16-le")) // 2
            span = {"start": start, "end": start + len(pattern) - 1}
            found.append({"charFragment": span, "DBpediaURL": title and DBR + title, "score": 0.8})
    return Reply(found)


def test_babelfy_gets_the_list_at_once_and_partial_matches_are_dropped(wiki, serve, monkeypatch):
    monkeypatch.setenv("BABELFY_KEY", KEY)
    server = serve(babelfy)
    terms = ["😀", "hay_bale", "hay_cart", "", "chair", "jug", "settee"]
    links = wiki.link(terms, method="babelfy", babelfy_service=server.url)
    assert titles(links) == [None, "Baler", None, None, None, None, "Couch"]
    (request,) = server.asked
    assert request.form == {"text": "😀, hay bale, hay cart, chair, jug, settee", "lang": "EN", "key": KEY}
    assert request.path == "/"


def test_a_long_list_goes_to_babelfy_in_parts_until_the_quota_is_spent(wiki, serve, monkeypatch):
    monkeypatch.setenv("BABELFY_KEY", KEY)
    server = serve(lambda request: babelfy(request) if len(server.asked) == 1 else Reply({"message": "No more"}, 403))
    terms = ["hay", *(f"thing {n}" for n in range(400)), "settee"]
    with pytest.raises(ServiceError, match="No more") as caught:
        wiki.link(terms, method="babelfy", babelfy_service=server.url)
    assert [link.term for link in caught.value.finished] == server.asked[0].form["text"].split(", ")
    server.answer = babelfy
    assert list(filter(None, titles(wiki.link(terms, method="babelfy", babelfy_service=server.url)))) == [
        "Hay",
        "Couch",
    ]
    assert [len(quote(request.form["text"])) <= 3500 for request in server.asked] == [True] * 3


@pytest.mark.parametrize(
    "reply",
    [
        Reply({"message": f"The key {KEY} is not valid"}),
        Reply(f"{'x' * 190}{KEY}".encode(), 500),
        Reply(status=307, headers={"Location": f"/elsewhere?key={KEY}"}),
    ],
)
def test_the_key_reaches_no_output_log_file_or_other_address(wiki, serve, cli, monkeypatch, caplog, tmp_path, reply):
    monkeypatch.setenv("BABELFY_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    server = serve(lambda _: reply)
    failed = cli("link", "--kb", wiki.folder, "--method", "babelfy", "--babelfy-service", server.url, stdin="hay")
    assert (failed.status, failed.out) == (1, "")
    kept = "".join(file.read_text("latin-1") for file in tmp_path.rglob("*") if file.is_file())
    assert KEY[:8] not in failed.err + caplog.text + kept
    assert {request.path for request in server.asked} == {"/"}


def test_babelfy_needs_a_key(wiki, serve, monkeypatch):
    monkeypatch.delenv("BABELFY_KEY", raising=False)
    with pytest.raises(InputError, match="BABELFY_KEY"):
        wiki.link(["hay"], method="babelfy", babelfy_service=serve(babelfy).url)


def test_one_call_prints_the_whole_table(wiki, serve, cli, write, monkeypatch):
    monkeypatch.setenv("BABELFY_KEY", KEY)
    gold, server = write("gold.tsv", "term\texact\nsettee\tCouch\n"), serve(babelfy)

    def table(*more):
        out = cli("evaluate", gold, "--kb", wiki.folder, "--format", "jsonl", "--method", "all", *more).out
        return {row["method"]: row["f"] for row in map(json.loads, out.splitlines())}

    assert table("--threshold", "0.3", "--total") == {"lookup": 1, "string": 0, "redirect": 1, "vcd": 1, "auto": 1}
    assert table("--method", "babelfy", "--babelfy-service", server.url)["babelfy"] == 1
    assert "needs the method vcd" in cli("evaluate", gold, "--kb", wiki.folder, "--threshold", "0.3").err


def text(rows, header=True):
    lines = [f"{len(rows)} 2"] * header + [f"{key} {x} {y} " for key, (x, y) in rows.items()]
    return "".join(line + "\r\n" for line in lines).encode()


def binary(rows):
    packed = (key.encode() + b" " + np.array(vector, "<f4").tobytes() + b"\n" for key, vector in rows.items())
    return f"{len(rows)} 2\n".encode() + b"".join(packed)


@pytest.mark.parametrize("key", ["bn:00000001n__{}", "bn:00000001n {}", "ENTITY/{}", "{}", "dbr:{}", f"<{DBR}{{}}>"])
@pytest.mark.parametrize("nearer", ["Jug", "Feather"])
def test_vcd_goes_by_the_vectors_of_a_file(wiki, write, key, nearer):
    rows = {"Settee": (1, 0), "Jug": (1, 9), "Feather": (1, 9), "-NA-": (0, 0)} | {nearer: (9, 1)}
    rows = {key.format(title): vector for title, vector in rows.items()}
    files = [write("a.txt", text(rows)), write("b.vec.gz", gzip.compress(text(rows, header=False)))]
    for file in files + ([] if " " in key else [write("c.bin", binary(rows))]):
        link = wiki.link(["couch", "jug_feather_pillow"], method="vcd", vectors=file)[1]
        assert (link.label, link.confidence, len(link.candidates)) == (nearer, pytest.approx(0.994, abs=0.001), 2)


def test_an_entitys_own_vector_comes_before_a_redirects(wiki, write):
    file = write("v.txt", text({"Settee": (1, 0), "Couch": (0, 2), "Davenport": (1, 0)}))
    assert read_vectors(file, wiki.snapshot().catalog, [DBR + "Couch"])[DBR + "Couch"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"2 2\nCouch 1 0\nJug 1\n", "line 3 has 1 numbers"),
        ("v.txt", b"Couch 1 x\n", "line 1 is not a key and its numbers"),
        ("v.txt", b"3 2\nCouch 1 0\n", "cut short"),
        ("v.txt", b"Couch nan 1\n", "not all finite"),
        ("v.txt", b"couch 1 0\n", "none of the entities"),
        ("v.bin", binary({"Couch": (1, 0)})[:-3], "vector 1 is cut short"),
    ],
)
def test_bad_vectors_are_named(wiki, write, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        wiki.link(["couch", "big_jug"], method="vcd", vectors=write(name, content))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["v.txt", "v.bin"]), st.lists(st.sampled_from([b"Couch", b"1", b"2", b" ", b"\n", b"\xff" * 4])))
def test_any_file_gives_vectors_or_an_input_error(wiki, write, name, parts):
    try:
        vectors = read_vectors(write(name, b"".join(parts)), wiki.snapshot().catalog, [DBR + "Couch"])
    except InputError as error:
        assert name in str(error)
    else:
        assert np.isfinite(vectors[DBR + "Couch"]).all()


@pytest.mark.parametrize(
    "asked", [{"method": "babelfy"}, {"method": "lookup", "lookup_service": "x"}, {"method": "vcd", "vectors": "x"}]
)
def test_the_server_takes_no_service_and_no_path(asked):
    with pytest.raises(ValidationError):
        LinkRequest(terms=["chair"], **asked)
