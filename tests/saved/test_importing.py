"""Mappings keep their standing, and merged dumps keep everyone's decisions."""

import os
import time

import pytest

from denota import KnowledgeBase, Review

from .conftest import CLASSES, DBR, PLAIN, dumped, exported, shown

TERMS = "sofa\nchair\nzzqx\nkettle\n"
HEADER = "#curie_map: {my: 'http://example.org/'}\nsubject_id\tpredicate_id\tpredicate_modifier\tobject_id\tmapping_justification\tconfidence\n"


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("dbr:Chair\tChair", "dbr:Bed\tChair"), "Bed"),
        (("dbr:Chair\tChair", "dbr:Bed\tBed"), "Bed"),
        (("dbr:Chair\tChair", "sssom:NoTermFound\tChair"), None),
        (("Chair\tsemapv:CompositeMatching", "Chair\tsemapv:ManualMappingCuration"), "Chair"),
    ],
)
def test_an_export_with_one_edit_is_one_decision(kb, write, edit, expected):
    kb.link_file(file := write("a.txt", TERMS), save=True)
    text = exported(kb, file, "sssom")
    kb.review("a.txt", {"sofa": Review(DBR + "Bed")})
    assert edit[0] in text
    assert len(kb.load_reviews("a.txt", write("a.sssom.tsv", text.replace(*edit)))) == 1
    assert shown(kb.links("a.txt")) == [("Bed", True), (expected, True), (None, False), ("Kettle", False)]


@pytest.mark.parametrize("format", ["sssom", "csv"])
def test_a_file_from_before_a_decision_does_not_replace_it(kb, write, cli, format):
    kb.link_file(file := write("a.txt", TERMS), save=True)
    kb.review("a.txt", {"kettle": Review(DBR + "Cup")})
    text = exported(kb, file, format)
    kb.review(
        "a.txt", {"chair": Review(DBR + "Couch"), "kettle": Review(DBR + "Kettle", "broader")}, author="a colleague"
    )
    arguments = [
        "review",
        write(f"edited.{format}", text.replace("Chair", "Bed")),
        "--name",
        "a.txt",
        "--kb",
        kb.folder,
    ]
    assert "2 decisions that are newer" in (notes := cli(*arguments).err) and "a colleague" in notes
    assert [link.label for link in kb.links("a.txt")] == ["Couch", "Couch", None, "Kettle"]
    assert "Replaced 2" in cli(*arguments, "--force").err
    assert [link.label for link in kb.links("a.txt")] == ["Couch", "Bed", None, "Cup"]


def test_an_old_export_does_not_bring_back_what_was_undone(kb, write):
    kb.link_file(file := write("a.txt", TERMS), save=True, **PLAIN)
    kb.review("a.txt", {"sofa": Review(DBR + "Bed")})
    old = write("a.sssom.tsv", exported(kb, file, "sssom"))
    kb.undo("a.txt")
    assert kb.load_reviews("a.txt", old) == {}


def test_a_table_of_answers_replaces_only_what_is_older_and_says_so(kb, write, caplog):
    kb.link(["sofa"], name="mine", save=True, **PLAIN)
    kb.review("mine", {1: Review(DBR + "Bed")})
    table = write("answers.csv", "term,entity\nsofa,Chair\n")
    os.utime(table, (0, time.time() - 60))
    assert kb.load_reviews("mine", table) == {}
    table.touch()
    assert len(kb.load_reviews("mine", table)) == 1 and "Replaced 1 earlier decision" in caplog.text


