import base64
import gzip
import io
import json
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
import rdflib
from PIL import Image

from denota import KnowledgeBase

from .conftest import EX

ONTOLOGY = """
@prefix : <http://example.org/home#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
<http://example.org/home> a owl:Ontology ; owl:imports <%s> .
:Kettle a owl:Class ; :note "kept" . :Chair a owl:Class .
"""


def readable(response):
    is_sheet = response.content.startswith(b"PK")
    return str(list(openpyxl.load_workbook(io.BytesIO(response.content)).active.values)) if is_sheet else response.text


def encoded(content):
    return base64.b64encode(content).decode()


def test_link_gives_what_the_python_api_gives(server, things):
    terms = ["kettle", "", "zzqx", "settee"]
    answered = server.post("/api/link", json={"terms": terms}).json()
    assert [(link["term"], link["iri"]) for link in answered] == [(link.term, link.iri) for link in things.link(terms)]
    assert answered[0]["iri"] == EX + "Kettle"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"terms": ["a"] * 2001}, "at most 2000"),
        ({"terms": ["a" * 1001]}, "terms.0"),
        ({"terms": ["a"], "where": "?entity ?p ?o"}, "where"),
        ({"terms": ["a"], "method": "string", "total": True}, "needs the method auto"),
        ({"terms": ["\ud800"]}, "terms.0"),
    ],
)
def test_a_bad_request_names_its_fault(server, body, said):
    response = server.post("/api/link", json=body)
    assert (response.status_code, said in response.json()["detail"]) == (400, True)


def test_deep_json_is_refused(server):
    assert server.post("/api/link", data="[" * 200_000, headers={"Content-Type": "application/json"}).status_code == 400


def test_tag_shows_the_picture_that_matched(server, sources):
    tag = server.post("/api/tag", json={"image": encoded((sources / "umbrella.png").read_bytes()), "top": 2}).json()
    assert [tag["iri"], len(tag["candidates"])] == [EX + "Umbrella", 2]
    picture = server.get(f"/api/pictures/{tag['candidates'][0]['picture']}")
    assert Image.open(io.BytesIO(picture.content)).format == "JPEG"


def test_tag_refuses_paths_urls_and_huge_pictures(server, sources, bait):
    huge = io.BytesIO()
    Image.new("1", (9000, 9000)).save(huge, "PNG")
    for image in (str(sources / "umbrella.png"), bait.url, encoded(b"<html>"), encoded(huge.getvalue()), None):
        assert server.post("/api/tag", json={"image": image}).status_code == 400
    assert bait.calls == []


@pytest.mark.parametrize("file", ["denota.json", "pictures%2F..%2Fdenota.json", f"pictures/00/{'0' * 32}.png"])
def test_only_stored_pictures_are_served(server, file):
    assert server.get(f"/api/pictures/{file}").status_code in (400, 404)


def test_decisions_override_the_linker_and_can_be_taken_back(server):
    path = "/api/saved/lists/rooms/a b"
    assert server.job(path, data="kettle\nchair\nkettle")["state"] == "done"
    key = server.get(path).json()[0]["key"]
    changed = server.patch(path, json=[{"row": 1, "key": key, "accepted": EX + "Settee", "relation": "related"}]).json()
    assert [(row["row"], row["iri"], row["relation"]) for row in changed] == [
        (number, EX + "Couch", "related") for number in (1, 3)
    ]
    assert server.job("/api/relinked/rooms/a b")["state"] == "done"
    assert server.rows(f"SELECT ?entity {{ <{key}> skos:relatedMatch ?entity }}") == [{"entity": EX + "Couch"}]
    assert server.patch(path, json=[{"row": 1}]).json()[0]["iri"] == EX + "Kettle"


def test_a_bad_decision_saves_nothing(server):
    path = "/api/saved/lists/careful"
    server.job(path, data="kettle")
    good = {"row": 1, "unlinkable": True}
    for bad, status in (
        ({"row": 2}, 409),
        ({"row": 1, "key": "urn:old"}, 409),
        ({"row": 1, "accepted": EX + "No"}, 400),
    ):
        assert server.patch(path, json=[good, bad]).status_code == status
    assert server.get(path).json()[0]["iri"] == EX + "Kettle"


def test_no_decision_is_lost_among_many_at_once(server):
    path = "/api/saved/lists/crowd"
    server.job(path, data="\n".join(f"thing {number}" for number in range(12)))
    with ThreadPoolExecutor(12) as threads:
        sent = threads.map(
            lambda row: server.patch(path, json=[{"row": row, "accepted": EX + "Ball"}]), [1, 99, *range(2, 13)]
        )
        assert [response.status_code for response in sent] == [200, 409] + [200] * 11
    assert [link.iri for link in KnowledgeBase(server.folder).links("crowd")] == [EX + "Ball"] * 12


def test_an_uploaded_ontology_comes_back_whole_in_every_format(server, bait):
    assert server.job("/api/saved/lists/home?file=../../home.ttl", data=ONTOLOGY % bait.url)["state"] == "done"
    rows = {row["text"]: row["row"] for row in server.get("/api/saved/lists/home").json()}
    server.patch("/api/saved/lists/home", json=[{"row": rows["Chair"], "accepted": EX + "Couch"}])
    graph = rdflib.Graph().parse(data=server.get("/api/export/lists/home?format=turtle").text)
    assert (None, None, rdflib.Literal("kept")) in graph
    assert (rdflib.URIRef(EX + "home#Chair"), rdflib.OWL.sameAs, rdflib.URIRef(EX + "Couch")) in graph
    for format in server.get("/api/info").json()["formats"]["lists"]:
        assert "Couch" in readable(server.get("/api/export/lists/home", params={"format": format})), format
    assert bait.calls == []


def test_an_upload_gives_way_to_a_list_saved_later(server):
    server.job("/api/saved/lists/replaced", data="chair")
    KnowledgeBase(server.folder).link(["kettle"], name="replaced", save=True)
    assert json.loads(server.get("/api/export/lists/replaced?format=jsonl").text)["term"] == "kettle"


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("a.ttl", "<a> <b>", "a.ttl"),
        ("a.txt", "a\n" * 20_001, "20,001 terms"),
        ("a.ttl.gz", gzip.compress(bytes(65 << 20), 1), "a.ttl.gz unpacks"),
    ],
    ids=["bad", "long", "packed"],
)
def test_a_failed_job_says_why_without_a_path(server, file, content, said):
    job = server.job(f"/api/saved/lists/failing?file={file}", data=content)
    assert (job["state"], job["stage"].startswith(said)) == ("failed", True)


def test_a_batch_is_saved_reviewed_and_exported(server, sources):
    path = "/api/saved/batches/drawings"
    server.job(path, json=[{"image": encoded((sources / "ball.png").read_bytes())}, {"text": "it boils water"}])
    (row,) = server.patch(path, json=[{"row": 1, "accepted": EX + "Trap"}]).json()
    assert server.get(f"/api/pictures/{row['picture']}").ok
    for format in server.get("/api/info").json()["formats"]["batches"]:
        assert "Trap" in readable(server.get("/api/export/batches/drawings", params={"format": format})), format


def test_openapi_describes_link_and_tag(server):
    assert {"/api/link", "/api/tag"} <= server.get("/openapi.json").json()["paths"].keys()
