"""Ontologies as they are published: loose OBO, OBO Graphs, irregular RDF/XML, and names on nodes of their own."""

import json

import pytest
import rdflib
from conftest import PREFIXES
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ontology_samples import PLAIN, graph
from rdflib import OWL, RDF, RDFS, Literal
from rdflib.collection import Collection
from test_ontology_reading import KETTLE, labelled, rdf_xml, terms

from denota import InputError, KnowledgeBase

OBO = rdflib.Namespace("http://purl.obolibrary.org/obo/")
HEADER, TERM = "format-version: 1.2\nontology: home\n", "\n[Term]\nid: HOME:1\nname: kettle\n"
RELATIONS = """
[Typedef]
id: part_of
xref: BFO:0000050
is_transitive: true

[Typedef]
id: touches
transitive_over: part_of
holds_over_chain: part_of touches {source="HOME:x"}
"""


@pytest.fixture
def exported(starter, write, tmp_path):
    def exported(name, content, **options):
        starter.export(write(name, content), tmp_path / "out.ttl", **PLAIN, **options)
        return graph(tmp_path / "out.ttl")

    return exported


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (HEADER + TERM.rstrip(), "kettle"),
        (HEADER + TERM + "creation_date: 2021-05-20 10:00\n", "2021-05-20 10:00"),
        (HEADER + "date: 05:20:2021 12:00\n" + TERM, "05:20:2021 12:00"),
        (HEADER + "remark: mind the lid! ! a comment\n" + TERM, "mind the lid!"),
        (HEADER + "treat-xrefs-as-is_a: A; B\n" + TERM, "A; B"),
        (HEADER + TERM + "xref: http://example.org/Category\\:Pots\n", "http://example.org/Category:Pots"),
        (HEADER + TERM + 'xref: Shop Catalogue:12-3 "page 4"\n', "Shop Catalogue:12-3"),
        (HEADER + TERM + "namespace: 2-{[(amino)methyl]thio}ethanol {x}\n", "2-{[(amino)methyl]thio}ethanol {x}"),
        (HEADER + TERM + 'def: "Hot ! \\"very\\"." [A:b\\,c "d, e", F:g] {x="y"}\n', "A:b,c"),
        (HEADER + TERM + "invented_tag: anything\n", "anything"),
        ((HEADER + TERM).replace("\n", "\r"), "kettle"),
    ],
    ids=range(11),
)
def test_an_irregular_obo_line_is_read_and_exported(text, kept, exported):
    whole = exported("a.obo", text)
    assert Literal(kept) in set(whole.objects()) and (OBO.HOME_1, OWL.sameAs, None) in whole


def test_an_obo_export_has_the_logic_of_the_file(exported):
    more = (
        'relationship: part_of HOME:2 {cardinality="2"}\nis_a: HOME:3 {gci_relation="part_of", gci_filler="HOME:4"}\n'
    )
    axioms = "owl-axioms: Ontology(DisjointClasses(<urn:x:a> <urn:x:b>))\n"
    whole = exported("a.obo", HEADER + axioms + TERM + more + RELATIONS)
    touches, part_of = OBO["home#touches"], OBO.BFO_0000050
    chains = {tuple(Collection(whole, chain)) for chain in whole.objects(touches, OWL.propertyChainAxiom)}
    assert chains == {(touches, part_of), (part_of, touches)}
    assert (part_of, RDF.type, OWL.TransitiveProperty) in whole and (None, OWL.disjointWith, None) in whole
    (restriction,) = whole.objects(OBO.HOME_1, RDFS.subClassOf)  # The other holds only of some kettles.
    assert whole.value(restriction, OWL.qualifiedCardinality).toPython() == 2
    (some,) = whole.subjects(RDFS.subClassOf, OBO.HOME_3)
    assert Collection(whole, whole.value(some, OWL.intersectionOf))[0] == OBO.HOME_1


def test_an_unreadable_obo_line_costs_only_itself_and_bars_a_whole_export(exported, write, tmp_path, caplog):
    text = (HEADER + TERM + "def: no quotes\nnonsense\nis_a:\n").encode() + b"comment: caf\xe9\n\n[Term]\nname: no id\n"
    assert [term.text for term in terms(write("a.obo", text))] == ["kettle"]
    assert "Skipped 5 lines" in caplog.text and "line 10: it is not UTF-8" in caplog.text
    with pytest.raises(InputError, match=r"a\.obo: .*5 lines could not be read \(line 8: .*--links-only"):
        exported("a.obo", text)
    assert (OBO.HOME_1, OWL.sameAs, None) in exported("a.obo", text, links_only=True)
    assert len(KnowledgeBase.build(tmp_path / "kb", tmp_path / "a.obo", embed="lazy").skipped()) == 5


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.text(st.sampled_from('ab é!{}"=,:[]\\'), min_size=1).map(lambda text: " ".join(text.split())).filter(bool)
)
def test_any_escaped_obo_name_comes_back(name, write):
    escaped = "".join(f"\\{letter}" if letter in '!{}"\\' else letter for letter in name)
    text = f'{HEADER}[Term]\nid: HOME:1\nname: {escaped} {{a="b"}} ! c\nsynonym: "{escaped}x" EXACT []\n'
    (term,) = terms(write("a.obo", text))
    assert (term.text, term.synonyms) == (name, (name + "x",))