def test_every_kind_of_decision_comes_back_from_sssom_as_it_was(kb, write):
    kb.link_file(file := write("a.txt", TERMS), save=True)
    not_couch = frozenset([DBR + "Couch"])
    kb.review(
        "a.txt",
        {1: Review(rejected=not_couch), 2: Review(DBR + "Bed", "broader", not_couch), 3: Review(unlinkable=True)},
    )

    def said():
        return sorted(
            repr([e[key] for key in ("row", "accepted", "relation", "rejected", "unlinkable")])
            for e in kb.history("a.txt")
        )

    before, mappings = said(), write("a.sssom.tsv", exported(kb, file, "sssom"))
    assert kb.load_reviews("a.txt", mappings) == {}
    kb.delete("a.txt")
    kb.link_file(file, save=True)
    kb.load_reviews("a.txt", mappings)
    assert said() == before


def test_not_wins_and_a_guess_stays_a_guess(kb, write, cli):
    kb.link_file(write("o.ttl", CLASSES), save=True, **PLAIN)
    rows = """my:A skos:exactMatch  dbr:Bed semapv:LexicalMatching 0.2
my:A skos:exactMatch Not dbr:Bed semapv:ManualMappingCuration 1.0
my:D skos:exactMatch  dbr:Kettle semapv:LexicalMatching 0.0
my:C skos:exactMatch  dbr:Cup semapv:ManualMappingCuration 0.0
my:B owl:differentFrom  dbr:Chair semapv:ManualMappingCuration 1.0
"""
    file = write("m.sssom.tsv", HEADER + rows.replace(" ", "\t"))
    assert "--trust" in cli("review", file, "--name", "o.ttl", "--kb", kb.folder).err
    a, b, c, d = sorted(kb.links("o.ttl"), key=lambda link: link.source)
    assert shown([a, b]) == [("Kettle", False), (None, True)] and not (c.reviewed or d.reviewed)
    kb.load_reviews("o.ttl", file, trust=True)
    a, _, _, d = sorted(kb.links("o.ttl"), key=lambda link: link.source)
    assert shown([a, d]) == [("Kettle", False), ("Kettle", True)]


def test_ruling_out_one_entity_leaves_the_acceptance_of_another(kb, write):
    kb.link_file(write("o.ttl", CLASSES), save=True, **PLAIN)
    kb.review("o.ttl", {1: Review(DBR + "Cup")})
    kb.load_reviews("o.ttl", write("m.sssom.tsv", HEADER + "my:A\tskos:exactMatch\tNot\tdbr:Bed\t\t\n"))
    assert (kb.links("o.ttl")[0].label, kb.links("o.ttl")[0].rejected) == ("Cup", {DBR + "Bed"})


@pytest.mark.parametrize("order", [1, -1])
def test_dumps_merge_in_either_order_and_conflicts_are_reported(tools, write, tmp_path, cli, order):
    tools.link(["hammer", "saw", "drill", "awl"], name="mine", save=True, **PLAIN)
    tools.review("mine", {4: Review("1")})
    older = write("older.nq", dumped(tools))
    other = KnowledgeBase.build(tmp_path / "other", older)
    tools.review("mine", {1: Review("2"), 3: Review("1"), 4: Review("2")}, author="first")
    other.review("mine", {2: Review("3"), 3: Review(unlinkable=True)}, author="second")
    other.link(["nail", "screw"], name="theirs", save=True, **PLAIN)
    tools.link(["glue", "tape"], name="theirs", save=True, **PLAIN)
    dumps = [older, write("first.nq", dumped(tools)), write("second.nq", dumped(other))][::order]
    notes = cli("build", tmp_path / "merged", *dumps).err
    assert "2 conflicts" in notes and "drill: nothing fits (second" in notes and "theirs (2)" in notes
    merged = KnowledgeBase(tmp_path / "merged")
    assert shown(merged.links("mine")) == [("saw", True), ("drill", True), (None, True), ("saw", True)]
    stated = merged.query("SELECT ?term ?label { ?t rdfs:label ?term ; owl:sameAs/skos:prefLabel ?label }")
    assert {row["term"]: row["label"] for row in stated} == {"hammer": "saw", "saw": "drill", "awl": "saw"}
    history = merged.history("mine")
    merged.add(*dumps)
    assert (merged.history("mine"), len(merged.saved())) == (history, 3)
