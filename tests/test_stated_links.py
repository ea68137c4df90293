"""What an ontology says itself: its links, what it rules out, and its axioms beside the saved links."""

import csv
import io
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import rdflib
from conftest import PREFIXES
from ontology_samples import DBR, HOME, HOME_TURTLE, PLAIN, conforms, graph
from rdflib import OWL, RDF, SKOS

from denota import KnowledgeBase, Review, Term

EX = rdflib.Namespace("http://example.org/")


def in_every_format(kb, source, **options):
    """The pairs that each format states to be the same, and those that it states to be close."""

    def written(format):
        kb.export(source, stream := io.BytesIO(), format=format, **options)
        return stream.getvalue().decode()

    turtle = rdflib.Graph().parse(data=written("turtle"))
    same, close = (
        {(a.fragment, b.removeprefix(DBR)) for a, b in turtle.subject_objects(p)} for p in (OWL.sameAs, SKOS.closeMatch)
    )
    mappings = list(csv.DictReader((line for line in written("sssom").splitlines() if line[0] != "#"), delimiter="\t"))
    for predicate, pairs in (("skos:exactMatch", same), ("skos:closeMatch", close)):
        rows = (row for row in mappings if row["predicate_id"] == predicate and row["object_label"])
        assert {tuple(row[slot].partition(":")[2] for slot in ("subject_id", "object_id")) for row in rows} == pairs
    table = list(csv.DictReader(written("csv").splitlines()))
    rows = (row for row in table if row["entity_relation"] == "same")
    assert {(row["source"].removeprefix(HOME), row["entity_iri"].removeprefix(DBR)) for row in rows} == same
    cells = (cell for cell in ET.fromstring(written("alignment")).iterfind(".//{*}Cell") if cell[2].text == "=")
    assert {
        (a.get(f"{{{RDF}}}resource").removeprefix(HOME), b.get(f"{{{RDF}}}resource").removeprefix(DBR))
        for a, b, *_ in cells
    } == same
    return same, close, {row["term"]: row["entity_evidence"] for row in table}


@pytest.mark.parametrize("method", ["auto", "redirect"])
def test_all_formats_agree_on_a_demoted_identity_which_a_decision_can_move(method, kb, write):
    home = write("home.ttl", HOME_TURTLE)
    kb.link_file(home, method=method, save=True)
    same, close, evidence = in_every_format(kb, home)
    assert ("Couch", "Couch") in same and close == {("Settee", "Couch")}
    assert evidence["Settee"].endswith("but the identity is held by Couch")
    kb.review("home.ttl", {Term("", str(HOME.Couch)): Review(unlinkable=True)})
    same, close, evidence = in_every_format(kb, home)
    assert ("Settee", "Couch") in same and not close and "but" not in evidence["Settee"]
    assert kb.query("SELECT ?class { ?class owl:sameAs|skos:closeMatch dbr:Couch }") == [{"class": str(HOME.Settee)}]


@pytest.mark.parametrize("ending", ["ttl", "owl"])
def test_a_decision_overrides_a_link_that_the_file_has(ending, kb, write, tmp_path):
    linked = tmp_path / f"linked.{ending}"
    first = kb.export(write("home.ttl", HOME_TURTLE), linked, provenance=True, **PLAIN)
    again = kb.link_file(linked, save=True)
    assert [(x.iri, x.relation, x.confidence) for x in again] == [
        (x.iri, x.relation, round(x.confidence, 4)) for x in first
    ]
    assert {(link.method, link.reviewed) for link in again if link.iri} == {("stated", False)}
    decisions = {
        HOME.C001: Review(rejected=frozenset([str(DBR.Chair)])),
        HOME.Settee: Review(str(DBR.Couch)),
        HOME.Furniture: Review(str(DBR.Furniture), "broader"),
    }
    kb.review(linked.name, {Term("", str(source)): review for source, review in decisions.items()})
    assert in_every_format(kb, linked)[:2] == ({("Settee", "Couch")}, {("Couch", "Couch")})
    assert not kb.query("ASK { ?class owl:sameAs dbr:Chair }")
    kb.export(linked, out := tmp_path / f"again.{ending}")
    assert (None, None, DBR.Chair) not in graph(out) and (HOME.Furniture, SKOS.broadMatch, DBR.Furniture) in graph(out)
    assert (None, OWL.minCardinality, None) in graph(out) and conforms(graph(out))


