"""Matching one ontology to another."""

import itertools
import shutil

import pytest
import rdflib
from conftest import PREFIXES
from matching import figures, matched
from oaei import tasks

import denota
from denota import InputError, KnowledgeBase, Review, Term

HEAD = (
    PREFIXES
    + "@prefix in: <http://www.geneontology.org/formats/oboInOwl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."
)
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="the reasoner needs Java")


def classes(tree):
    """Turtle from `Child<Parent` and `Root`, between spaces."""
    pairs = (item.partition("<") for item in tree.split())
    return "".join(
        f":{name} a owl:Class {f'; rdfs:subClassOf :{parent}' * bool(parent)} .\n" for name, _, parent in pairs
    )


@pytest.fixture
def files(write):
    return lambda *texts: [
        write(f"{side}.ttl", f"{HEAD} @prefix : <http://example.org/{side}#> . {text}")
        for side, text in zip("abc", texts, strict=False)
    ]


def identities(links):
    return {link.source.partition("#")[2]: link.iri.partition("#")[2] for link in links if link.relation == "same"}


def test_two_files_give_mappings_in_one_command(files, cli, tmp_path):
    a, b = files(classes("Vehicle Car<Vehicle Bicycle<Vehicle"), classes("Vehicle Car<Vehicle Bicycles<Vehicle Tax"))
    assert cli("align", a, b, "-o", tmp_path / "m.sssom.tsv").status == 0
    assert "a#Bicycle\tBicycle\tskos:exactMatch\tex:b#Bicycles" in (tmp_path / "m.sssom.tsv").read_text()
    assert "b#Bicycles\tBicycles\tsame" in cli("align", a, b).out
    assert "<relation>=</relation>" in cli("align", a, b, "--format", "alignment").out
    assert "never overwrites" in cli("align", a, b, "-o", b, "--force").err
    assert "give SOURCE and TARGET" in cli("align", a).err


def test_files_graphs_and_knowledge_bases_are_matched_alike(files, tmp_path):
    a, b = files(classes("Animal Dog<Animal Cat<Animal"), classes("Animal Dogs<Animal Horse<Animal"))
    own, other = (KnowledgeBase.build(tmp_path / file.stem, file) for file in (a, b))
    ways = [denota.align(a, b), denota.align(rdflib.Graph().parse(a), other), denota.align(own, b), other.link_file(a)]
    for links in (*ways, own.align(other)):
        assert identities(links) == {"Animal": "Animal", "Dog": "Dogs"}


def test_relatives_tell_namesakes_apart(files):
    def named(*items):
        return "".join(f':{iri} a owl:Class ; rdfs:label "other" ; rdfs:subClassOf {above} .' for iri, above in items)

    shared = classes("Hand Foot Thumb<Hand Toe<Foot") + ':p rdfs:label "part of" .'
    part = "[ owl:onProperty :p ; owl:someValuesFrom :{} ]".format
    ours, theirs = named(("c1", ":Hand"), ("c2", ":Foot")), named(("c1", part("Foot")), ("c2", part("Hand")))
    found = identities(denota.align(*files(shared + ours, shared + theirs)))
    assert (found["c1"], found["c2"]) == ("c2", "c1")


def test_a_definition_tells_namesakes_apart(files):
    crane = ':Crane a owl:Class ; rdfs:comment "{}" .'.format
    ours, theirs = crane("A machine for lifting heavy loads."), crane("A tall wading bird with a long neck.")
    assert not identities(denota.align(*files(ours, theirs)))


def test_identity_is_one_to_one_and_the_loser_takes_its_next_best(files):
    ours = ':c1 a owl:Class ; rdfs:label "sofa" ; skos:altLabel "divan" . :c2 a owl:Class ; rdfs:label "Sofa" .'
    theirs = ':d1 a owl:Class ; rdfs:label "sofa" . :d2 a owl:Class ; rdfs:label "divan" .'
    assert identities(denota.align(*files(ours, theirs))) == {"c1": "d2", "c2": "d1"}


def test_any_shared_language_joins_two_concepts(files, tmp_path):
    concept = ":{} a skos:Concept ; skos:prefLabel {} .".format
    ours = concept("c1", '"wood store"@en, "Schuppen"@de') + concept("c2", '"Gift"@de') + concept("c3", '"ablak"@hu')
    theirs = (
        concept("d1", '"shed"@en, "Schuppen"@de')
        + concept("d2", '"gift"@en')
        + concept("d3", '"window"@en, "ablak"@hu')
    )
    a, b = files(ours, theirs)
    assert identities(KnowledgeBase.build(tmp_path / "kb", b).link_file(a)) == {"c1": "d1", "c3": "d3"}


def test_properties_go_to_properties_with_the_same_ends(files):
    def described(kind, *rows):
        return "".join(f":{name} a owl:{kind}Property ; rdfs:domain :{a} ; rdfs:range {b} ." for name, a, b in rows)

    shared = classes("Book Person Shop") + described("Datatype", ("price", "Book", "xsd:int"))
    ours = described("Object", ("hasAuthor", "Book", ":Person"), ("owner", "Shop", ":Person"))
    theirs = described("Object", ("author", "Book", ":Person"), ("owner", "Book", ":Shop"))
    a, b = files(shared + ours + classes("Author Colour"), shared + theirs + ':x a :Book ; rdfs:label "colour" .')
    same = {name: name for name in ("Book", "Person", "Shop")}
    assert identities(denota.align(a, b)) == same | {"hasAuthor": "author", "price": "price"}
    assert identities(denota.align(a, b, classes_only=True)) == same


