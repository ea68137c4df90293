import json

import pytest
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from .conftest import EX, MARKUP

BROADER = "http://www.w3.org/2004/02/skos/core#broader"
EXTEND = {
    "ids": [EX + "Couch", EX + "Nothing"],
    "properties": [{"id": name} for name in ("aliases", BROADER, EX + "legs", EX + "weight", EX + "slogan")],
}


def post(server, **fields):
    return server.post("/reconcile", data={name: json.dumps(value) for name, value in fields.items()})


def found(server, **query):
    response = post(server, queries={"q": query})
    assert response.ok, response.text
    return response.json()["q"]["result"]


def ids(candidates):
    return [candidate["id"].removeprefix(EX) for candidate in candidates]


def test_every_answer_fits_its_schema(server, specs):
    schemas = {file.stem: json.loads(file.read_bytes()) for file in specs.glob("reconciliation-0.2/schemas/*.json")}
    registry = Registry().with_resources(
        (schema.get("$id") or schema["id"], DRAFT7.create_resource(schema)) for schema in schemas.values()
    )
    answers = {
        "manifest": server.get("/reconcile"),
        "reconciliation-result-batch": post(server, queries={"a": {"query": "bat"}, "b": {"query": "zzqx"}}),
        "suggest-entities-response": server.get("/reconcile/suggest/entity?prefix=c"),
        "suggest-types-response": server.get("/reconcile/suggest/type?prefix=fur"),
        "suggest-properties-response": server.get("/reconcile/suggest/property?prefix=bro"),
        "data-extension-property-proposal": server.get("/reconcile/properties?type=x&limit=3"),
        "data-extension-response": post(server, extend=EXTEND),
    }
    for name, response in answers.items():
        assert response.json().get("result") != [], name
        Draft7Validator(schemas[name], registry=registry).validate(response.json())


def test_the_specifications_invalid_queries_are_refused(server, specs):
    examples = list(specs.glob("reconciliation-0.2/examples/reconciliation-query-batch/invalid/*.json"))
    assert examples
    for file in examples:
        assert server.post("/reconcile", data={"queries": file.read_text()}).status_code == 400, file.name


def test_match_is_for_confident_identity_only(server, things):
    for term in ("kettle", "settee", "wooden chair", "ketle"):
        (link,) = things.link([term])
        matched = [candidate["id"] for candidate in found(server, query=term) if candidate["match"]]
        assert matched == ([link.iri] if link.relation == "same" and link.confidence >= 0.9 else [])


def test_an_id_finds_its_entity(server):
    (candidate,) = found(server, query=EX + "Settee")
    assert (candidate["id"], candidate["match"]) == (EX + "Couch", True)


def test_namesakes_do_not_match_and_a_property_orders_them(server):
    bats = found(server, query="Bat")
    assert set(ids(bats[:2])) == {"Bat1", "Bat2"}
    assert not any(bat["match"] for bat in bats + found(server, query="Bat", limit=1))
    for value, first in (("animal", "Bat1"), ({"id": EX + "Sport"}, "Bat2")):
        ordered = found(server, query="Bat", properties=[{"pid": BROADER, "v": value}])
        assert ids(ordered)[0] == first
        assert ordered[0]["score"] > ordered[1]["score"]


def test_context_comes_from_a_property_and_not_from_the_batch(server):
    for context, first in (("flying mammals of the night", "Bat1"), ("a club for ball games", "Bat2")):
        assert ids(found(server, query="bat", properties=[{"pid": "context", "v": context}]))[0] == first
    batch = post(server, queries={"a": {"query": "ball"}, "b": {"query": "bat"}, "c": {"query": "sports equipment"}})
    assert batch.json()["b"]["result"] == found(server, query="bat")


def test_a_bad_query_fails_only_itself(server):
    bad = {
        "b": {"query": "bat", "type": EX + "Nothing"},
        "c": {"query": 7},
        "d": {"properties": [{"pid": "?", "v": 1}]},
    }
    answers = post(server, queries={"a": {"query": "kettle"}} | bad).json()
    assert answers["a"]["result"] and all(answers[key]["error"] and not answers[key]["result"] for key in bad)


def test_every_suggested_property_works(server):
    for suggested in server.get("/reconcile/properties").json()["properties"]:
        asked = {"ids": [EX + "Couch"], "properties": [{"id": suggested["id"]}]}
        for cell in post(server, extend=asked).json()["rows"][EX + "Couch"][suggested["id"]][:1]:
            value = cell if "id" in cell else next(iter(cell.values()))
            first = found(server, query="couch", properties=[{"pid": suggested["id"], "v": value}])[0]
            assert ids([first]) == ["Couch"], suggested
            is_weighed = suggested["id"] != "description" and "22-rdf-syntax" not in suggested["id"]
            assert not is_weighed or (first["match"] and first["features"][1]["value"] == 1), suggested


def test_a_property_that_conflicts_forbids_a_match(server):
    assert found(server, query="couch")[0]["match"]
    assert not any(c["match"] for c in found(server, query="couch", properties=[{"pid": EX + "code", "v": "C-18"}]))


def test_a_type_filters(server):
    assert "Bat1" not in ids(found(server, query="bat", type=EX + "Sport"))
    assert {"Bat1", "Bat2"} <= set(ids(found(server, query="bat", type=[EX + "Sport", EX + "Animal"])))
    assert found(server, query="bat", type=[EX + "Sport", EX + "Animal"], type_strict="all") == []


def test_a_property_alone_finds_its_holder(server):
    assert ids(found(server, properties=[{"pid": EX + "code", "v": "C-17"}])) == ["Couch"]


def test_extension(server):
    rows = post(server, extend=EXTEND).json()["rows"]
    assert list(rows[EX + "Couch"].values()) == [
        [{"str": "Settee"}],
        [{"id": EX + "Furniture", "name": "Furniture"}],
        [{"int": 4}],
        [{"float": 40.5}],
        [{"str": "sit down"}],
    ]
    assert not any(rows[EX + "Nothing"].values())


def test_suggestions_page_by_cursor(server):
    first, later = (server.get(f"/reconcile/suggest/entity?prefix=b&cursor={n}").json()["result"] for n in (0, 1))
    assert later == first[1:] != []


def test_previews_keep_markup_as_text_and_take_awkward_ids(server):
    page = server.get("/reconcile/preview", params={"id": EX + "Trap"}).text
    assert "&lt;img" in page
    assert MARKUP not in page
    assert "<script>" not in page
    assert "AC/DC" in server.get("/reconcile/preview", params={"id": EX + "AC/DC%3F"}).text


@pytest.mark.parametrize(
    ("queries", "status"),
    [("{", 400), ("[" * 9999, 400), (json.dumps({n: {"query": "a"} for n in range(101)}), 413)],
    ids=["broken", "deep", "many"],
)
def test_bad_batches(server, queries, status):
    assert server.post("/reconcile", data={"queries": queries}).status_code == status