def test_a_rejection_in_the_original_holds_for_its_export(kb, write, tmp_path):
    kb.link_file(home := write("home.ttl", HOME_TURTLE), save=True, **PLAIN)
    kb.export(home, tmp_path / "a.ttl")
    kb.review("home.ttl", {Term("", str(HOME.C001)): Review(unlinkable=True)})
    assert in_every_format(kb, tmp_path / "a.ttl")[0] == {("Couch", "Couch"), ("Furniture", "Furniture")}


@pytest.mark.parametrize("method", ["auto", "redirect"])
@pytest.mark.parametrize(
    "axiom",
    [
        "ex:Kettle owl:differentFrom dbr:Kettle",
        "dbr:Kettle owl:disjointWith ex:Kettle",
        "[] a owl:AllDifferent ; owl:distinctMembers ( ex:Other ex:Kettle dbr:Kettle )",
        "ex:Kettle rdfs:subClassOf ex:c1 . [] a owl:AllDisjointClasses ; owl:members ( ex:c1 dbr:Kettle )",
    ],
)
def test_no_link_is_added_that_the_ontology_contradicts(method, axiom, kb, write, tmp_path, caplog):
    file = write("a.ttl", f"{PREFIXES} ex:Kettle a owl:Class . ex:Couch a owl:Class . {axiom} .")
    links = {link.term: link for link in kb.link_file(file, method=method, save=True)}
    assert links["Kettle"].iri is None and links["Kettle"].evidence.startswith("not Kettle: ")
    kb.review("a.ttl", {Term("", str(EX.Kettle)): Review(str(DBR.Kettle))})
    kb.export(file, tmp_path / "b.ttl")
    assert list(graph(tmp_path / "b.ttl").subject_objects(OWL.sameAs)) == [(EX.Couch, DBR.Couch)]
    assert "accepted link of Kettle to Kettle is left out" in caplog.text


def test_saved_axioms_can_be_queried_and_change_nothing_else(kb, write, tmp_path):
    intruding = '<http://dbpedia.org/resource/Bed> rdfs:label "zzqx" . :Zzqx <urn:denota:vocabulary:file> "x" .'
    home, before = write("home.ttl", HOME_TURTLE + intruding), kb.info()["entities"]
    kb.link_file(home, save=True, **PLAIN)
    legs = "SELECT ?legs { ?class owl:sameAs dbr:Chair ; rdfs:subClassOf/owl:minCardinality ?legs }"
    kb.add()
    kb.dump(tmp_path / "kb.nq")
    for each in (kb, KnowledgeBase.build(tmp_path / "again", tmp_path / "kb.nq")):
        assert each.query(legs) == [{"legs": 3}] and each.info()["entities"] == before
    assert not kb.query('ASK { { ?a dn:file "x" } UNION { dbr:Bed rdfs:label "zzqx" } }')
    kb.link(["chair"], name="home.ttl", save=True)
    assert not kb.query("ASK { ?class owl:minCardinality ?legs }")


def test_a_robot_looks_for_a_mug_in_the_cupboard(kb, data):
    kb.link_file(data / "ontologies" / "knowrob_hydro.owl", save=True)
    rows = kb.query((Path(__file__).parents[1] / "examples" / "where_is_a_mug.rq").read_text())
    assert [row["place"].partition("#")[2] for row in rows] == ["Cupboard", "Dishwasher"]
