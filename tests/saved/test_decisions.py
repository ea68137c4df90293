"""A decision is checked, has a history, follows its row, and lapses when its term or entity changes."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from denota import InputError, KnowledgeBase, Review, StaleWrite, TagInput, Term
from denota.kg.saved.items import follow, term_items

from .conftest import CATALOGUE, CLASSES, DBR, ENTITY, PLAIN, exported, photograph, shown

TABLE = "term,description,room\nmouse,it sits on a desk and clicks,office\nchair,,hall\n"


@pytest.mark.parametrize(
    "edit", [("mouse", "Mouse"), ("mouse,", "mouse ,"), ("clicks", "clicsk"), ("office", "Office"), ("office", "ofice")]
)
def test_a_decision_follows_a_small_edit_and_a_new_order(kb, write, edit):
    kb.link_file(write("a.csv", TABLE), save=True, **PLAIN)
    kb.review("a.csv", {1: Review(DBR + "Kettle")})
    header, *rows = TABLE.replace(*edit).splitlines()
    file = write("a.csv", "\n".join([header, *reversed(rows)]))
    assert "Kettle" in exported(kb, file)
    for save in (False, True):
        assert shown(kb.link_file(file, save=save, **PLAIN))[1] == ("Kettle", True)
    assert [(entry["row"], entry["state"]) for entry in kb.history("a.csv")] == [(2, "stands")]


@pytest.mark.parametrize("edit", [("it sits on a desk and clicks", "a small rodent"), ("office", "laboratory")])
def test_a_decision_that_cannot_follow_is_listed_and_waits(kb, write, cli, edit):
    kb.link_file(write("a.csv", TABLE), save=True, **PLAIN)
    kb.review("a.csv", {1: Review(DBR + "Kettle")})
    outcome = cli("link", write("a.csv", TABLE.replace(*edit)), "--kb", kb.folder, "--save")
    assert "no longer applies" in outcome.err and "mouse" in outcome.err and "Kettle" not in outcome.out
    assert "lapsed" in cli("history", "a.csv", "--kb", kb.folder).out
    assert shown(kb.link_file(write("a.csv", TABLE), save=True))[0] == ("Kettle", True)


def test_each_row_has_its_own_answer_however_the_rows_are_numbered(kb, write):
    links = kb.link_file(write("a.csv", "id,term,room\n1,mouse,office\n2,mouse,lab\n"), save=True)
    kb.review("a.csv", {links[0].input: Review(DBR + "Computer_mouse")})
    assert [link.reviewed for link in kb.links("a.csv")] == [True, False]
    kb.review("a.csv", {2: Review(DBR + "Mouse")})
    assert not kb.query("ASK { ?term owl:sameAs ?a, ?b FILTER (?a != ?b) }")
    again = kb.link_file(write("a.csv", "id,term,room\n1,mouse,lab\n2,mouse,attic\n3,mouse,office\n"), save=True)
    assert [link.reviewed and link.label for link in again] == ["Mouse", False, "Computer mouse"]


def test_a_row_does_not_inherit_the_decision_of_its_deleted_twin(kb, write):
    kb.link_file(write("a.csv", "id,term\n1,mouse\n2,mouse\n"), save=True, **PLAIN)
    kb.review("a.csv", {1: Review(DBR + "Kettle")})
    assert not kb.link_file(write("a.csv", "id,term\n2,mouse\n"), save=True, **PLAIN)[0].reviewed


def test_terms_with_different_hints_are_different_terms(kb):
    cranes = [Term("crane", neighbours=("heron", "stork")), Term("crane", neighbours=("bulldozer", "excavator"))]
    kb.link(cranes, name="cranes", save=True)
    kb.review("cranes", {cranes[0]: Review(DBR + "Crane_(bird)"), cranes[1]: Review(DBR + "Crane_(machine)")})
    assert len({row["term"] for row in kb.query("SELECT * { ?term owl:sameAs ?entity }")}) == 2


@given(st.lists(st.sampled_from(["office", "lab", "garden shed", "attic", "kitchen"]), unique=True), st.randoms())
def test_twins_are_followed_through_any_renumbering(rooms, chance):
    def items(order):
        return term_items("a", [Term("mouse", columns={"id": at, "room": room}) for at, room in order])

    before, after = items(enumerate(rooms)), items(enumerate(chance.sample(rooms, len(rooms)), 100))
    moves = follow(before, after)
    assert [set(rooms) & set(moves[item.address].cells) for item in before] == [{room} for room in rooms]


def test_a_relabelled_class_is_linked_afresh_and_its_decision_flagged(kb, write, caplog):
    kb.link_file(write("o.ttl", CLASSES), save=True, **PLAIN)
    kb.review("o.ttl", {Term("", "http://example.org/B"): Review(DBR + "Chair")})
    edited = write("o.ttl", CLASSES.replace("kettle", "zebra").replace("chair", "lion"))
    text = exported(kb, edited, "sssom")
    assert "Zebra" in text and "Lion" in text and "Kettle" not in text and "Chair" not in text
    assert "the term was 'chair'" in caplog.text


def test_links_to_an_entity_that_goes_or_changes_return_to_the_queue(tools, write, cli):
    tools.link(["hammer", "saw", "drill", "mallet"], name="mine", save=True, **PLAIN)
    tools.review("mine", {"saw": Review("2"), "mallet": Review("3", "related")})
    edited = CATALOGUE.replace("1,hammer", "9,hammer").replace("2,saw", "2,zebra")
    notes = cli("build", tools.folder, write("catalogue.csv", edited)).err
    assert "2 saved rows" in notes and "row 1 (hammer)" in notes and "was saw is now zebra" in notes
    assert shown(tools.links("mine")) == [(None, False), (None, False), ("drill", False), ("drill", True)]
    assert tools.query("SELECT DISTINCT ?e { ?s owl:sameAs|dn:entity|dn:accepted ?e }") == [{"e": ENTITY + "3"}]
    assert "entity:1" not in exported(tools, None, name="mine") and "entity:2" not in exported(tools, None, name="mine")
    assert len(tools.add(write("catalogue.csv", CATALOGUE)).touched) == 2
    assert shown(tools.links("mine"))[:2] == [("hammer", False), ("saw", True)]


def test_nothing_fits_lapses_once_something_might(tools, write):
    tools.link(["chisel", "saw"], name="mine", save=True, **PLAIN)
    tools.review("mine", {"chisel": Review(unlinkable=True), "saw": Review(unlinkable=True)})
    (effect,) = tools.add(write("more.csv", "name\nchisel\n")).touched
    assert (effect.row, "now has chisel" in effect.change) == (1, True)
    assert shown(tools.relink("mine")) == [("chisel", False), (None, True)]


def test_a_decision_follows_an_entity_that_becomes_a_redirect(from_turtle, write):
    kb = from_turtle('ex:a rdfs:label "sofa" . ex:b rdfs:label "couch" .', embed="lazy")
    kb.link(["seat"], name="mine", save=True, **PLAIN)
    kb.review("mine", {1: Review("http://example.org/a")})
    kb.add(
        write(
            "moved.nt",
            "<http://example.org/a> <http://dbpedia.org/ontology/wikiPageRedirects> <http://example.org/b> .",
        )
    )
    assert kb.query("SELECT ?e { ?s owl:sameAs ?e }") == [{"e": "http://example.org/b"}]


def test_every_decision_is_checked(kb):
    kb.link(["sofa", "chair"], name="mine", save=True, **PLAIN)
    for bad in (
        {1: Review("dbr:Cuoch")},
        {1: Review("dbr:Couch", "narrower")},
        {1: Review(rejected=frozenset(["not an IRI"]))},
        {1: "dbr:Couch"},
        {"no such term": Review("dbr:Couch")},
        {3: Review("dbr:Couch")},
        {1.5: Review("dbr:Couch")},
    ):
        with pytest.raises(InputError):
            kb.review("mine", {2: Review(unlinkable=True)} | bad)
    assert kb.history("mine") == []
    kb.review("mine", {"chair": Review("dbr:Sofa")})
    assert kb.links("mine")[1].iri == DBR + "Couch"


def test_history_says_who_and_when_and_undo_restores_each_step(kb, cli, monkeypatch):
    kb.link(["sofa", "chair"], name="mine", save=True, **PLAIN)
    states = [kb.links("mine")]
    monkeypatch.setenv("DENOTA_AUTHOR", "first")
    kb.review("mine", {1: Review(DBR + "Bed", "related"), 2: Review(unlinkable=True)})
    states.append(kb.links("mine"))
    kb.review("mine", {1: Review(rejected=frozenset([DBR + "Couch"]))}, author="second")
    assert [(e["author"], e["state"]) for e in kb.history("mine") if e["row"] == 1] == [
        ("first", "replaced"),
        ("second", "stands"),
    ]
    assert {row["who"] for row in kb.query("SELECT * { ?review dn:author ?who ; dn:time ?when }")} == {
        "first",
        "second",
    }
    assert cli("undo", "mine", "--row", "1", "--kb", kb.folder).status == 0
    assert kb.links("mine") == states[1]
    assert (kb.undo("mine"), kb.links("mine")) == (2, states[0])
    assert "no dated decision" in cli("undo", "mine", "--kb", kb.folder).err


def test_a_write_based_on_an_older_state_is_refused(kb):
    seen = kb.link(["sofa", "chair"], name="mine", save=True, **PLAIN)
    KnowledgeBase(kb.folder).review("mine", {1: Review(DBR + "Bed")}, author="a colleague")
    with pytest.raises(StaleWrite, match="row 1 was changed by a colleague"):
        kb.review("mine", {2: Review(unlinkable=True), 1: Review(DBR + "Couch")}, based_on=seen.version)
    assert shown(kb.links("mine")) == [("Bed", True), ("Chair", False)]
    kb.review("mine", {2: Review(unlinkable=True)}, based_on=seen.version)
    kb.review("mine", {1: Review(DBR + "Couch")}, based_on=kb.links("mine").version)
    seen = kb.links("mine")
    kb.link(["chair", "sofa"], name="mine", save=True, **PLAIN)
    with pytest.raises(StaleWrite, match="saved again"):
        kb.review("mine", {1: Review(unlinkable=True)}, based_on=seen.version)


def projected_afresh(kb):
    assert KnowledgeBase.check(kb.folder) == []
    return set(kb.snapshot(whole=True).store)


def test_decisions_leave_the_statements_that_projecting_afresh_would(tools):
    classes = [Term(text, f"http://example.org/{at}") for at, text in enumerate(["saw", "saw", "drill", "zzqx"])]
    twins = [Term("saw", columns={"room": room}) for room in ("shed", "attic", "shed")]
    tools.link([*classes, *twins, Term("drill")], name="mine", save=True, **PLAIN)
    choices = [Review(), Review(unlinkable=True), Review("2"), Review("3", "broader"), Review(rejected=frozenset("2"))]
    chance = random.Random(0)
    for step in range(14):
        tools.review("mine", {row: chance.choice(choices) for row in chance.sample([*range(1, 9), "saw"], 3)})
        if step % 4 == 3:
            tools.undo("mine")
        assert set(tools.snapshot(whole=True).store) == projected_afresh(tools)


def test_so_do_decisions_on_tags_that_share_a_text_or_picture(tiles):
    inputs = [TagInput(text, photograph(colour)) for text in ("a disc", "a square") for colour in ("red", "blue")]
    tiles.tag_many(inputs, name="mine", save=True)
    choices, chance = [Review(), Review(unlinkable=True), Review("red-disc"), Review("blue-square")], random.Random(0)
    for _ in range(5):
        tiles.review_tags("mine", {row: chance.choice(choices) for row in chance.sample(range(1, 5), 2)})
        assert set(tiles.snapshot(whole=True).store) == projected_afresh(tiles)


def test_a_decision_reads_as_little_of_a_long_list_as_of_a_short_one(tools, monkeypatch):
    from denota.kg.saved import collections

    tools.link([f"thing {number}" for number in range(2000)], name="long", save=True, **PLAIN)
    decoded, calls = collections.decoded, []
    monkeypatch.setattr(collections, "decoded", lambda row: calls.append(row) or decoded(row))
    tools.review("long", {1000: Review("2")})
    assert tools.query("SELECT ?term { ?t owl:sameAs ?e ; rdfs:label ?term }") == [{"term": "thing 999"}]
    assert 0 < len(calls) < 5
