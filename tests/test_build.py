import bz2
import gzip
import json
import shutil

import pytest
from conftest import PREFIXES
from PIL import Image

from denota import InputError, KnowledgeBase, KnowledgeBaseError

DBR = "http://dbpedia.org/resource/"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
LAZY = {"embed": "lazy"}


def label_lines(*names):
    return "".join(f'<{DBR}{name}> {LABEL} "thing {at}"@en .\n' for at, name in enumerate(names)).encode()


def labelled(kb):
    return sorted(row["s"].removeprefix(DBR) for row in kb.query("SELECT ?s { ?s rdfs:label [] }"))


def draw(path, colour):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (40, 40), colour).save(path)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nt", f'<http://example.org/cup> {LABEL} "cup" .'),
        ("a.nq", f'<http://example.org/cup> {LABEL} "cup" <http://example.org/graph> .'),
        ("A.TTL", "\ufeff" + PREFIXES + 'ex:cup\r\n  skos:prefLabel "cup"@en-GB, "Tasse"@de .'),
        ("a.ttl", f'<http://example.org/cup>\n  {LABEL} "cup" ;\n  a <http://example.org/Thing> .'),
        ("a.trig", PREFIXES + 'ex:graph { ex:cup rdfs:label "cup" }'),
        ("a.owl", PREFIXES + "ex:cup a owl:Class ."),
        ("a.jsonld", '{"@id": "http://example.org/cup", "http://schema.org/name": "cup"}'),
        ("a.csv", "Our things\n\nID;Name\nhttp://example.org/cup;cup\n;\n"),
        ("a.jsonl", '{"id": "http://example.org/cup", "name": "cup", "aliases": ["beaker"]}'),
    ],
)
def test_every_kind_of_source_gives_an_entity(write, tmp_path, name, content):
    kb = KnowledgeBase.build(tmp_path / "kb", write(name, content), **LAZY)
    assert kb.link(["Cup"], method="redirect")[0].iri == "http://example.org/cup"


def test_invalid_lines_of_a_dump_are_skipped_and_listed(write, tmp_path):
    dump = b"# started\n" + label_lines("Cup", "100%", '"Big"_Bed', "Mug", "A\\nB", "Jug")
    kb = KnowledgeBase.build(tmp_path / "kb", write("labels.ttl.gz", gzip.compress(dump)), **LAZY)
    assert labelled(kb) == ["Cup", "Jug", "Mug"]
    assert [item.place for item in KnowledgeBase(kb.folder).skipped()] == ["line 3", "line 4", "line 6"]


def test_turtle_that_only_begins_like_a_dump_loses_nothing(write, tmp_path):
    text = label_lines(*(f"T{n}" for n in range(1500))) + (PREFIXES + 'dbr:Last\n rdfs:label "last" .').encode()
    kb = KnowledgeBase.build(tmp_path / "kb", write("mixed.ttl", text), **LAZY)
    assert len(labelled(kb)) == 1501
    assert not kb.skipped()


def test_an_error_in_turtle_names_the_file_and_line(from_turtle):
    with pytest.raises(InputError, match=r"source\.ttl.*line 7"):
        from_turtle('ex:a rdfs:label "a" .\nex:b nope:label "b" .')


def test_every_stream_of_a_bz2_is_read_and_a_cut_one_changes_nothing(write, tmp_path):
    joined = bz2.compress(label_lines("A", "B", "C")) + bz2.compress(label_lines("D", "E", "F"))
    kb = KnowledgeBase.build(tmp_path / "kb", write("whole.nt.bz2", joined), **LAZY)
    before = kb.info()
    with pytest.raises(InputError, match=r"cut\.nt\.bz2.*cut short"):
        kb.add(write("good.nt", label_lines("G")), write("cut.nt.bz2", joined[:-20]))
    assert labelled(kb) == list("ABCDEF")
    assert kb.info() == before
    assert len(list((kb.folder / "sources").iterdir())) == 1


def test_an_endless_line_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="line 1 is longer than"):
        KnowledgeBase.build(tmp_path / "kb", write("bomb.nt.gz", gzip.compress(b"a" * 40_000_000, 1)))


def test_spellings_of_a_dbpedia_iri_are_one_entity(write, tmp_path):
    kb = KnowledgeBase.build(tmp_path / "kb", write("a.nt", label_lines("Caf%C3%A9", "Café")), **LAZY)
    assert kb.info()["entities"] == 1