@pytest.mark.parametrize(
    ("ours", "theirs", "reason"),
    [
        (classes("Plant Tree<Plant"), classes("Trees Plant<Trees"), "a cycle in the hierarchy"),
        (
            classes("Plant Tree<Plant"),
            classes("Plant Graph Trees<Graph") + ":Plant owl:disjointWith :Graph .",
            "are disjoint",
        ),
    ],
    ids=["cycle", "disjoint"],
)
def test_the_weaker_of_two_incoherent_matches_is_dropped(ours, theirs, reason, files):
    links = denota.align(*files(ours, theirs))
    (dropped,) = (link for link in links if link.relation == "related")
    (kept,) = (link for link in links if link.relation == "same")
    assert dropped.evidence.endswith(reason) and dropped.confidence <= kept.confidence


def test_cross_references_mappings_and_a_background_are_evidence(files):
    concept = ':{} a owl:Class ; rdfs:label "{}" {} .'.format
    a, b, background = files(
        concept("c1", "gizzard", '; in:hasDbXref "B:01"')
        + concept("c2", "paw", "; skos:exactMatch ex:z")
        + concept("c3", "withers", "")
        + concept("c4", "muzzle", '; in:hasDbXref "U:7"')
        + concept("X_9", "tail", ""),
        concept("B_01", "ventriculus", "")
        + concept("d2", "autopod", "; owl:sameAs ex:z")
        + concept("d3", "interscapular region", "")
        + concept("B_04", "rostrum", "")
        + concept("X_9", "liver", ""),
        concept("U_1", "interscapular region", '; in:hasExactSynonym "withers"')
        + concept("U_7", "snout", '; in:hasDbXref "B:04"'),
    )
    direct = {"c1": "B_01", "c2": "d2"}
    assert identities(denota.align(a, b)) == direct
    assert identities(denota.align(a, b, background=background)) == direct | {"c3": "d3", "c4": "B_04"}


def test_conflicting_names_are_never_the_same_whatever_their_relatives(files):
    shared = "Bone Skull<Bone Rib<Bone Femur<Bone Tibia<Bone "
    found = identities(
        denota.align(
            *files(classes(shared + "Left_Ulna<Bone Rib_11<Rib"), classes(shared + "Right_Ulna<Bone Rib_12<Rib"))
        )
    )
    assert set(found) == {"Bone", "Skull", "Rib", "Femur", "Tibia"}


def test_decisions_hold_and_their_entities_are_taken(files, tmp_path):
    a, b = files(classes("Couch Seat Lamp"), classes("Couch Lamp"))
    kb, source, target = KnowledgeBase.build(tmp_path / "kb", b), "http://example.org/a#", "http://example.org/b#"
    kb.review(
        "a.ttl",
        {
            Term("", source + "Seat"): Review(target + "Couch"),
            Term("", source + "Lamp"): Review(rejected=frozenset([target + "Lamp"])),
        },
    )
    assert identities(kb.link_file(a)) == {"Seat": "Couch"}


@pytest.mark.parametrize("option", [{"check": True}, {"background": "b.owl"}])
def test_a_list_has_nothing_to_match_by(option, starter):
    with pytest.raises(InputError, match=r"option (check|background)"):
        starter.link(["chair"], **option)


@needs_java
def test_the_reasoner_names_an_unsatisfiable_class_and_its_cause(files, cli, tmp_path):
    eats = ":eats a owl:ObjectProperty . :Cow rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :eats ; owl:{} ] ."
    shared = (
        classes("Cow Plant Meat Barn Calf<Cow")
        + ":Plant owl:disjointWith :Meat . ex:o a owl:Ontology ; owl:imports <urn:x:far> ."
    )
    a, b = files(shared + eats.format("someValuesFrom :Meat"), shared + eats.format("allValuesFrom :Plant"))
    found = denota.align(a, b, check=True).unsatisfiable
    assert set(found) == {
        f"http://example.org/{side}#{name}" for side, name in itertools.product("ab", ["Cow", "Calf"])
    }
    assert {link.term for link in found["http://example.org/a#Cow"]} - {"Plant", "Meat"} == {"Cow", "eats"}
    assert len(found["http://example.org/a#Cow"]) == 3
    outcome = cli("align", a, b, "-o", tmp_path / "m.sssom.tsv", "--check")
    assert outcome.status == 1 and "a#eats = http://example.org/b#eats" in outcome.err
    assert (tmp_path / "m.sssom.tsv").exists()
    assert cli("align", a, b, "--classes-only", "--check").status == 0


@pytest.mark.parametrize(("track", "floor"), [("anatomy", 0.89), ("conference", 0.65)])
def test_a_worse_matcher_fails(track, floor, data):
    assert figures(matched, list(tasks(data, track)))["f"] >= floor
