"""What each format's first release wrote, by the scripts beside this, opens whole and can be changed."""

import io
import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from denota import InputError, KnowledgeBase, Term
from denota.kg.saved.reviews import Review

ENTITY, DBR = "urn:denota:entity:", "http://dbpedia.org/resource/"


def unpacked(name, folder):
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "kb"


@pytest.fixture(params=["with its indexes", "without", "a dump"])
def old(request, tmp_path):
    if request.param == "a dump":
        KnowledgeBase.build(tmp_path / "kb", Path(__file__).with_name("format-1.nq.xz"), embed="lazy")
    else:
        unpacked("format-1", tmp_path)
    if request.param == "without":
        shutil.rmtree(tmp_path / "kb" / "indexes")
    with KnowledgeBase(tmp_path / "kb") as kb:
        yield kb


def check_what_users_made(kb, confidence=0.9676):
    links = kb.links("words")
    assert [(link.term, link.iri, link.relation, link.reviewed) for link in links] == [
        ("circle", f"{ENTITY}disc", "same", False),
        ("coffee shop", f"{DBR}Café", "same", False),
        ("square", None, None, True),
        ("zzqx", None, None, True),
        ("pot", f"{DBR}Kettle", "broader", True),
    ]
    assert (links[0].confidence, links[0].candidates[0].label) == (confidence, "disc")
    assert (links[4].source, links[4].input.columns) == ("http://example.org/Pot", {"note": "007"})
    drawing, text = kb.tags("drawings")
    assert (drawing.iri, drawing.image, drawing.columns) == (f"{ENTITY}square", "q.png", {"page": "4"})
    assert (kb.folder / drawing.picture).read_bytes().startswith(b"\x89PNG")
    assert (text.iri, text.reviewed, text.candidates[0].label) == (f"{ENTITY}shape", True, "disc")
    assert kb.query("ASK { <http://example.org/Pot> skos:broadMatch dbr:Kettle . ?picture foaf:depicts ?entity }")


def test_it_opens_whole(old):
    info = old.info()
    counts = {kind: info[kind] for kind in ("entities", "redirects", "names", "glosses", "pictures")}
    assert counts == {"entities": 6, "redirects": 1, "names": 10, "glosses": 7, "pictures": 3}
    assert [(source["name"], source["triples"]) for source in info["sources"]] == [("things.csv", 34), ("pages.ttl", 5)]
    assert sorted(info["embeddings"].values()) == [9, 13]
    assert info["profile"] == {"name": ["http://example.org/title"]}
    assert [item.place for item in old.skipped()] == ["picture lost.png"]
    assert old.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }") == [{"n": 253}]
    check_what_users_made(old)

    relinked = old.link(["triangle", "square"], name="words")
    assert [link.iri == ENTITY + name for link, name in zip(relinked, ("wedge", "square"), strict=True)] == [
        True,
        False,
    ]
    old.review("words", {Term("square"): Review()})
    old.review_tags("drawings", {2: Review()})
    assert (old.links("words")[2].label, old.tags("drawings")[1].label) == ("square", "disc")


@pytest.mark.parametrize("old", ["with its indexes"], indirect=True)
def test_it_can_be_added_to_and_keeps_its_vectors(old, write):
    def vectors():
        with closing(sqlite3.connect(old.folder / "embeddings.sqlite")) as database:
            return {line for line in database.iterdump() if line.startswith("INSERT")}

    before = vectors()
    report = old.add(write("more.csv", "name,gloss\nstar,A yellow shape with five points.\n"))
    assert (report.encoded["glosses"], report.encoded["pictures"]) == (1, 0)
    assert before < vectors()
    assert [link.label for link in old.link(["star", "kettle", "blob"], method="redirect")] == ["star", "Kettle", None]
    assert old.tag(image=old.folder / old.tags("drawings")[0].picture).label == "square"
    check_what_users_made(old)


def test_uploads_alignments_and_early_decisions_are_migrated(tmp_path, write):
    kb = KnowledgeBase(unpacked("format-1-uploads", tmp_path))
    assert not list(kb.folder.glob("uploads/*"))
    kb.export(None, ontology := io.BytesIO(), name="o.ttl")
    kb.export(None, table := io.BytesIO(), name="stock.csv", format="csv")
    assert b"kept" in ontology.getvalue() and table.getvalue().startswith(b"Shelf,Term,")
    for links in (kb.links("stock.csv"), kb.relink("stock.csv")):
        assert [(link.label, link.reviewed) for link in links] == [("hammer", True), ("hammer", True), (None, True)]
    assert kb.link([Term("mallet", description="wooden")], name="later.txt")[0].reviewed
    assert kb.query("ASK { <urn:denota:entity:1> owl:sameAs dbr:Hammer . dbr:Hammer skos:prefLabel 'hammer' }")
    with pytest.raises(InputError, match="align the two again"):
        kb.relink("other")
    assert "now has awl" in kb.add(write("more.csv", "name\nawl\n")).touched[0].change


KILLED_AT = """
import os, sys
from denota import KnowledgeBase
from denota.kg.saved import collections, format_1
steps = {"merge": (collections, "put_decisions"), "commit": (format_1.Manifest, "write")}
setattr(*steps.get(sys.argv[2], (format_1, "own_entries")), lambda *_: os._exit(9))
KnowledgeBase(sys.argv[1])
"""


@pytest.mark.parametrize("step", ["merge", "commit", "tidy"])
def test_a_killed_migration_does_no_harm(step, tmp_path):
    folder = unpacked("format-1", tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED_AT, folder, step]).returncode == 9
    assert json.loads((folder / "denota.json").read_bytes())["format"] == (2 if step == "tidy" else 1)
    check_what_users_made(KnowledgeBase(folder))


def test_format_1_is_read_in_a_read_only_folder(tmp_path, read_only):
    with read_only(folder := unpacked("format-1", tmp_path)):
        check_what_users_made(KnowledgeBase(folder))


def test_a_torn_copy_of_format_1_opens_with_the_generation_that_it_has(tmp_path):
    folder = unpacked("format-1", tmp_path)
    current = folder / "generations" / json.loads((folder / "denota.json").read_bytes())["generation"]
    (current / "published").touch()
    current.rename(current.with_name("0" * 16)).touch()
    assert [finding.is_repaired for finding in KnowledgeBase.check(tmp_path / "kb")] == [True]
    check_what_users_made(KnowledgeBase(tmp_path / "kb"))


def test_format_2_opens_whole(tmp_path):
    kb = KnowledgeBase(unpacked("format-2", tmp_path))
    assert KnowledgeBase.check(kb.folder) == []
    check_what_users_made(kb, confidence=0.9575)
    assert [link.label for link in kb.links("stock.csv")] == ["disc", "wedge"]
    assert [entry["state"] for entry in kb.history("stock.csv")] == ["replaced", "stands", "undone", "undoes"]
    assert kb.saved()[1]["options"] == {"context": "shapes"}
    kb.undo("stock.csv")
    assert kb.query("ASK { ?review dn:accepted <urn:denota:entity:square> ; dn:author 'tester' }")
