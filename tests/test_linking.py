import random

import pytest

from denota import InputError, Term
from denota.kg.saved.reviews import Review
from denota.linking.terms import assignment, auto

DBR = "http://dbpedia.org/resource/"

PAGES = """
dbr:Settees dbo:wikiPageRedirects dbr:Settee . dbr:Settee dbo:wikiPageRedirects dbr:Couch .
dbr:Ping dbo:wikiPageRedirects dbr:Pong . dbr:Pong dbo:wikiPageRedirects dbr:Ping .
dbr:Echo dbo:wikiPageRedirects dbr:Echo .
dbr:Pitcher dbo:wikiPageDisambiguates dbr:Jug, dbr:Thrower . dbr:Thrower dbo:wikiPageRedirects dbr:Hurler .
dbr:Pitchers dbo:wikiPageRedirects dbr:Pitcher .
dbr:Jug rdfs:label "Jug"@en ; rdfs:comment "A jug is a vessel for pouring water."@en .
dbr:Couch rdfs:label "Couch"@en ; rdfs:comment "A couch is a long soft seat."@en .
dbr:Wood rdfs:label "Wood"@en ; rdfs:comment "Wood is the fibrous tissue of trees."@en .
dbr:Chair rdfs:label "Chair"@en ; rdfs:comment "A chair is a seat for one person."@en .
<http://dbpedia.org/resource/AC/DC> rdfs:label "AC/DC"@en . dbr:IPhone rdfs:label "iPhone"@en .
dbr:Coca-Cola rdfs:label "Coca-Cola"@en . <http://dbpedia.org/resource/Bat_(animal)> rdfs:label "Bat (animal)"@en .
"""


@pytest.fixture
def pages(from_turtle):
    return from_turtle(PAGES)


def labels(links):
    return [link.label for link in links]


@pytest.mark.parametrize("method", ["redirect", "vcd", "auto"])
def test_chains_are_followed_and_circles_and_disambiguation_pages_are_no_answer(pages, method):
    chain, *others = pages.link(["settees", "ping", "echo", "pitcher", "pitchers"], method=method)
    assert chain.label == "Couch"
    assert chain.evidence.index("Settees") < chain.evidence.rindex("Settee") < chain.evidence.index("Couch")
    assert labels(others[:2]) == [None, None]
    assert all(link.evidence for link in others)
    assert not {"Pitcher", "Pitchers", "Thrower"} & {c.label for link in others for c in link.candidates}


def test_every_sense_behind_a_disambiguation_page_is_a_candidate(pages):
    assert {"Jug", "Hurler"} <= {candidate.label for candidate in pages.link(["pitchers"])[0].candidates}


def test_string_gives_the_page_itself(pages):
    terms = ["settee", "pitcher", "ac/dc", "iPhone", "Coca-Cola", "bat_(animal)", "couches"]
    expected = ["Settee", "Pitcher", "AC/DC", "iPhone", "Coca-Cola", "Bat (animal)", None]
    assert labels(pages.link(terms, method="string")) == expected


@pytest.mark.parametrize("aggregate", ["average", "maximum"])
def test_vcd_takes_the_word_nearest_the_list_if_above_the_threshold(pages, aggregate):
    guess = pages.link(["couch", "wood_chair"], method="vcd", aggregate=aggregate)[1]
    assert (guess.label, guess.relation) == ("Chair", "broader")
    assert pages.link(["couch", "wood_chair"], method="vcd", aggregate=aggregate, threshold=0.9)[1].iri is None


@pytest.mark.parametrize("method", ["string", "redirect", "vcd", "auto"])
def test_every_row_is_accounted_for_in_order(starter, method):
    terms = ["chair", "zzqx", "", "chair", '"} DROP ALL #', "  ", "100%", "😀"]
    links = starter.link(terms, method=method)
    assert [link.term for link in links] == terms
    assert labels(links) == ["Chair", None, None, "Chair", None, None, None, None]
    assert starter.link([], method=method) == []


@pytest.mark.parametrize(
    ("term", "label"),
    [
        ("Chairs", "Chair"),
        ("toothbrsh", "Toothbrush"),
        ("tooth_brush", "Toothbrush"),
        ("coffeetable", "Coffee table"),
        ("machine, washing", "Washing machine"),
        ("VacuumCleaner", "Vacuum cleaner"),
        ("Chair-PieceOfFurniture", "Chair"),
        ("Fork-SilverwarePiece", "Fork"),
        ("b/bakery/shop", "Bakery"),
        ("/b/bakery/shop 31", "Bakery"),
        ("crane_(bird)", "Crane (bird)"),
        ("bat_(animal)", "Bat"),
        ("davenport;sofa", "Couch"),
    ],
)
def test_auto_reads_terms_as_people_write_them(starter, term, label):
    assert starter.link([term])[0].label == label


