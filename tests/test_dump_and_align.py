"""Whole knowledge bases: their tags exported, their entities linked to another's, and all of it dumped."""

import csv
import gzip
import io
import shutil
from pathlib import Path

import pytest
import rdflib
from conftest import PREFIXES
from ontology_samples import DBR, PLAIN, conforms, graph
from PIL import Image

from denota import InputError, KnowledgeBase, Term
from denota.cli.demo import draw_umbrella
from denota.kg.saved.reviews import Review
from denota.kg.store.vectors import VectorStore

BROLLY = "urn:denota:entity:brolly"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A knowledge base with pictures, blank nodes, a named graph, a skipped line, and saved links, tags and reviews."""
    folder = tmp_path_factory.mktemp("pictured")
    draw_umbrella(folder / "umbrella.png")
    Image.open(folder / "umbrella.png").rotate(10, fillcolor="white").save(folder / "query.png")
    files = {
        "things.csv": "id,name,gloss,picture\nbrolly,umbrella,For rain.,umbrella.png\nk,kettle,It boils water.,\n",
        "a.trig": PREFIXES + "ex:g { ex:a ex:p [ ex:q 1 ] }",
        "b.nt": '_:x <urn:x:p> "two" .\n<not valid> .\n',
        "batch.csv": "id,image,text\n1,query.png,\n2,,it boils water\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    kb = KnowledgeBase.build(folder / "kb", *(folder / name for name in list(files)[:3]), language="en-gb")
    kb.link(["umbrella", "pot"], name="list", save=True, **PLAIN)
    kb.review("list", {Term("pot"): Review("urn:denota:entity:k", "related")})
    kb.tag_file(folder / "batch.csv", save=True)
    kb.review_tags("batch.csv", {1: Review(BROLLY), 2: Review(unlinkable=True)})
    return kb


def test_tags_export_as_the_users_table_and_as_rdf(original, tmp_path, cli):
    batch = original.folder.parent / "batch.csv"
    assert cli("export", batch, "--kb", original.folder, "-o", tmp_path / "a.csv").status == 0
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row[:4] for row in rows] == [
        ["id", "image", "text", "entity_iri"],
        ["1", "query.png", "", BROLLY],
        ["2", "", "it boils water", ""],
    ]
    original.export(batch, tmp_path / "a.ttl")
    original.export(None, tmp_path / "b.ttl", name="batch.csv")
    assert (tmp_path / "a.ttl").read_text() == (tmp_path / "b.ttl").read_text()
    tags = graph(tmp_path / "a.ttl")
    (picture,) = tags.subjects(rdflib.FOAF.depicts, rdflib.URIRef(BROLLY))
    assert str(tags.value(picture, rdflib.RDFS.label)) == "query.png"
    assert conforms(tags)


def test_a_folder_that_was_never_saved_is_tagged_and_its_place_not_told(original, tmp_path):
    (tmp_path / "shots").mkdir()
    shutil.copy(original.folder.parent / "query.png", tmp_path / "shots")
    (tag,) = original.export(tmp_path / "shots", stream := io.BytesIO(), format="tsv")
    assert (tag.image, tag.candidates[0].iri) == ("query.png", BROLLY)
    assert tmp_path.name.encode() not in stream.getvalue()


def test_one_query_goes_from_a_tagged_picture_to_the_other_knowledge_base(original, starter, tmp_path, cli):
    folder = shutil.copytree(original.folder, tmp_path / "kb")
    assert cli("align", "--kb", folder, "--to", starter.folder, "--method", "redirect").status == 0
    with KnowledgeBase(folder) as kb:
        kb.add()  # The facts outlast a build, and do not become entities.
        facts = kb.query((Path(__file__).parents[1] / "examples" / "facts_of_pictures.rq").read_text())
        assert {row["target"] for row in facts} == {str(DBR.Umbrella)}
        assert str(rdflib.SKOS.broader) in {row["property"] for row in facts}
        assert kb.info()["entities"] == original.info()["entities"]
    starter.export(folder, tmp_path / "links.ttl", **PLAIN)
    assert (rdflib.URIRef(BROLLY), rdflib.OWL.sameAs, DBR.Umbrella) in graph(tmp_path / "links.ttl")


def test_a_dump_builds_the_same_knowledge_base_without_encoding(original, tmp_path, cli):
    dump = tmp_path / "kb.nq.gz"
    assert cli("dump", "--kb", original.folder, "-o", dump, "--private").status == 0
    with KnowledgeBase.build(tmp_path / "again", dump) as again:
        assert again.report.encoded and not any(again.report.encoded.values())
        assert again.info() | {"folder": ""} == original.info() | {"folder": ""}
        assert again.links("list") == original.links("list")
        assert again.tags("batch.csv") == original.tags("batch.csv")
        assert again.skipped() == original.skipped() != []
        assert len(again.snapshot().store) == len(original.snapshot().store)
        again.dump(stream := io.BytesIO(), private=True)
        assert stream.getvalue() == gzip.decompress(dump.read_bytes())
        model = original.snapshot().settings.picture_model
        assert VectorStore(again.folder).keys(model) == VectorStore(original.folder).keys(model) != set()
        again.review("list", {Term("pot"): Review(unlinkable=True)})
        again.add(dump)
        assert again.links("list")[1].iri is None
    assert conforms(rdflib.Dataset().parse(data=stream.getvalue(), format="nquads").default_graph)


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:-5],
        lambda lines: lines[:3] + lines[4:],
        lambda lines: sorted(lines),
        lambda lines: [line.replace(b'"pictures/', b'"../') for line in lines],
    ],
    ids=["cut", "line lost", "sorted", "path"],
)
def test_a_damaged_dump_is_refused(damage, original, write, tmp_path):
    original.dump(stream := io.BytesIO())
    with pytest.raises(InputError, match=r"kb\.nq: "):
        KnowledgeBase.build(tmp_path / "kb", write("kb.nq", b"".join(damage(stream.getvalue().splitlines(True)))))
    assert not (tmp_path / "kb" / "denota.json").exists()


def test_a_source_cannot_name_a_stored_picture(from_turtle):
    stored = "ex:a rdfs:label 'a' ; <urn:denota:vocabulary:picture> ex:p . ex:p <urn:denota:vocabulary:file> '../x' ."
    kb = from_turtle(stored, embed="lazy")
    assert (kb.info()["pictures"], len(kb.skipped())) == (0, 1)
