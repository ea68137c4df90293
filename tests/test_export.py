import csv
import gzip
import io
import shutil
from pathlib import Path

import owlready2
import pytest
import rdflib
from conftest import PREFIXES
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ontology_samples import DBR, HOME, HOME_TURTLE, PLAIN, conforms, graph, survives
from rdflib import DCTERMS, FOAF, OWL, RDF, RDFS, SKOS, Literal, URIRef
from rdflib.compare import isomorphic

from denota import InputError, Term
from denota.kg.saved.reviews import Review

EXAMPLES = Path(__file__).parents[1] / "examples"
EVERYTHING = {"provenance": True, "enrich": True, "individuals": True, **PLAIN}


@pytest.fixture
def home(write):
    return write("home.ttl", HOME_TURTLE)


def test_an_export_is_the_original_text_plus_links(starter, home, tmp_path, cli):
    out = tmp_path / "linked.ttl"
    assert cli("export", home, "--kb", starter.folder, "-o", out, "--method", "redirect").status == 0
    assert out.read_text().startswith(HOME_TURTLE)
    linked = graph(out)
    assert set(linked.subject_objects(OWL.sameAs)) == {
        (HOME.C001, DBR.Chair),
        (HOME.Couch, DBR.Couch),
        (HOME.Furniture, DBR.Furniture),
    }
    assert (HOME.Settee, SKOS.closeMatch, DBR.Couch) in linked
    assert (SKOS.closeMatch, RDF.type, OWL.AnnotationProperty) in linked
    assert (DBR.Chair, RDF.type, OWL.NamedIndividual) in linked
    assert conforms(linked)
    assert not conforms(linked.add((HOME.Settee, OWL.sameAs, DBR.Couch)))


@pytest.mark.parametrize("ending", ["owl", "ttl", "nt", "jsonld", "trig", "ofn", "owx", "ttl.gz"])
@pytest.mark.parametrize("predicate", ["owl:sameAs", "owl:equivalentClass"])
def test_exports_are_deterministic_and_exporting_one_adds_nothing(ending, predicate, starter, write, tmp_path):
    source = write("home.owl", rdflib.Graph().parse(data=HOME_TURTLE).serialize(format="xml"))
    first, second, again = (tmp_path / f"{name}.{ending}" for name in ("first", "second", "again"))
    for origin, out in ((source, first), (source, second), (first, again)):
        starter.export(origin, out, predicate=predicate, **EVERYTHING)
    assert first.read_bytes() == second.read_bytes() == again.read_bytes()
    if ending in ("owl", "ttl", "nt", "jsonld"):
        originals = {triple for triple in graph(source) if not any(isinstance(t, rdflib.BNode) for t in triple)}
        assert ending == "jsonld" or originals <= set(graph(first))
        assert conforms(graph(first))
        assert (None, OWL.minCardinality, Literal(3, datatype=rdflib.XSD.nonNegativeInteger)) in graph(first)
    assert b"Chair" in (gzip.decompress(first.read_bytes()) if ending.endswith("gz") else first.read_bytes())


def test_the_predicate_is_a_choice(starter, home, tmp_path):
    starter.export(home, tmp_path / "a.ttl", predicate="skos:exactMatch", **PLAIN)
    claims = {(HOME.Couch, SKOS.exactMatch), (HOME.Settee, SKOS.closeMatch)}
    assert set(graph(tmp_path / "a.ttl").subject_predicates(DBR.Couch)) == claims
    starter.export(home, tmp_path / "b.ttl", predicate="owl:equivalentClass", individuals=True, **PLAIN)
    linked = graph(tmp_path / "b.ttl")
    assert set(linked.subjects(OWL.equivalentClass, DBR.Couch)) == {HOME.Couch}
    assert (DBR.Couch, RDF.type, OWL.Class) in linked
    assert (HOME.myDesk, SKOS.exactMatch, DBR.Desk) in linked


def test_links_alone_import_the_ontology(starter, home, tmp_path):
    starter.export(home, tmp_path / "links.ttl", links_only=True, **PLAIN)
    module = graph(tmp_path / "links.ttl")
    assert list(module.objects(None, OWL.imports)) == [URIRef("http://example.org/home")]
    assert (HOME.C001, OWL.sameAs, DBR.Chair) in module
    assert not set(module) & set(graph(home))


def test_links_that_the_ontology_has_are_not_contradicted(starter, write, tmp_path):
    own = "ex:Settee a owl:Class ; owl:sameAs dbr:Couch . ex:Chair a owl:Class ; owl:sameAs dbr:Bed ."
    starter.export(write("a.ttl", PREFIXES + own + "ex:Couch a owl:Class ."), tmp_path / "b.ttl", **PLAIN)
    linked = graph(tmp_path / "b.ttl")
    assert sorted(linked.objects(None, OWL.sameAs)) == [DBR.Bed, DBR.Couch]
    assert (URIRef("http://example.org/Couch"), SKOS.closeMatch, DBR.Couch) in linked


