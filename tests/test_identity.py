"""What may be called `same`, through the Python API, the command line and /reconcile."""

import json

import pytest
from conftest import PREFIXES
from server.conftest import serving

from denota import KnowledgeBase, Term

CATALOGUE = """id,name,aliases,description
e1,HER2+ breast cancer,,A breast cancer that overexpresses HER2.
e2,blood group O+,,Red cells with the RhD antigen.
e3,blood group O-,,Red cells without the RhD antigen.
e4,(+)-limonene,,The right-handed form of limonene.
e5,1.5 mm screw,,A thin screw.
e6,iron(2+),,The ferrous cation.
e7,small cell lung carcinoma,,A fast-growing lung cancer.
e8,smoker,,A person who smokes.
e9,helmet,,A hard hat.
e10,migraine with aura,,A headache after a sensory disturbance.
e11,Mill Lane (Northam),,
e12,Church Square (Northam),,
e13,Church Square (Southam),,
e14,anemia,,Too few red cells.
e15,दाल,,lentil
e16,ม้า,,horse
e17,きん,,gold
e18,bò,,cow
e19,milligram,mg,A unit of mass.
e20,kilobyte,kB,A unit of information.
e21,nanomolar,nM,A unit of concentration.
e22,nanometer,nm,A unit of length.
e23,meter per second,m/s,A unit of speed.
e24,Alma Verrill,,
e25,Martin James,,
e26,Owen Richards,,
e27,Room,,A part of a building.
e28,acute myeloid leukemia with t(8;21),AML t(8;21); AML1-ETO leukemia,A leukemia.
e29,acute myeloid leukemia with t(8;16),,A leukemia.
e30,interferon gamma,,A cytokine.
e31,TNF-α,,A cytokine.
e32,collagen type II,,The collagen of cartilage.
e33,diabetes mellitus type 2,,Diabetes by insulin resistance.
e34,factor 8,,A clotting protein.
e35,The Godfather,,A crime film.
e36,Widget,,
e37,Widget,,
e38,Resistor 1 mOhm,,
e39,Resistor 1 MOhm,,
e40,Fuse 1.5 A,,
e41,O-ring 10 x 2 mm,,
e42,Adapter USB-A male to USB-C female,,
e43,Battery AA,,
e44,Galaxy S21,,
e45,Paint 5 L,,
e46,Sensor -40 C,,
e47,toothbrush,,A brush for cleaning teeth.
e48,Sjögren syndrome,,An autoimmune disease.
e49,Hinge (left),,
milk,chocolate milk,,A sweetened drink.
"""
GRAPH = """
@prefix obo: <http://purl.obolibrary.org/obo/> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
obo:T_1 rdfs:label "seat" ; oio:hasNarrowSynonym "bar stool" .
obo:T_3 rdfs:label "sound amplitude" ; oio:hasBroadSynonym "sound level" ; skos:notation "SA-12" .
obo:T_4 rdfs:label "hardness" ; oio:hasRelatedSynonym "stiffness" .
obo:T_5 rdfs:label "cerebellar tremor" ; oio:hasExactSynonym "tremor" .
[] owl:annotatedSource obo:T_5 ; owl:annotatedTarget "tremor" ; oio:hasSynonymType <http://example.org/t#AMBIGUOUS> .
ex:old skos:prefLabel "wireless set"@en ; owl:deprecated true ; dct:isReplacedBy ex:radio .
ex:radio skos:prefLabel "radio receiver"@en .
ex:old2 rdfs:label "obsolete icebox" ; owl:deprecated true ; obo:IAO_0100001 "T:6" . obo:T_6 rdfs:label "refrigerator" .
ex:old3 rdfs:label "Omnibus" ; <https://schema.org/supersededBy> ex:bus . ex:bus rdfs:label "Bus" .
ex:old4 rdfs:label "carriage" ; owl:deprecated true ; dct:isReplacedBy ex:bus, ex:radio .
ex:first rdfs:label "Steam ferry" ; dct:isReplacedBy ex:second . ex:second rdfs:label "Hovercraft" .
dbr:Archaeology rdfs:comment "Archaeology or archeology is the study of past human activity."@en .
dbr:Archaeologists dbo:wikiPageRedirects dbr:Archaeology .
dbr:Clock rdfs:comment "A clock or wall clock is a device that shows the time."@en .
dbr:Analog_clock dbo:wikiPageRedirects dbr:Clock . dbr:Wall_clock dbo:wikiPageRedirects dbr:Clock .
dbr:Timepiece dbo:wikiPageRedirects dbr:Clock . dbr:Clock_shop dbo:wikiPageRedirects dbr:Clock .
dbr:Macronutrient dbo:wikiPageRedirects dbr:Nutrient .
dbr:Cellular_process dbo:wikiPageRedirects dbr:Biological_process .
dbr:Organic_process dbo:wikiPageRedirects dbr:Biological_process .
dbr:United_States rdfs:label "United States"@en .
dbr:Cambridge rdfs:label "Cambridge"@en ; rdfs:comment "Cambridge is a university city on the Cam in England."@en .
<http://dbpedia.org/resource/Cambridge,_Massachusetts> dbo:country dbr:United_States ;
    rdfs:comment "Cambridge is a city in Middlesex County, Massachusetts."@en .
dbr:Birmingham rdfs:comment "Birmingham is a city in the West Midlands of England."@en .
dbr:Francis_Bacon rdfs:label "Francis Bacon"@en ; dbo:birthYear "1561" .
<http://dbpedia.org/resource/Francis_Bacon_(artist)> rdfs:label "Francis Bacon (artist)"@en ; dbo:birthYear "1909" .
dbr:Jaguar rdfs:comment "The jaguar is a large cat of the Americas."@en .
dbr:Jaguar_Cars rdfs:comment "Jaguar Cars is a British car builder."@en .
ex:gift rdfs:label "Gift"@en . ex:berlin rdfs:label "Berlin"@en, "Berlin"@de .
"""
MASSACHUSETTS = "Cambridge, Massachusetts"
SAME = {
    "blood group O-": "blood group O-",
    "blood group O+": "blood group O+",
    "Church Square (Southam)": "Church Square (Southam)",
    "nM": "nanomolar",
    "nm": "nanometer",
    "Verrill, Alma": "Alma Verrill",
    "Godfather, The": "The Godfather",
    "acute myeloid leukemia with t(8;21)": "acute myeloid leukemia with t(8;21)",
    "acute myeloid leukemia with t(8;16)": "acute myeloid leukemia with t(8;16)",
    "AML t(8;21)": "acute myeloid leukemia with t(8;21)",
    "interferon-γ": "interferon gamma",
    "TNF-alpha": "TNF-α",
    "collagen type 2": "collagen type II",
    "Diabetes Mellitus, Type II": "diabetes mellitus type 2",
    "type 2 diabetes mellitus": "diabetes mellitus type 2",
    "factor VIII": "factor 8",
    "Resistor 1 MOhm": "Resistor 1 MOhm",
    "Resistor 1 mOhm": "Resistor 1 mOhm",
    "Fuse 1,5 A": "Fuse 1.5 A",
    "Sjogren syndrome": "Sjögren syndrome",
    "Jaguar (animal)": "Jaguar",
    "Jaguar (car)": "Jaguar Cars",
    "helmets": "helmet",
    "wireless set": "radio receiver",
    "icebox": "refrigerator",
    "Omnibus": "Bus",
    "Steam ferry": "Steam ferry",
    "wall clock": "Clock",
    "timepiece": "Clock",
    "Cambridge (Massachusetts)": MASSACHUSETTS,
    "Cambridge, England": "Cambridge",
    "http://dbpedia.org/resource/Clock": "Clock",
    "dbr:Timepiece": "Clock",
    "https://en.wikipedia.org/wiki/Nutrient": "Nutrient",
    "ex:radio": "radio receiver",
    "T:4": "hardness",
    "SA-12": "sound amplitude",
    "e43": "Battery AA",
}
WEAKER = {
    "anemia (excluding iron deficiency)": ("anemia", "broader"),
    "bar stool": ("seat", "broader"),
    "sound level": ("sound amplitude", "related"),
    "stiffness": ("hardness", "related"),
    "tremor": ("cerebellar tremor", "related"),
    "archaeologists": ("Archaeology", "related"),
    "analog clock": ("Clock", "broader"),
    "clock shop": ("Clock", "related"),
    "macronutrient": ("Nutrient", "broader"),
    "cellular process": ("Biological process", "related"),
    "Widget": ("Widget", "related"),
}
NEGATED = ["non-small cell lung carcinoma", "non-smoker", "nonsmoker", "no helmet", "without_helmet", "anemia (absent)"]
NEGATED += ["migraine without aura", "anemia; none", "helmet-free"]
OTHER_WORDS = ["दिल", "มา", "ぎん", "bơ"]
NOT_SAME = [
    *("HER2- breast cancer", "blood group A-", "(-)-limonene", "15 mm screw", "iron(2-)", "Mill Lane (Southam)"),
    *("Church Square (Eastham)", "Mg", "kb", "mS", "Owen Richard", "James Martin", "Martin, James", "Broom"),
    *("Fuse 15 A", "Fuse 1/5 A", "O-ring 2 x 10 mm", "O-ring 102 mm", "Adapter USB-C male to USB-A female"),
    *("Battery AAA", "Galaxy S21+", "Paint .5 L", "Paint 0.5 L", "Sensor +40 C", "milk chocolate", "milk", "carriage"),
    *(
        "Birmingham, Alabama",
        "Birmingham (Alabama)",
        "Jaguar (band)",
        "Hinge (right)",
        "anemia (hemolytic)",
        *NEGATED,
        *OTHER_WORDS,
    ),
]
DESCRIBED = {
    ("Cambridge", "a city in Massachusetts, USA"): MASSACHUSETTS,
    ("Cambridge", "United States"): MASSACHUSETTS,
    ("Cambridge", "an English university city"): "Cambridge",
    ("Francis Bacon", "1909"): "Francis Bacon (artist)",
    ("Jaguar", "British car maker"): "Jaguar Cars",
    ("Birmingham", "a city in Alabama, USA"): None,
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("identity")
    (folder / "catalogue.csv").write_text(CATALOGUE, encoding="utf-8")
    (folder / "graph.ttl").write_text(PREFIXES + GRAPH, encoding="utf-8")
    return KnowledgeBase.build(folder / "kb", folder / "catalogue.csv", folder / "graph.ttl", embed="lazy")


def claims(links):
    return {link.term: link.label for link in links if link.relation == "same"}


def test_a_list_gets_its_identities_and_no_others(world):
    links = {link.term: link for link in world.link([*SAME, *WEAKER, *NOT_SAME])}
    assert claims(links.values()) == SAME
    assert {term: (links[term].label, links[term].relation) for term in WEAKER} == WEAKER
    assert [term for term in NEGATED if links[term].relation == "broader"] == []
    assert [term for term in OTHER_WORDS if links[term].iri] == []
    assert "number" in links["15 mm screw"].evidence


def test_a_real_word_is_no_slip_for_another(starter):
    assert claims(starter.link(["cloak", "bead", "stable"])) == {}


@pytest.mark.parametrize("method", ["string", "redirect", "vcd", "lookup"])
def test_every_method_passes_through_the_rule(world, method):
    wrong = [term for term in WEAKER if method != "string" or term in ("bar stool", "stiffness", "Widget")]
    assert claims(world.link([*wrong, *NOT_SAME], method=method)) == {}
    right = ["nM", "Resistor 1 MOhm", "Omnibus", "dbr:Timepiece", "acute myeloid leukemia with t(8;21)"]
    assert claims(world.link(right, method=method)) == {term: SAME[term] for term in right}
    assert world.link(["widget"], method=method)[0].label == "Widget"


def test_forcing_a_link_does_not_force_an_identity(world):
    links = world.link(NOT_SAME[:10], total=True)
    assert all(link.iri for link in links)
    assert claims(links) == {}


def test_a_description_chooses_among_namesakes(world):
    for (name, description), label in DESCRIBED.items():
        assert claims(world.link([Term(name, description=description)])).get(name) == label, description
    assert claims(world.link([Term("Cambridge", description="a city in Massachusetts")], method="redirect")) == {}


def test_the_command_line_agrees(world, cli):
    outcome = cli("link", "--kb", world.folder, "--format", "jsonl", stdin="\n".join([*SAME, *WEAKER, *NOT_SAME]))
    rows = map(json.loads, outcome.out.splitlines())
    assert {row["term"]: row["label"] for row in rows if row["relation"] == "same"} == SAME


def test_reconciliation_matches_only_identities(world):
    queries = {term: {"query": term} for term in [*SAME, *WEAKER, *NOT_SAME]}
    queries |= {d: {"query": name, "properties": [{"pid": "description", "v": d}]} for name, d in DESCRIBED}
    with serving(world.folder) as server:
        answers = server.post("/reconcile", data={"queries": json.dumps(queries)}).json()
    matched = {key: found["name"] for key, answer in answers.items() for found in answer["result"] if found["match"]}
    assert matched == SAME | {description: label for (_, description), label in DESCRIBED.items() if label}


def test_the_sparql_functions_agree(world):
    query = """SELECT ?relation { VALUES ?term { "15 mm screw" "factor VIII" "Gift"@de "Gift"@en-GB "dbr:Clock" }
        BIND (dn:linkRelation(?term) AS ?relation) }"""
    assert [row["relation"] for row in world.query(query)] == [None, "same", "related", "same", "same"]


def test_a_word_of_another_language_is_not_the_same_for_being_spelt_alike(world, write, cli):
    concepts = {
        "c1001": '"Gift"@de',
        "Room": '"Room"@nl',
        "m16": '"Lampe"@de',
        "c7": '"Berlin"@de',
        "Helmet": '"Helm"@de',
    }
    turtle = "".join(f"ex:{name} a skos:Concept ; skos:prefLabel {label} ." for name, label in concepts.items())
    outcome = cli("link", write("thesaurus.ttl", PREFIXES + turtle), "--kb", world.folder, "--format", "jsonl")
    same = {row["term"]: row["relation"] == "same" for row in map(json.loads, outcome.out.splitlines())}
    assert same == {"Gift": False, "Room": False, "Lampe": False, "Berlin": True, "Helmet": True}
    assert "No label is in the knowledge base's language" in outcome.err


def test_a_name_from_an_iri_that_repeats_a_foreign_label_is_no_exact_name(from_turtle):
    kb = from_turtle(
        'ex:Gift a skos:Concept ; rdfs:label "Gift"@de . ex:Kettle a skos:Concept ; rdfs:label "Kessel"@de .'
    )
    assert claims(kb.link(["gift", "kettle"])) == {"kettle": "Kettle"}


def test_a_regional_language_takes_its_parent_and_every_language_takes_mul(from_turtle):
    turtle = 'ex:a rdfs:label "kettle"@en . ex:b rdfs:label "Oslo"@mul . ex:c rdfs:label "colour"@en-GB, "color"@en .'
    links = from_turtle(turtle, language="en-GB", embed="lazy").link(["kettle", "Oslo", "color"])
    assert claims(links) == {"kettle": "kettle", "Oslo": "Oslo", "color": "colour"}


def test_a_shared_name_is_the_same_only_by_context(from_turtle):
    turtle = """ex:planet rdfs:label "Mercury" ; rdfs:comment "The planet nearest to the Sun." ; a ex:Planet ;
        skos:altLabel "Hermes", "Sol I" . ex:metal rdfs:label "Mercury" ; rdfs:comment "A liquid metal." ."""
    kb = from_turtle(turtle + "".join(f"ex:p{n} skos:related ex:planet ." for n in range(50)), embed="lazy")
    for method in ("auto", "redirect", "lookup"):
        assert claims(kb.link(["Mercury"], method=method)) == {}
    assert claims(kb.link(["Mercury"], type="http://example.org/Planet"))
    (link,) = kb.link([Term("Mercury", description="a metal that is liquid")])
    assert (link.iri, link.relation) == ("http://example.org/metal", "same")


def test_five_thousand_namesakes_are_all_considered(from_turtle):
    turtle = "".join(f'ex:s{n:04} rdfs:label "Springfield (County {n})" ; a ex:Town .' for n in range(5000))
    kb = from_turtle(
        turtle + 'ex:z rdfs:label "Springfield" . ex:y rdfs:label "Springfield (rifle)" ; a ex:Gun .', embed="lazy"
    )
    assert kb.link(["Springfield"])[0].candidates[0].label == "Springfield"
    assert kb.link(["Springfield"], type="http://example.org/Gun")[0].label == "Springfield (rifle)"
    assert claims(kb.link(["Springfield (County 4321)"])) == {"Springfield (County 4321)": "Springfield (County 4321)"}


def test_an_identifier_keeps_to_the_constraints(world):
    assert world.link(["dbr:Clock"], where="?entity dbo:country []")[0].iri is None
    assert [link.label for link in world.link(["dbr:Clock", "clock"], injective=True)].count("Clock") == 1
