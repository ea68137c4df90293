"""The Python API as an editor and a notebook see it, embeddings as resources, and other libraries' graphs."""

import inspect
import json

import numpy as np
import pytest
import rdflib
from server.conftest import serving

import denota
from denota import InputError, KnowledgeBase, TagInput

DBR = "http://dbpedia.org/resource/"
COUNT = "SELECT (COUNT(*) AS ?n) { ?embedding a dn:Embedding }"
THINGS = """ex:kettle rdfs:label "kettle" ; rdfs:comment "A pot for boiling water." .
ex:couch rdfs:label "couch" ; rdfs:comment "A long soft seat." .
ex:chair rdfs:label "chair" ; rdfs:comment "A seat." ."""


def test_every_method_spells_out_its_options():
    for name, method in inspect.getmembers(KnowledgeBase, callable):
        kinds = [] if name.startswith("_") else [p.kind for p in inspect.signature(method).parameters.values()]
        assert inspect.Parameter.VAR_KEYWORD not in kinds, name
    assert inspect.signature(KnowledgeBase.tag).parameters["top"].default == 10
    assert all(getattr(denota, name) for name in denota.__all__)


def test_a_typo_is_answered_with_what_was_meant(starter):
    with pytest.raises(InputError, match="link has no option contxt; did you mean context"):
        starter.link(["sofa"], contxt="a room")


def test_results_are_brief_and_show_as_tables(starter):
    links = starter.link(["sofa", "<b>x</b>"] * 50)
    assert repr(links[0]).startswith(f"Link('sofa', iri='{DBR}Couch', relation='same'")
    assert len(repr(links)) < 500
    assert "<td>Couch</td>" in links._repr_html_()
    assert "<b>" not in links._repr_html_()
    assert "<td>Zebra</td>" in starter.tag_many([TagInput("a zebra")])._repr_html_()


def test_an_embedding_is_a_resource_once_it_is_made(from_turtle):
    kb = from_turtle(THINGS, embed="lazy")
    assert kb.query(COUNT) == [{"n": 0}]
    kb.tag("it boils water")
    assert KnowledgeBase(kb.folder).query(COUNT) == [{"n": 6}]
    described = set(kb.snapshot().store)
    kb.add()
    assert set(kb.snapshot().store) == described


def test_the_endpoint_sees_new_embeddings(from_turtle):
    kb = from_turtle(THINGS, embed="lazy")
    with serving(kb.folder) as server:
        server.post("/api/tag", json={"text": "it boils water"}).raise_for_status()
        assert server.rows(COUNT) == [{"n": "6"}]


def test_sparql_reads_and_compares_embeddings(from_turtle):
    first, second = from_turtle(THINGS).query(
        """SELECT * { ?entity dn:gloss/dn:embedding ?embedding . ?embedding dn:dimension ?dimension .
        <http://example.org/chair> dn:gloss/dn:embedding ?chair . FILTER (?embedding != ?chair)
        BIND (dn:vector(?embedding) AS ?numbers) BIND (dn:vector(?chair) AS ?of_chair)
        BIND (dn:vector(?embedding, 2) AS ?second)
        BIND (dn:similarity(?embedding, ?chair) AS ?similarity)
        BIND (dn:nearest(?embedding) AS ?nearest) } ORDER BY ?entity"""
    )
    for row in (first, second):
        numbers = np.array(json.loads(row["numbers"]))
        assert (len(numbers), numbers[1], row["nearest"]) == (row["dimension"], row["second"], row["entity"])
        assert row["similarity"] == pytest.approx(numbers @ json.loads(row["of_chair"]), abs=1e-3)
    assert first["similarity"] > second["similarity"]


def test_embeddings_of_two_models_are_not_compared(shared_tiles):
    pair = "{ SELECT * { ?e dn:gloss/dn:embedding ?text ; dn:picture/dn:embedding ?picture } LIMIT 1 }"
    assert shared_tiles.query(f"SELECT * {{ {pair} BIND (dn:similarity(?picture, ?e) AS ?s) }}")[0]["s"] > 0
    with pytest.raises(InputError, match="cannot be compared"):
        shared_tiles.query(f"SELECT * {{ {pair} BIND (dn:similarity(?picture, ?text) AS ?s) }}")


def test_the_neighbourhood_of_a_list_is_a_networkx_graph(kb):
    links = kb.link(["sofa", "chair", "zzqx"], name="room", save=True)
    graph = kb.to_networkx(name="room")
    assert set(graph.edges) == set(kb.to_networkx(links).edges)
    labelled = {
        (graph.nodes[a]["label"], edge["label"], graph.nodes[b]["label"]) for a, b, edge in graph.edges(data=True)
    }
    assert {("sofa", "owl:sameAs", "Couch"), ("Couch", "skos:broader", "Furniture")} <= labelled
    assert list(kb.to_networkx("dbr:Sofa", distance=0)) == [DBR + "Couch"]


def test_the_knowledge_base_reads_as_an_rdflib_graph(kb):
    graph = kb.to_rdflib()
    kb.link(["sofa"], save=True)
    assert graph.value(rdflib.URIRef(DBR + "Couch"), rdflib.SKOS.broader) == rdflib.URIRef(DBR + "Furniture")
    assert len(graph) < len(kb.to_rdflib()) == kb.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")[0]["n"]
    assert len(kb.to_rdflib().query("SELECT * { ?term owl:sameAs ?entity }")) == 1