def test_saved_and_reviewed_links_are_used_and_hold_in_an_export_of_the_export(kb, home, tmp_path):
    kb.link_file(home, method="string", save=True)
    decisions = {
        HOME.C001: Review(rejected=frozenset({str(DBR.Chair)})),
        HOME.Settee: Review(str(DBR.Couch)),
        HOME.Zzqx: Review(str(DBR.Furniture), "broader"),
    }
    kb.review("home.ttl", {Term("", str(source)): review for source, review in decisions.items()})
    assert kb.query("SELECT ?class { ?class owl:sameAs dbr:Couch }") == [{"class": str(HOME.Settee)}]
    home.write_text(HOME_TURTLE + ":Kettle a owl:Class .")
    links = kb.export(home, tmp_path / "a.ttl")
    assert [link.method for link in links if link.term in ("Furniture", "Kettle")] == ["string", "string"]
    linked = graph(tmp_path / "a.ttl")
    assert (HOME.C001, None, DBR.Chair) not in linked
    assert {(HOME.Settee, OWL.sameAs, DBR.Couch), (HOME.Zzqx, SKOS.broadMatch, DBR.Furniture)} <= set(linked)
    kb.export(tmp_path / "a.ttl", tmp_path / "b.ttl")
    assert isomorphic(linked, graph(tmp_path / "b.ttl"))
    kb.export(None, stream := io.BytesIO(), name="home.ttl")
    assert (HOME.Settee, OWL.sameAs, DBR.Couch) in rdflib.Graph().parse(data=stream.getvalue())
    assert conforms(kb.links("home.ttl").to_graph())


def test_provenance_and_enrichment(from_turtle, home, tmp_path):
    kb = from_turtle(
        """dbr:Chair rdfs:label "Chair" ; rdfs:comment "A seat." ; a dbo:Device, owl:Thing ;
        dbo:thumbnail <http://example.org/chair.jpg> ; <http://purl.org/dc/terms/subject> dbr:Category:Chairs .""",
        embed="lazy",
    )
    kb.export(home, tmp_path / "a.owl", **EVERYTHING)
    linked = graph(tmp_path / "a.owl")
    assert set(linked.predicate_objects(DBR.Chair)) >= {
        (RDFS.comment, Literal("A seat.", lang="en")),
        (FOAF.depiction, URIRef("http://example.org/chair.jpg")),
        (RDF.type, URIRef("http://dbpedia.org/ontology/Device")),
        (DCTERMS.subject, DBR["Category:Chairs"]),
    }
    axiom = linked.value(None, OWL.annotatedTarget, DBR.Chair)
    assert 0 < linked.value(axiom, URIRef("https://w3id.org/sssom/confidence")).toPython() <= 1
    kb.export(tmp_path / "a.owl", tmp_path / "b.owl", **EVERYTHING)
    assert (tmp_path / "a.owl").read_bytes() == (tmp_path / "b.owl").read_bytes()


def test_relative_iris_leak_no_path(starter, write, tmp_path):
    file = write(
        "cups.owl",
        """<!DOCTYPE rdf:RDF [<!ENTITY owl "http://www.w3.org/2002/07/owl#">]>
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="&owl;">
        <owl:Ontology rdf:about=""/><owl:Class rdf:ID="Cup"/></rdf:RDF>""",
    )
    starter.export(file, tmp_path / "out.owl", **PLAIN)
    assert tmp_path.name not in (tmp_path / "out.owl").read_text()
    cup = URIRef("urn:denota:local:cups.owl#Cup")
    assert {(cup, RDF.type, OWL.Class), (cup, OWL.sameAs, DBR.Cup)} <= set(graph(tmp_path / "out.owl"))


def test_what_would_lose_data_or_be_ignored_is_refused(starter, home, write, tmp_path):
    (tmp_path / "alias.ttl").symlink_to(home)
    stray = write("stray.ttl", HOME_TURTLE + "[] owl:onProperty :hasLeg .")
    for source, out, options, message in [
        (home, home, {}, "never overwrites"),
        (home, tmp_path / "alias.ttl", {}, "never overwrites"),
        (home, starter.folder / "a.ttl", {}, "inside the knowledge base"),
        (home, tmp_path / "a.docx", {}, "should end in"),
        (home, tmp_path / "a.csv", {"enrich": True}, "enrich does not apply"),
        (stray, tmp_path / "a.ofn", PLAIN, "cannot hold all"),
        (None, tmp_path / "a.ttl", {"name": "absent"}, "no saved list"),
    ]:
        with pytest.raises(InputError, match=message):
            starter.export(source, out, **options)
    assert home.read_text() == HOME_TURTLE
    assert not list(tmp_path.glob("a.*"))


