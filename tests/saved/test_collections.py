"""Lists and batches: whose they are, what they remember, and how they go."""

import io
import json

import pytest

from denota import InputError, KnowledgeBase, Review, TagInput

from .conftest import DBR, ENTITY, PLAIN, exported, photograph, shown


def test_two_files_of_one_name_are_two_lists(kb, write, cli):
    office, zoo = write("office/labels.txt", "mouse\nkeyboard\n"), write("zoo/labels.txt", "mouse\nhamster\n")
    kb.link_file(office, save=True)
    kb.review("labels.txt", {"mouse": Review(DBR + "Computer_mouse")})
    assert shown(kb.link_file(zoo))[0] == ("Mouse", False)
    assert "Computer_mouse" not in exported(kb, zoo)
    assert "zoo/labels.txt" in cli("link", zoo, "--kb", kb.folder, "--save").err
    assert [each["name"] for each in kb.saved()] == ["labels.txt", "zoo/labels.txt"]
    assert shown(kb.link_file(office))[0] == ("Computer mouse", True)


def test_a_file_that_has_moved_is_known_by_its_terms(kb, write):
    file = write("a/labels.txt", "mouse\nkeyboard\nchair\n")
    kb.link_file(file, save=True, **PLAIN)
    file.unlink()
    assert kb.link_file(write("b/labels.txt", "mouse\nkeyboard\nbed\n"), **PLAIN).name == "labels.txt"
    assert kb.link_file(write("c/labels.txt", "mouse\nlion\nzebra\n"), **PLAIN).name == "c/labels.txt"


def test_a_renamed_list_keeps_its_decisions_and_its_file(kb, write, cli):
    kb.link_file(file := write("a.txt", "sofa\nchair\n"), save=True, **PLAIN)
    kb.review("a.txt", {2: Review(DBR + "Bed")})
    kb.link(["cup"], name="taken", save=True, **PLAIN)
    assert "already called taken" in cli("rename", "a.txt", "taken", "--kb", kb.folder).err
    assert cli("rename", "a.txt", "furniture", "--kb", kb.folder).status == 0
    assert shown(kb.link_file(file, **PLAIN)) == shown(kb.links("furniture")) == [("Couch", False), ("Bed", True)]
    assert kb.query("SELECT * { ?term owl:sameAs dbr:Bed }") == [{"term": "urn:denota:term:furniture:chair"}]
    assert not kb.query("ASK { GRAPH <urn:denota:list:a.txt> { ?s ?p ?o } }")


def test_a_list_remembers_its_options(kb, write, cli):
    kb.link_file(write("a.txt", "crane\n"), type="dbr:Bird", context="at the lake", save=True)
    (listed,) = map(json.loads, cli("saved", "--kb", kb.folder, "--format", "jsonl").out.splitlines())
    assert (listed["options"], listed["rows"]) == ({"context": "at the lake", "type": "dbr:Bird"}, 1)
    assert listed["source"].endswith("a.txt")
    assert kb.relink("a.txt")[0].label == "Crane (bird)"
    assert kb.saved()[0]["options"] == listed["options"]


def test_an_alignment_is_relinked_and_reviewed_against_its_target(tools, starter):
    first = tools.align(starter, name="to-starter", **PLAIN)
    tools.review("to-starter", {2: Review("dbr:Couch", "related")})
    again = tools.relink("to-starter")
    assert [link.iri for link in again] == [first[0].iri, DBR + "Couch", first[2].iri]
    assert not tools.query("ASK { ?thing owl:sameAs ?thing }")
    with pytest.raises(InputError, match="not an entity"):
        tools.review("to-starter", {2: Review(ENTITY + "1")})


def test_deleting_a_batch_takes_its_pictures_and_nothing_else(tiles, cli):
    statements, shared = set(tiles.snapshot().store), TagInput(image=photograph("blue"))
    tiles.tag_many([TagInput(image=photograph()), shared], name="first", save=True)
    tiles.tag_many([shared], name="second", save=True)
    tiles.review_tags("first", {1: Review(unlinkable=True)})
    assert "denota delete" in cli("remove", tiles.folder, "--entity", "urn:denota:batch:first").err
    assert "--force" in cli("delete", "first", "--kb", tiles.folder).err
    assert cli("delete", "first", "--kb", tiles.folder, "--force").status == 0
    assert list(tiles.folder.glob("tagged/*/*")) == [tiles.folder / tiles.tags("second")[0].picture]
    tiles.tag_many(["a red disc"], name="second", save=True)
    assert not list(tiles.folder.glob("tagged/*/*"))
    tiles.delete("second")
    assert (tiles.saved(), set(tiles.snapshot(whole=True).store)) == ([], statements)


def test_a_list_and_a_batch_of_one_name_are_told_apart(tiles):
    tiles.link(["tile 1"], name="both", save=True, **PLAIN)
    tiles.tag_many(["a red disc"], name="both", save=True)
    with pytest.raises(InputError, match="which kind"):
        tiles.delete("both")
    tiles.delete("both", kind="list")
    assert [each["kind"] for each in tiles.saved()] == ["batch"]


def test_each_unreadable_picture_has_its_own_decision(tiles):
    broken = [TagInput(image=b"no picture"), TagInput(image=b"nor this"), TagInput(image=b"x", name="a.jpg")]
    tiles.tag_many(broken, name="broken", save=True)
    tiles.review_tags("broken", {2: Review("red-disc")})
    assert [tag.iri for tag in tiles.tags("broken")] == [None, ENTITY + "red-disc", None]
    assert exported(tiles, None, name="broken").count("red-disc") == 1


def test_cells_of_any_type_are_saved(kb):
    pandas = pytest.importorskip("pandas")
    kb.link(pandas.DataFrame({"term": ["sofa"], "bought": [pandas.Timestamp("2020-02-03")]}), name="frame", save=True)
    KnowledgeBase(kb.folder).export(None, stream := io.BytesIO(), name="frame", format="csv")
    assert b"2020-02-03" in stream.getvalue()
