"""A knowledge base that the first release wrote, by write_archive.py, opens whole and can be changed."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from denota import KnowledgeBase, Term
from denota.kg.saved.reviews import Review

ENTITY, DBR = "urn:denota:entity:", "http://dbpedia.org/resource/"


@pytest.fixture(params=["with its indexes", "without"])
def old(request, tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    if request.param == "without":
        shutil.rmtree(tmp_path / "kb" / "indexes")
    with KnowledgeBase(tmp_path / "kb") as kb:
        yield kb


def check_what_users_made(kb):
    links = kb.links("words")
    assert [(link.term, link.iri, link.relation, link.reviewed) for link in links] == [
        ("circle", f"{ENTITY}disc", "same", False),
        ("coffee shop", f"{DBR}Café", "same", False),
        ("square", None, None, True),
        ("zzqx", None, None, True),
        ("pot", f"{DBR}Kettle", "broader", True),
    ]
    assert (links[0].confidence, links[0].candidates[0].label) == (0.9676, "disc")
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
