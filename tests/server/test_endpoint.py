import csv
import io
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import rdflib
import requests
from rdflib.collection import Collection
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from rdflib.query import Result
from SPARQLWrapper import JSON, POST, XML, SPARQLWrapper

from denota import KnowledgeBase

from .conftest import EX, serving

HT = rdflib.Namespace("http://www.w3.org/2011/http#")
CNT = rdflib.Namespace("http://www.w3.org/2011/content#")
MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
UT = rdflib.Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
SD = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")

LABEL = f"SELECT ?label {{ <{EX}Couch> skos:prefLabel ?label }}"
HUNDRED = " ".join(map(str, range(100)))


def product(factors):
    """A pattern with 100 ** factors solutions."""
    return "{" + " ".join(f"VALUES ?v{at} {{ {HUNDRED} }}" for at in range(factors)) + "}"


def test_the_w3c_query_tests_pass(specs, write, tmp_path):
    manifest = rdflib.Graph().parse(specs / "sparql11-protocol" / "manifest.ttl")
    quads = set()
    for graph in manifest.objects(None, UT.graphData):
        file = specs / "sparql11-protocol" / manifest.value(graph, UT.graph).rpartition("/")[2]
        quads.add(f"{file.read_text().strip().rstrip('.')} <{manifest.value(graph, rdflib.RDFS.label)}> .\n")
    kb = KnowledgeBase.build(tmp_path / "kb", write("data.nq", "".join(sorted(quads))), embed="lazy")
    tests = [test for test in manifest.subjects(rdflib.RDF.type, MF.ProtocolTest) if "update" not in test.fragment]
    assert len(tests) == 20
    with serving(kb.folder) as server:
        for test in tests:
            (request,) = Collection(manifest, manifest.value(manifest.value(test, MF.action), HT.requests))
            check_w3c_request(server, manifest, request, test.fragment)


def check_w3c_request(server, manifest, request, name):
    value = manifest.value
    headers = Collection(manifest, value(request, HT.headers)) if value(request, HT.headers) else []
    body, expected = value(request, HT.body), value(request, HT.resp)
    response = server.request(
        str(value(request, HT.methodName)),
        str(value(request, HT.absolutePath)).replace("/sparql/", "/sparql"),
        headers={str(value(header, HT.fieldName)): str(value(header, HT.fieldValue)) for header in headers},
        data=body and str(value(body, CNT.chars)).encode(value(body, CNT.characterEncoding)),
    )
    statuses = {status.fragment for status in manifest.objects(expected, MF.expectedStatus)}
    assert f"StatusCode{response.status_code // 100}xx" in statuses, name
    match str(value(expected, MF.expectedFormat)):
        case "RDF":
            rdflib.Graph().parse(data=response.text, format=response.headers["Content-Type"].partition(";")[0])
        case "tabular":
            assert "bindings" in response.json()["results"], name
        case "boolean":
            wanted = value(expected, MF.expectedBoolean)
            assert response.json()["boolean"] is (True if wanted is None else wanted.toPython()), name


@pytest.mark.parametrize(
    "media_type",
    ["application/sparql-results+json", "application/sparql-results+xml", "text/csv", "text/tab-separated-values"],
)
def test_each_table_format(server, media_type):
    response = server.ask(LABEL, f"image/png, {media_type};q=0.9, */*;q=0.1")
    assert response.headers["Content-Type"].partition(";")[0] == media_type
    assert [str(row[0]) for row in Result.parse(io.BytesIO(response.content), content_type=media_type)] == ["Couch"]


@pytest.mark.parametrize(
    "media_type", ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"]
)
def test_each_graph_format(server, media_type):
    response = server.ask(f"CONSTRUCT WHERE {{ <{EX}Couch> skos:prefLabel ?label }}", media_type)
    assert list(rdflib.Graph().parse(data=response.text, format=media_type).objects()) == [rdflib.Literal("Couch")]


def test_a_format_that_does_not_fit_is_refused(server):
    assert server.ask(LABEL, "text/turtle").status_code == 406
    assert server.ask(LABEL, "nonsense").status_code == 406


def test_the_service_describes_itself(server):
    graph = rdflib.Graph().parse(data=server.get("/sparql").text, format="turtle")
    assert (None, SD.endpoint, rdflib.URIRef(f"{server.url}/sparql")) in graph
    assert (None, SD.extensionFunction, rdflib.URIRef("urn:denota:vocabulary:link")) in graph


def test_sparqlwrapper_and_rdflib(server):
    client = SPARQLWrapper(f"{server.url}/sparql", returnFormat=JSON)
    client.setQuery(LABEL)
    assert client.queryAndConvert()["results"]["bindings"][0]["label"]["value"] == "Couch"
    client.setMethod(POST)
    client.setReturnFormat(XML)
    client.setQuery(f"DESCRIBE <{EX}Chair>")
    assert (None, rdflib.SKOS.prefLabel, rdflib.Literal("Chair")) in client.queryAndConvert()
    graph = rdflib.Graph(SPARQLStore(f"{server.url}/sparql"))
    assert graph.value(rdflib.URIRef(EX + "Chair"), rdflib.SKOS.broader) == rdflib.URIRef(EX + "Furniture")


