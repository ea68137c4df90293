"""Subsets pulled from a real Virtuoso that gives ten rows at most, and cut from files."""

import io
import json
import shutil

import pytest
from PIL import Image
from pyoxigraph import NamedNode, RdfFormat, parse, serialize
from virtuoso import GRAPH, virtuoso

from denota import InputError, KnowledgeBase
from denota.errors import ServiceError
from denota.kg.settings import Settings
from denota.remote import graphs
from denota.remote.service import journal_of
from denota.remote.thumbnails import thumbnails

from .conftest import DBR, DECLARED, WIKI, Reply, answering, entities, titles

TERMS = ["settees", "wooden_chair", "pitcher", "pilow", "café", "kettle", "mercury", "loop", "zzqx"]
CANDIDATES = {"Couch", "Chair", "Jug", "Baseball_player", "Pillow", "Café", "Kettle"}
CANDIDATES |= {"Mercury_(element)", "Mercury_(planet)"}
OWN = """
<urn:own:1> skos:prefLabel "spanner" ; skos:broader <urn:own:tool> .
<urn:own:2> skos:altLabel "mallet"^^xsd:string ; skos:broader <urn:own:tool> .
"""


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    file = tmp_path_factory.mktemp("dumps") / "wiki.nt"
    serialize(parse(WIKI + OWN, RdfFormat.TURTLE), file)
    return file


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory, wiki):
    if not shutil.which("virtuoso-t"):
        pytest.skip("Virtuoso is not installed; Debian has it as virtuoso-opensource-7-bin")
    own = wiki.with_name("own.ttl")  # Oxigraph would write its string as a plain literal.
    own.write_text(WIKI + OWN, encoding="utf-8")
    with virtuoso(tmp_path_factory.mktemp("virtuoso"), [own], max_rows=10, text_index=True) as url:
        yield url


@pytest.fixture(params=["pull", "cut"])
def subset(request, tmp_path, wiki):
    if request.param == "cut":
        return lambda **options: KnowledgeBase.cut(tmp_path / "kb", wiki, **options)
    url = request.getfixturevalue("endpoint")
    return lambda **options: KnowledgeBase.pull(tmp_path / "kb", endpoint=url, graph=GRAPH, **options)