def test_obo_graphs_json_is_an_ontology(exported, write, tmp_path):
    meta = {
        "definition": {"val": "It boils.", "xrefs": ["A:b"]},
        "synonyms": [{"pred": "hasExactSynonym", "val": "pot"}],
    }
    content = {
        "id": f"{OBO}home.owl",
        "edges": [{"sub": KETTLE, "pred": "is_a", "obj": "HOME:2"}, {"sub": KETTLE, "pred": "BFO:50", "obj": "HOME:2"}],
        "nodes": [
            {"id": KETTLE, "lbl": "kettle", "type": "CLASS", "meta": meta},
            {"id": "HOME:2", "lbl": "vessel", "type": "CLASS"},
            {"id": "HOME:3", "lbl": "bed", "type": "CLASS", "meta": {"deprecated": True}},
        ],
        "propertyChainAxioms": [{"predicateId": "BFO:50", "chainPredicateIds": ["BFO:50", "BFO:51"]}],
    }
    file = write("a.json", text := json.dumps({"graphs": [content]}))
    kettle, _ = terms(file)
    assert (kettle.text, kettle.description, kettle.synonyms) == ("kettle", "It boils.", ("pot",))
    whole = exported("a.json", text)
    assert (None, OWL.someValuesFrom, OBO.HOME_2) in whole and (OBO.BFO_50, OWL.propertyChainAxiom, None) in whole
    assert KnowledgeBase.build(tmp_path / "kb", file, embed="lazy").link(["pot"], **PLAIN)[0].iri == KETTLE
    with pytest.raises(InputError, match="item 1 of novelties: this part is not known"):
        exported("b.json", json.dumps({"graphs": [content | {"novelties": [{}]}]}))


@pytest.mark.parametrize("name", ["a.omn", "a.owl"])
def test_manchester_syntax_is_refused_by_name(name, write):
    with pytest.raises(InputError, match=f"{name}: this is OWL's Manchester syntax"):
        terms(write(name, "Prefix: : <http://example.org/>\nOntology: :o\nClass: Kettle\n"))


def test_irregular_rdf_xml_is_read(exported):
    texts = '<rdfs:label xml:lang="">kettle</rdfs:label><rdfs:comment>heiß</rdfs:comment>'
    body = f'<owl:Class about="{KETTLE}" xml:lang="de">{texts}<rdfs:label xml:lang="en_US">pot</rdfs:label></owl:Class>'
    expected = {Literal("kettle"), Literal("heiß", lang="de"), Literal("pot", lang="en-us")}
    assert expected <= set(exported("a.owl", rdf_xml(body)).objects(OBO.HOME_1))


def test_an_error_in_rdf_xml_has_its_line(write, tmp_path):
    bad = '<owl:Class rdf:about="urn:x:a">\n<rdfs:subClassOf rdf:resource="urn:x:Tea Kettle"/></owl:Class>'
    file = write("a.owl", rdf_xml("\n".join([labelled("kettle")] * 20 + [bad] + [labelled("pot")] * 7)))
    for reading in (lambda: terms(file), lambda: KnowledgeBase.build(tmp_path / "kb", file)):
        with pytest.raises(InputError, match=r"a\.owl, line 24: .*Tea Kettle"):
            reading()


CARRIED = """@prefix in: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
ex:c1 a owl:Class ; rdfs:label "kettle" ; in:hasExactSynonym ex:s ; in:hasDefinition ex:d ; in:hasSynonym "urn" ;
    xl:hiddenLabel ex:h ; skos:editorialNote ex:n .
ex:c2 a owl:Class ; xl:prefLabel [ xl:literalForm "lamp" ] ; skos:definition ex:v .
ex:s a owl:NamedIndividual ; rdfs:label "boiler" . ex:d a in:Definition ; rdfs:label "It boils water." .
ex:h xl:literalForm "ketel" ; rdfs:label "hidden" . ex:n rdfs:label "note" .
ex:v rdfs:label "definition" ; rdf:value "It gives light." .
ex:axiom a owl:Axiom ; owl:annotatedSource ex:c1 ; rdfs:label "source" ."""


def test_a_node_that_carries_a_text_is_no_entity_and_its_text_is_kept(from_turtle, write):
    kb = from_turtle(CARRIED, embed="lazy")
    assert kb.info()["entities"] == 2
    kettle, lamp = map(kb.describe, ("http://example.org/c1", "http://example.org/c2"))
    assert (set(kettle.names), kettle.glosses) == ({"kettle", "boiler", "ketel", "urn"}, ["It boils water."])
    assert (lamp.names, lamp.glosses) == (["lamp"], ["It gives light."])
    found = terms(write("a.ttl", PREFIXES + CARRIED), individuals=True)
    assert [(term.text, set(term.synonyms), term.description) for term in found] == [
        ("kettle", {"boiler", "ketel"}, "It boils water."),
        ("lamp", set(), "It gives light."),
    ]