def test_the_same_statements_twice_change_nothing(from_turtle, write):
    turtle = 'ex:cup rdfs:label "cup" ; ex:part [ rdfs:label "handle" ] .'
    kb = from_turtle(turtle, **LAZY)
    before = (kb.folder / "denota.json").read_text()
    report = kb.add(write("again.ttl.gz", gzip.compress((PREFIXES + turtle).encode())))
    assert not report.added
    assert (kb.folder / "denota.json").read_text() == before


def test_adding_encodes_only_what_is_new_and_can_be_tagged_at_once(write, tmp_path):
    kb = KnowledgeBase.build(tmp_path / "kb", write("a.csv", "id,name,gloss\n1,cup,to drink from\n2,dog,a pet\n"))
    report = kb.add(write("b.csv", "id,name,gloss\n3,theremin,an instrument played without touching it\n"))
    assert report.encoded == {"glosses": 1, "names": 1}
    assert kb.tag("musical instrument that you don't touch").candidates[0].label == "theremin"


def test_pictures_and_embeddings_are_resources_and_the_folder_can_move(write, tmp_path):
    draw(tmp_path / "in" / "pictures" / "red.png", "red")
    write("in/pictures/page.jpg", "<html>")
    table = write("in/things.tsv", "id\tname\tpictures\ncup\tcup\tpictures/red.png|pictures/page.jpg|gone.png\n")
    report = KnowledgeBase.build(tmp_path / "kb", table).report
    assert [item.reason for item in report.skipped] == ["not a picture in a known format", "no such file"]
    shutil.rmtree(tmp_path / "in")
    kb = KnowledgeBase((tmp_path / "kb").rename(tmp_path / "moved"))
    (row,) = kb.query(
        "SELECT * { ?e dn:picture [ dn:file ?file ; dn:embedding [ dn:model ?model ; dn:dimension ?n ] ] }"
    )
    assert (row["model"], row["n"]) == ("timm/ViT-B-16-SigLIP", 768)
    assert (
        kb.tag(image=kb.folder / row["file"]).candidates[0].scores["picture"] > 0.98
    )  # Stored pictures have merged patches.


def test_pictures_come_only_from_permitted_folders(write, tmp_path):
    private = draw(tmp_path / "private" / "me.png", "blue")
    source = write(
        "in/a.ttl", PREFIXES + f"ex:a foaf:depiction <../private/me.png>, <link.png>, <{private.as_uri()}> ."
    )
    source.write_text(source.read_text() + ' ex:a rdfs:label "a" .')
    (tmp_path / "in" / "link.png").symlink_to(private)
    kb = KnowledgeBase.build(tmp_path / "kb", source, **LAZY)
    assert kb.info()["pictures"] == 0
    assert all("outside" in item.reason for item in kb.skipped())
    kb.add(source, pictures=[tmp_path / "private"])
    assert kb.info()["pictures"] == 1


def test_a_picture_folder_meets_a_table_by_id(write, tmp_path):
    draw(tmp_path / "photos" / "n01" / "a.jpg", "red")
    draw(tmp_path / "photos" / "tea_cup" / "b.PNG", "green")
    kb = KnowledgeBase.build(tmp_path / "kb", tmp_path / "photos", write("t.csv", "id,name\nn01,kettle\n"), **LAZY)
    assert (kb.info()["entities"], kb.info()["pictures"]) == (2, 2)
    assert all(link.iri for link in kb.link(["kettle", "tea cup"], method="string"))


def test_relative_iris_leak_no_path(from_turtle, tmp_path):
    kb = from_turtle('<#cup> rdfs:label "cup" ; rdfs:seeAlso <../other.ttl> .', **LAZY)
    assert tmp_path.name not in str(kb.query("SELECT * { ?s ?p ?o }"))


def test_removing_a_source_keeps_what_another_says_and_the_saved_links(write, tmp_path):
    sources = write("a.nt", label_lines("Both", "OnlyA")), write("b.nt", label_lines("Both"))
    kb = KnowledgeBase.build(tmp_path / "kb", *sources, **LAZY)
    kb.link(["thing 0"], method="string", name="mine", save=True)
    kb.remove(sources=["a.nt"])
    assert not kb.query("ASK { dbr:OnlyA ?p ?o }")
    assert kb.query("ASK { dbr:Both rdfs:label [] . [] owl:sameAs dbr:Both }")
    with pytest.raises(InputError, match=r"no source is called a\.nt"):
        kb.remove(sources=["a.nt"])