@pytest.mark.parametrize(
    ("terms", "label"),
    [
        ("mouse keyboard monitor", "Computer mouse"),
        ("mouse hamster cage", "Mouse"),
        ("pitcher plate kettle fork mug", "Pitcher (container)"),
        ("crane heron swan", "Crane (bird)"),
        ("crane truck tractor drill", "Crane (machine)"),
    ],
)
def test_the_list_is_the_context(starter, terms, label):
    assert starter.link(terms.split())[0].label == label


def test_hints_choose_the_sense_of_a_lone_term(starter):
    assert starter.link(["crane"], context="birds of the marsh")[0].label == "Crane (bird)"
    assert starter.link(["crane"], context="machines on a building site")[0].label == "Crane (machine)"
    assert starter.link([Term("mouse", description="it moves the pointer on my screen")])[0].label == "Computer mouse"
    assert starter.link([Term("nail", neighbours=("screw", "hammer", "fastener"))])[0].label == "Nail (fastener)"


def test_order_and_repeats_do_not_matter(starter):
    terms = ["mouse", "keyboard", "bat", "crane", "desk lamp", "spring", "mugs", "organ"]
    shuffled = random.Random(0).sample(terms * 2, len(terms) * 2)
    first = {link.term: link for link in starter.link(terms)}
    assert starter.link(shuffled) == [first[term] for term in shuffled]


def test_a_guess_is_not_an_identity(starter):
    links = starter.link(["sofa", "table", "bed", "wood_chair", "basket_of_fruit"])
    assert [(link.label, link.relation) for link in (links[0], *links[3:])] == [
        ("Couch", "same"),
        ("Chair", "broader"),
        ("Basket", "broader"),
    ]


def test_twins_come_in_a_stable_order_and_neither_is_claimed(from_turtle):
    (link,) = from_turtle('ex:b rdfs:label "Bat" . ex:a rdfs:label "Bat" .').link(["bat"])
    assert [candidate.iri[-1] for candidate in link.candidates] == ["a", "b"]
    assert link.relation != "same"


def test_popularity_does_not_bury_the_exact_name(from_turtle):
    inlinks = "".join(f"ex:p{n} dbo:wikiPageWikiLink dbr:Kettle_River ." for n in range(9000))
    kb = from_turtle('dbr:Kettle rdfs:label "Kettle" . dbr:Kettle_River rdfs:label "Kettle River" .' + inlinks)
    assert kb.link(["kettle"])[0].label == "Kettle"


def test_the_graph_decides_where_the_words_cannot(from_turtle):
    members = {"one": "vek lumo tarn", "two": "sibel orra quon"}
    turtle = "".join(
        f'ex:{group}_{name} rdfs:label "{name}" ; skos:broader ex:{group} ; skos:related ex:{group}_page .'
        for group, names in members.items()
        for name in [*names.split(), "dax"]
    )
    kb = from_turtle(turtle)
    for group, names in members.items():
        assert kb.link(["dax", *names.split()])[0].iri == f"http://example.org/{group}_dax"


def test_total_links_everything_and_injective_shares_nothing(starter):
    assert all(link.iri for link in starter.link(["zzqx", "chair"], total=True))
    terms = ["wooden chair", "chair", "sofa", "settee"]
    links = starter.link(terms, injective=True)
    assert links[1].label == "Chair"
    assert [link.label for link in links].count("Couch") == 1
    assert len({link.iri for link in starter.link(terms, injective=True, total=True)} - {None}) == 4