def test_a_subset_has_what_linking_needs_and_no_other_entities(subset):
    kb = subset(terms=TERMS)
    assert entities(kb) == CANDIDATES
    assert titles(kb.link(["settees", "davenport", "café", "loop"], method="redirect")) == ["Couch"] * 2 + [
        "Café",
        None,
    ]
    assert titles(kb.link(["wooden_chair", "pilow"])) == ["Chair", "Pillow"]
    assert len(kb.query("SELECT * { ?alias dbo:wikiPageRedirects dbr:Chair }")) == 25
    assert [row["text"] for row in kb.query("SELECT * { dbr:Couch rdfs:comment ?text }")] == ["A couch is a long seat."]
    assert kb.query("""ASK {
        dbr:Couch a/rdfs:subClassOf dbo:Furniture ; dct:subject/skos:broader dbc:Furniture ;
            dbo:wikiPageWikiLink dbr:Cushion . dbr:Pillow dbo:description [] }""")
    (mercury, boiler) = kb.link(["mercury", "water boiler"], method="lookup")
    assert titles([mercury, boiler]) == ["Mercury_(planet)", "Kettle"]
    assert "25 inward links" in mercury.evidence


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"types": "dbo:Furniture"}, {"Couch", "Chair"}),
        ({"categories": ["Furniture"]}, {"Couch", "Chair"}),
        ({"categories": ["dbc:Furniture"], "depth": 0, "terms": ["jug"]}, {"Chair", "Jug"}),
        ({"terms": ["couch"], "distance": 1}, {"Couch", "Cushion"}),
        ({"terms": ["couch"], "distance": 2}, {"Couch", "Cushion", "Feather"}),
        ({"terms": ["Spanner", "mallets"]}, {"urn:own:1", "urn:own:2"}),
        ({"categories": ["urn:own:tool"]}, {"urn:own:1", "urn:own:2"}),
    ],
)
def test_what_a_subset_selects(subset, options, expected):
    assert entities(subset(**options)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what the subset is to have"),
        ({"terms": ["zzqx"]}, "nothing has the name"),
        ({"types": ["dbo:Spaceship"]}, "nothing is of the type"),
        ({"types": ["dbo:Seat"], "distance": 1}, "needs terms"),
    ],
)
def test_a_subset_of_nothing_is_an_error(subset, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        subset(**options)
    assert not (tmp_path / "kb").exists()


def test_the_commands_take_an_ontology_and_pulling_again_changes_nothing(cli, endpoint, wiki, write, tmp_path):
    ontology = write("home.ttl", DECLARED + "<http://example.org/home#Settee> a owl:Class .")
    for _ in range(2):
        assert cli("pull", tmp_path / "pulled", ontology, "--endpoint", endpoint).status == 0
    assert cli("cut", tmp_path / "cut", wiki, "--terms", ontology).status == 0
    for folder in (tmp_path / "pulled", tmp_path / "cut"):
        assert json.loads(cli("link", ontology, "--kb", folder, "--format", "jsonl").out)["iri"] == DBR + "Couch"
        assert len(KnowledgeBase(folder).info()["sources"]) == 1


def test_a_text_index_spares_the_endpoint_reading_all_its_names(endpoint, tmp_path, monkeypatch):
    search, indexed = graphs.EndpointGraph._search, []
    monkeypatch.setattr(
        graphs.EndpointGraph, "_search", lambda *a, **k: indexed.append(k["indexed"]) or search(*a, **k)
    )
    kb = KnowledgeBase.pull(tmp_path / "kb", ["mercury", "player"], endpoint=endpoint)
    assert entities(kb) == {"Mercury_(element)", "Mercury_(planet)", "Baseball_player"}
    assert set(indexed) == {True}


def test_without_a_text_index_the_same_names_are_found(serve, tmp_path):
    kb = KnowledgeBase.pull(tmp_path / "kb", ["mercury", "player"], endpoint=serve(answering(WIKI)).url)
    assert entities(kb) == {"Mercury_(element)", "Mercury_(planet)", "Baseball_player"}


def test_a_search_that_times_out_is_dropped_with_a_warning(serve, cli, write, tmp_path):
    whole = answering(WIKI)
    server = serve(lambda r: whole(r)._replace(status=206 if "GROUP_CONCAT" in r.form["query"] else 200))
    pulled = cli("pull", tmp_path / "kb", write("terms.txt", "mercury\njug"), "--endpoint", server.url)
    assert "a search among the names failed" in pulled.err
    assert entities(KnowledgeBase(tmp_path / "kb")) == {"Jug"}


def test_a_failed_pull_builds_nothing_and_goes_on_later(serve, cli, write, tmp_path):
    whole = answering(WIKI)
    server = serve(lambda request: Reply(status=503) if "COUNT" in request.form["query"] else whole(request))
    command = ("pull", tmp_path / "kb", write("terms.txt", "couch"), "--endpoint", server.url)
    failed = cli(*command)
    assert (failed.status, (tmp_path / "kb").exists()) == (1, False)
    assert "HTTP 503" in failed.err
    server.answer, server.asked = whole, []
    assert cli(*command).status == 0
    assert ["COUNT" in request.form["query"] for request in server.asked] == [True]
    assert not any(path.is_dir() for path in (tmp_path / "unfinished").iterdir())


def test_a_pull_that_found_nothing_is_not_remembered(serve, tmp_path):
    server = serve(answering(""))
    with pytest.raises(InputError, match="nothing has the name"):
        KnowledgeBase.pull(tmp_path / "kb", ["jug"], endpoint=server.url)
    server.answer = answering(WIKI)
    assert entities(KnowledgeBase.pull(tmp_path / "kb", ["jug"], endpoint=server.url)) == {"Jug"}


def png():
    Image.new("RGB", (64, 64), "red").save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def test_thumbnails_make_it_multimodal_and_no_local_file_gets_in(serve, write, tmp_path, caplog):
    replies = {"/couch.png": Reply(png()), "/page.png": Reply(b"<html>"), "/gone.png": Reply(status=404)}
    pictures, secret = serve(lambda request: replies[request.path]), write("secret.png", png() + b"secret")
    server = serve(
        answering(f"""{WIKI}
        dbr:Couch dbo:thumbnail <{pictures.url}/couch.png> . dbr:Jug foaf:depiction <{pictures.url}/page.png> .
        dbr:Chair dbo:thumbnail <{pictures.url}/gone.png> .
        dbr:Kettle dbo:thumbnail <{secret.as_uri()}> ; foaf:depiction "{secret}", "../../secret.png" ;
            rdfs:seeAlso <{secret.as_uri()}>, <urn:denota:list:mine> ; dn:file "{secret}" .""")
    )
    terms = ["couch", "jug", "chair", "kettle"]
    KnowledgeBase.pull(tmp_path / "plain", terms, endpoint=server.url)
    assert pictures.asked == []
    kb = KnowledgeBase.pull(tmp_path / "kb", terms, endpoint=server.url, thumbnails=True, embed="lazy")
    (row,) = kb.query("SELECT * { ?entity dn:picture/dn:file ?file }")
    assert (row["entity"], (kb.folder / row["file"]).read_bytes()) == (DBR + "Couch", png())
    assert not kb.query('ASK { ?s ?p ?o FILTER (CONTAINS(STR(?o), "secret") || CONTAINS(STR(?o), "mine")) }')
    assert "not a picture" in caplog.text and "HTTP 404" in caplog.text


@pytest.fixture
def fetch(write):
    def fetch(urls, private):
        file = write(
            "pictures.nt", "".join(f"<{url}> <http://dbpedia.org/ontology/thumbnail> <{url}> .\n" for url in urls)
        )
        with journal_of("thumbnails") as journal:
            return list(thumbnails(graphs.DumpGraph([file], "en"), set(urls), Settings(), journal, private))

    return fetch


def test_a_public_graph_cannot_have_a_private_host_asked(serve, fetch):
    pictures = serve(lambda _: Reply(png()))
    assert (fetch([f"{pictures.url}/a.png"], private=False), pictures.asked) == ([], [])
    assert fetch([f"{pictures.url}/a.png"], private=True)[0].object == NamedNode(f"{pictures.url}/a.png")


def test_a_host_that_keeps_throttling_stops_the_pull(serve, fetch):
    pictures = serve(lambda _: Reply(status=429))
    with pytest.raises(ServiceError, match="HTTP 429"):
        fetch([f"{pictures.url}/{n}.png" for n in range(9)], private=True)
    assert len(pictures.asked) == 15