def test_a_removed_entity_goes_with_its_pictures_and_stays_gone(write, tmp_path):
    draw(tmp_path / "red.png", "red")
    table = write("t.csv", "id,name,gloss,picture,broader\ncup,cup,a vessel,red.png,\nmug,mug,a big cup,,cup\n")
    kb = KnowledgeBase.build(tmp_path / "kb", table, **LAZY)
    kb.remove(entities=["cup"])
    kb.add(write("more.csv", "name\njug\n"))
    assert "entity:cup" not in str(kb.query("SELECT * { ?s ?p ?o }"))
    assert kb.info()["entities"] == 2
    assert not list((kb.folder / "pictures").glob("*/*"))


def test_a_profile_names_further_predicates(from_turtle, write):
    profile = write("profile.toml", 'name = ["http://example.org/title"]')
    kb = from_turtle('ex:x ex:title "kettle" .', profile=profile, **LAZY)
    assert kb.link(["kettle"], method="redirect")[0].iri == "http://example.org/x"


def test_somebodys_folder_is_never_adopted(write, tmp_path):
    keep = write("mine/pictures/ab/keep.jpg", "precious")
    with pytest.raises(KnowledgeBaseError, match="not a knowledge base"):
        KnowledgeBase.build(tmp_path / "mine", write("a.nt", label_lines("A")))
    assert keep.exists()


def test_a_lost_manifest_stops_a_build_from_starting_over(kb, write):
    (kb.folder / "denota.json").unlink()
    with pytest.raises(KnowledgeBaseError, match="is missing"):
        KnowledgeBase.build(kb.folder, write("a.nt", label_lines("A")))
    assert len(list((kb.folder / "sources").iterdir())) == 2


def test_a_newer_format_is_refused(kb):
    manifest = kb.folder / "denota.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(KnowledgeBaseError, match=r"format 99.*upgrade"):
        KnowledgeBase(kb.folder)


@pytest.mark.parametrize("damage", ["deleted", "overwritten"])
def test_derived_indexes_are_made_again(kb, starter, damage):
    if damage == "deleted":
        shutil.rmtree(kb.folder / "indexes")
    for file in kb.folder.glob("indexes/*/*/*.rows.npy"):
        file.write_bytes(file.read_bytes()[:128].ljust(file.stat().st_size, b"\0"))
    assert KnowledgeBase(kb.folder).link(["settee", "mugs"]) == starter.link(["settee", "mugs"])


def test_real_dbpedia_samples_need_no_settings(data, tmp_path):
    kb = KnowledgeBase.build(tmp_path / "kb", data / "dbpedia-formats", **LAZY)
    assert [link.iri for link in kb.link(["KLM", "normandy"])] == [DBR + "KLM", DBR + "Normandy"]


def test_an_index_made_again_does_not_take_saved_statements_for_entities(kb, from_turtle):
    other = from_turtle('ex:seat rdfs:label "chair" ; rdfs:comment "A seat for one person." .')
    kb.align(other, method="redirect")
    before = kb.info()["entities"]
    shutil.rmtree(kb.folder / "indexes")
    assert kb.query("ASK { <http://example.org/seat> rdfs:label [] }")
    assert KnowledgeBase(kb.folder).info()["entities"] == before


def test_pages_that_led_only_to_a_removed_entity_go_with_it(from_turtle):
    kb = from_turtle(
        """dbr:Couch rdfs:label "Couch" . dbr:Bench rdfs:label "Bench" .
        dbr:Sofa rdfs:label "Sofa" ; dbo:wikiPageRedirects dbr:Couch .
        dbr:Sofas rdfs:label "Sofas" ; dbo:wikiPageRedirects dbr:Sofa .
        dbr:Seat rdfs:label "Seat" ; dbo:wikiPageDisambiguates dbr:Couch, dbr:Bench .""",
        **LAZY,
    )
    kb.remove(entities=["dbr:Couch"])
    assert labelled(kb) == ["Bench", "Seat"]