def test_a_list_becomes_an_ontology_and_keeps_its_reviews(kb, write, tmp_path):
    file = write("things.txt", "couch\nsettee\n\nbed\ncouch\n")
    kb.link_file(file, save=True, **PLAIN)
    kb.review("things.txt", {Term("bed"): Review(unlinkable=True)})
    kb.export(file, tmp_path / "a.owl", base="http://example.org/home")
    ontology = owlready2.World().get_ontology(str(tmp_path / "a.owl")).load()
    assert sorted(kind.name for kind in ontology.classes()) == ["bed", "couch", "settee"]
    assert list(graph(tmp_path / "a.owl").subject_objects(OWL.sameAs)) == [(HOME.couch, DBR.Couch)]
    kb.export(tmp_path / "a.owl", tmp_path / "b.owl")
    assert (tmp_path / "a.owl").read_bytes() == (tmp_path / "b.owl").read_bytes()


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from("\r\n\t<&\"'"), min_size=1))
def test_any_label_stays_text(text, starter):
    ontology = rdflib.Graph().add((HOME.a, RDF.type, OWL.Class)).add((HOME.a, RDFS.label, Literal(text)))
    for format, parser in (("rdfxml", "xml"), ("turtle", "turtle")):
        starter.export(ontology, stream := io.BytesIO(), format=format, **PLAIN)
        assert rdflib.Graph().parse(data=stream.getvalue(), format=parser).value(HOME.a, RDFS.label) == Literal(text)


def test_a_table_gets_entity_columns(starter, write, tmp_path):
    starter.export(write("a.csv", "id;Name;entity_iri\n7;kettle;x\n8;=zzqx();y\n"), tmp_path / "b.csv", **PLAIN)
    rows = list(csv.reader((tmp_path / "b.csv").read_text().splitlines()))
    assert rows[0][:4] == ["id", "Name", "input_entity_iri", "entity_iri"]
    assert [row[:4] for row in rows[1:]] == [["7", "kettle", "x", str(DBR.Kettle)], ["8", "'=zzqx()", "y", ""]]
    starter.export(tmp_path / "b.csv", tmp_path / "c.csv", **PLAIN)
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "c.csv").read_text()


def test_the_rooms_example_answers_its_queries(kb, cli, tmp_path):
    rooms, out = EXAMPLES / "rooms", tmp_path / "rooms.ttl"
    lists = ("--objects", rooms / "objects.txt", "--scenes", rooms / "scenes.txt")
    assert cli("export", rooms / "counts.tsv", *lists, "--kb", kb.folder, "-o", out).status == 0
    assert conforms(graph(out))
    assert (None, RDFS.label, Literal("garage")) in graph(out)
    links = {link.term: link for link in kb.export(out, tmp_path / "again.ttl")}
    assert out.read_bytes() == (tmp_path / "again.ttl").read_bytes()
    assert links["mouse"].input.neighbours[:3] == ("office", "chair", "desk")
    assert links["kitchen"].input.neighbours == ("refrigerator", "chair", "kettle", "toaster")
    kb.add(out)
    found = {row["room"]: row["sightings"] for row in kb.query((rooms / "rooms_by_category.rq").read_text())}
    assert (found["office"], found["kitchen"], "bathroom" in found) == (58 + 44, 30, False)
    assert kb.query((rooms / "things_in_room.rq").read_text())[0]["entity"] == str(DBR.Refrigerator)


def test_counts_add_up_and_bad_ones_are_named(starter, write, tmp_path):
    file = write("a.csv", 'Seen\n\nObject,Scene,Count\nbed,bedroom,"1,200"\nBed,bed room,3.0\nbed,kitchen,0\n')
    starter.export(file, tmp_path / "a.ttl", **PLAIN)
    assert list(graph(tmp_path / "a.ttl").objects(None, URIRef("urn:denota:vocabulary:count"))) == [Literal(1203)]
    with pytest.raises(InputError, match="line 2: the count '-1'"):
        starter.link_file(write("b.csv", "object,scene,count\nbed,bedroom,-1\n"))


@pytest.mark.parametrize(
    "name", ["knowrob_hydro.owl", "knowrob_master.owl", "SOMA-HOME.owl", "physh_skos.ttl", "envo.ttl.gz"]
)
def test_real_ontologies_survive(name, data, starter, tmp_path):
    source, out = data / "ontologies" / name, tmp_path / name.removesuffix(".gz")
    assert any(link.iri for link in starter.export(source, out, **PLAIN))
    if name.startswith("knowrob"):
        assert survives(graph(source), graph(out))
    elif name.startswith("SOMA"):
        declared = source.read_text().count("Declaration(Class(")
        assert len(set(graph(out).subjects(RDF.type, OWL.Class))) >= declared
    else:
        assert out.read_bytes().startswith(
            gzip.decompress(source.read_bytes()) if ".gz" in name else source.read_bytes()
        )


@pytest.mark.skipif(not shutil.which("java"), reason="the reasoner needs Java")
def test_linked_knowrob_is_as_consistent_as_the_original(data, starter, tmp_path):
    source = data / "ontologies" / "knowrob_hydro.owl"
    starter.export(source, tmp_path / "linked.owl", provenance=True, enrich=True, **PLAIN)

    def verdict(file):
        world = owlready2.World()
        classes = {kind.iri for kind in world.get_ontology(str(file)).load().classes()}
        owlready2.sync_reasoner(world, debug=0, ignore_unsupported_datatypes=True)
        return classes, {kind.iri for kind in world.inconsistent_classes()}

    assert verdict(tmp_path / "linked.owl") == verdict(source)