def test_candidates_can_be_limited(starter, from_turtle):
    assert starter.link(["crane"], type="dbr:Animal")[0].label == "Crane (bird)"
    assert starter.link(["crane"], where="?entity skos:broader dbr:Tool")[0].label == "Crane (machine)"
    assert starter.link(["zzqx"], type="dbr:Animal")[0].iri is None
    kb = from_turtle(
        """ex:class a owl:Class ; rdfs:label "author" . ex:property a owl:ObjectProperty ; rdfs:label "author" .
        ex:instance a ex:Film ; rdfs:label "author" ."""
    )
    for kind in ("class", "instance", "property"):
        assert kb.link(["author"], kind=kind)[0].iri == f"http://example.org/{kind}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "dbr:Nothing"}, "nothing in the knowledge base"),
        ({"where": "?entity a"}, "not a valid SPARQL pattern"),
        ({"where": "?x a ?y"}, r"\?entity"),
        ({"method": "redirect", "context": "kitchen"}, "needs the method auto"),
        ({"method": "magic"}, "method must be"),
    ],
)
def test_bad_options_are_named(starter, options, message):
    with pytest.raises(InputError, match=message):
        starter.link(["chair"], **options)


def test_explain_credits_the_list_where_the_list_decides(starter):
    first, second, *_ = starter.link(["crane", "heron", "swan", "owl"], explain=True)[0].candidates
    assert first.scores["list"] + first.scores["graph"] > second.scores["list"] + second.scores["graph"]


def test_saving_a_list_again_replaces_its_links_and_no_others(kb):
    kb.link(["sofa", "bed", "wood_chair"], name="a", save=True)
    kb.link(["sofa"], name="b", method="redirect", save=True)
    assert kb.query("ASK { ?term skos:broadMatch dbr:Chair . [] dn:term ?term ; dn:confidence [] ; dn:evidence [] }")
    saved = kb.link(["mug"], name="a", method="redirect", save=True)
    assert sorted(row["e"] for row in kb.query("SELECT ?e { ?t owl:sameAs ?e }")) == [DBR + "Couch", DBR + "Mug"]
    assert kb.query("SELECT ?e FROM <urn:denota:list:b> { ?t owl:sameAs ?e }") == [{"e": DBR + "Couch"}]
    assert kb.links("a") == saved


def test_saved_terms_do_not_become_entities(kb, write):
    kb.link(["zzqx"], save=True)
    kb.add(write("more.csv", "name\ntheremin\n"))
    assert kb.link(["zzqx"], method="string")[0].iri is None


def test_a_review_overrides_the_linker_and_informs_the_rest(kb):
    def chance_of_bird():
        return {c.label: c.score for c in kb.link(["crane", "thing1"], name="mine")[0].candidates}["Crane (bird)"]

    before = chance_of_bird()
    kb.review("mine", {Term("thing1"): Review(accepted=DBR + "Heron")})
    assert kb.link(["crane", "thing1"], name="mine")[1].label == "Heron"
    assert chance_of_bird() > before


def test_a_german_knowledge_base(from_turtle):
    things = {
        "nager": ("Maus", "Die Maus ist ein kleines Nagetier mit langem Schwanz."),
        "geraet": ("Maus", "Die Maus ist ein Eingabegerät für den Computer."),
        "hamster": ("Hamster", "Der Hamster ist ein Nagetier, das als Haustier gehalten wird."),
        "katze": ("Katze", "Die Katze ist ein Haustier und jagt kleine Tiere."),
        "tastatur": ("Tastatur", "Die Tastatur ist ein Eingabegerät mit Tasten."),
        "drucker": ("Drucker", "Der Drucker ist ein Gerät, das Dateien vom Computer ausgibt."),
        "stuhl": ("Stuhl", "Der Stuhl ist ein Sitzmöbel."),
    }
    turtle = "".join(f'ex:{i} rdfs:label "{n}"@de, "x"@en ; rdfs:comment "{g}"@de .' for i, (n, g) in things.items())
    kb = from_turtle(turtle, language="de")
    assert "multilingual" in kb.info()["text_model"]
    assert kb.link(["Maus", "Hamster", "Katzen"])[0].iri.endswith("nager")
    assert kb.link(["Maus", "Tastatur", "Drucker"])[0].iri.endswith("geraet")
    assert kb.link(["Stühle"])[0].iri.endswith("stuhl")


def test_a_list_too_long_for_memory_streams_the_same_links(kb, write, monkeypatch):
    monkeypatch.setattr(auto, "TERMS_TOGETHER", 3)
    file = write("long.txt", "chair\nsofa\n\nmouse\nzzqx\nchair\nkeyboard\nbed\ncafé\n")
    kb.review("long.txt", {Term("sofa"): Review(unlinkable=True)})
    whole = kb.link_file(file, explain=True)
    monkeypatch.setattr(assignment, "_IN_MEMORY", 100)
    assert list(kb.stream_links(file, explain=True)) == whole
    assert [link.label for link in whole[:3]] == ["Chair", None, None]