def test_it_sees_what_another_process_saves_and_builds(start, own, write):
    server, saved = start(), "SELECT ?entity { ?term owl:sameAs ?entity }"
    assert server.rows(saved) == []
    own.link(["kettle"], name="kitchen", save=True)
    assert server.rows(saved) == [{"entity": EX + "Kettle"}]  # Once, though a named graph has it too.
    assert server.rows(saved.replace("{", "FROM <urn:denota:list:other> {")) == []
    own.add(write("more.tsv", "name\nTeapot\n"))
    assert server.rows("SELECT * { ?entity skos:prefLabel 'Teapot' }")
    assert server.get("/api/search?text=teap").json()[0]["label"] == "Teapot"


def test_a_large_answer_is_streamed_whole(server):
    response = server.ask(f"SELECT * {product(3)} LIMIT 300000", "text/csv")
    assert response.headers["Transfer-Encoding"] == "chunked"
    assert len(set(map(tuple, csv.reader(io.StringIO(response.text))))) == 300_001


def test_a_late_failure_breaks_the_connection(server):
    late = f"SELECT * {{ {{ SELECT * {product(3)} LIMIT 300000 }} UNION {{ BIND (dn:link(<urn:x>) AS ?entity) }} }}"
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        server.ask(late, "text/csv")


def test_functions_run_and_their_failures_are_reported(server):
    assert server.rows("SELECT (dn:link('settee') AS ?entity) {}") == [{"entity": EX + "Couch"}]
    response = server.ask("ASK { FILTER (dn:similarity(<urn:nothing>, 'seat') > 0) }")
    assert response.status_code == 400
    assert "dn:similarity(<urn:nothing>" in response.text


def test_every_example_runs(server):
    examples = server.get("/api/examples").json()
    assert len(examples) > 5
    for example in examples:
        assert server.rows(example) or "dn:Link" in example or "dn:Review" in example


def test_updates_and_requests_to_other_hosts_are_refused(server, bait):
    url = f"<{bait.url}>"
    for query in (
        f"SELECT * {{ SERVICE {url} {{ ?s ?p ?o }} }}",
        f"SELECT * {{ sErViCe#\nSILENT{url}{{ ?s ?p ?o }} }}",
        f"PREFIX : {url} SELECT * {{ SERVICE:x {{ ?s ?p ?o }} }}",
        f"PREFIX : {url} PREFIX serxice: <urn:x> SELECT * {{ ?s ?p 4SERVICE:x {{ ?a ?b ?c }} }}",
        f"SELECT * {{ BIND (1 AS ?a) FILTER (?a<2)SERVICE#>\n{url} {{ ?s ?p ?o }} }}",
        f"ASK {{ VALUES ?at {{ {url} }} FILTER EXISTS {{ SERVICE ?at {{ ?s ?p ?o }} }} }}",
        f"SELECT * {{ \\u0053ERVICE {url} {{ ?s ?p ?o }} }}",
        f"LOAD {url}",
        "DELETE WHERE { ?s ?p ?o }",
    ):
        assert server.ask(query).status_code == 400, query
    assert server.post("/sparql", data={"update": f"LOAD {url}"}).status_code == 403
    direct = server.post("/sparql", data="CLEAR ALL", headers={"Content-Type": "application/sparql-update"})
    assert direct.status_code == 403
    assert server.rows(f"SELECT * FROM {url} {{ ?s ?p ?o }}") == []
    assert bait.calls == []
    assert server.rows(LABEL)


def test_limits_on_size_and_nesting(server):
    assert "nested deeper" in server.ask("ASK " + "{" * 5000 + "}" * 5000).text
    assert server.ask("ASK {} #" + "x" * 2**20).status_code == 413
    # These brackets look like part of an IRI, so they get past the check, and end only the process that parses them.
    assert server.ask("ASK { FILTER (1<" + "(" * 100_000 + "1" + ")" * 100_000 + "&&2>1) }").status_code == 400
    assert server.rows(LABEL)


def test_a_runaway_query_is_killed_at_the_time_limit(start):
    server = start("--query-seconds", "2", "--query-processes", "1")
    server.get("/api/info")
    before = set(psutil.Process(server.process.pid).children())
    response = server.ask(f"SELECT (COUNT(*) AS ?count) {{ {product(6)} FILTER (?v0 + ?v5 < 0) }}")
    assert (response.status_code, "limit" in response.text) == (503, True)
    (worker,) = (child for child in before if "resource_tracker" not in command_of(child))
    wait_for_end(worker)


def test_others_are_answered_while_a_query_runs_away_and_it_ends_with_the_server(start):
    server = start("--query-seconds", "600")
    assert server.rows(LABEL)
    endless = f"ASK {{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o . ?p ?q ?r FILTER ({SUM_OF_LENGTHS}) }}"
    with ThreadPoolExecutor() as threads:
        runaway = threads.submit(server.ask, endless)
        for _ in range(50):
            assert server.rows(LABEL)
        assert not runaway.done()
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
    for child in children:
        wait_for_end(child)


SUM_OF_LENGTHS = "STRLEN(CONCAT(STR(?c), STR(?f), STR(?i), STR(?l), STR(?o), STR(?r))) < 0"


def test_a_greedy_query_is_killed_at_the_memory_limit(start):
    server = start("--query-megabytes", "150", "--query-seconds", "200")
    response = server.ask(f"SELECT * {product(4)} ORDER BY ?v3")
    assert (response.status_code, "memory limit of 150 MB" in response.text) == (503, True)
    assert server.rows(LABEL)


def command_of(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def wait_for_end(process):
    """A process that has ended has no command line, even before its parent collects it."""
    for _ in range(600):
        if not command_of(process):
            return
        psutil.wait_procs([process], timeout=0.1)
    pytest.fail(f"{process} is still running")
