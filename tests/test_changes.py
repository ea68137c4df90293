"""Changing a knowledge base's sources. A small change is patched in, and gives what a fresh build would."""

import random

import numpy as np
import pytest
from conftest import PREFIXES
from PIL import Image

from denota import InputError, KnowledgeBase
from denota.kg.indexes import patching, vectors

PLAIN, LAZY = {"method": "redirect"}, {"embed": "lazy"}
WORDS = ["red", "oak", "chair", "table", "café", "lamp", "Paris, Texas", "bolt (M5)", "type II", "iron"]
SHAPES = [
    *['{s} rdfs:label "{text}" .'] * 3,
    '{s} skos:altLabel "{text}" .',
    '{s} rdfs:label "{text}"@de .',
    '{s} rdfs:comment "A {text}, or {text} thing, is here." .',
    "{s} skos:broader {o} .",
    "{s} skos:related {o} .",
    "{s} a owl:Class .",
    "{s} dbo:wikiPageDisambiguates {o} .",
    "{s} owl:deprecated true ; <http://purl.obolibrary.org/obo/IAO_0100001> {o} .",
    '{s} skos:altLabel [ rdfs:label "{text}" ] .',
    "{s} skos:definition {o} .",
    "ex:g {{ {s} rdfs:seeAlso {o} }}",
]


def statements(chance, count):
    def one():
        first, second = (chance.randrange(25) for _ in range(2))
        if chance.random() < 0.15:  # A page has one target, or which of them counts would be arbitrary.
            return f"ex:r{first} dbo:wikiPageRedirects ex:{'er'[first % 2]}{first * 7 % 25} ."
        subject = f"ex:{chance.choice('eeer')}{first}"
        shape = chance.choice([shape for shape in SHAPES if "IAO" not in shape or subject.startswith("ex:e")])
        return shape.format(s=subject, o=f"ex:e{second}", text=" ".join(chance.sample(WORDS, chance.randint(1, 2))))

    return [one() for _ in range(count)]


def indexes(kb):
    snapshot = kb.snapshot()
    _ = snapshot.completions, snapshot.entity_words, snapshot.gloss_words
    names = ("catalog", "names", "static-embeddings", "completions", "entity-words", "gloss-words", "inward-links")
    return {(name, key): array for name in names for key, array in snapshot.cache.existing(name).items()}


def comparable(arrays):
    """Without what may differ: BM25's mean length, the order of ties, and the numbers of what is no page."""
    pages, found = len(arrays["catalog", "page_kinds"]), {}
    for (name, key), array in arrays.items():
        start, _, part = key.partition(".")
        if part in ("weights", "scale") or start == "topical_predicates":
            continue
        if part == "rows" and (name, f"{start}.weights") in arrays:
            array = array[np.lexsort((array, arrays[name, f"{start}.keys"]))]
        found[name, key] = array.tolist()
    found["catalog", "next_pages"] = arrays["catalog", "next_pages"].clip(max=pages).tolist()
    found["catalog", "successions"] = sorted(arrays["catalog", "successions"].clip(max=pages).tolist())
    found["completions", "entities"] = sorted(
        zip(found["completions", "entities"], found.pop(("completions", "merits")), strict=True)
    )
    return found


@pytest.mark.parametrize("seed", range(6))
def test_patched_indexes_and_statements_are_those_of_a_fresh_build(seed, write, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(patching, "MIN_ENTITIES", 0)
    monkeypatch.setattr(patching, "MAX_SHARE", 100)
    chance = random.Random(seed)
    base, small = statements(chance, 60), []
    files = [write("base.trig", PREFIXES + "\n".join(base)), tmp_path / "small.trig"]
    kb = KnowledgeBase.build(tmp_path / "kb", files[0], **LAZY)
    for step in range(3):
        indexes(kb)
        small = [*chance.sample(small, len(small) // 2), *statements(chance, 6), *chance.sample(base, 2)]
        with caplog.at_level("INFO", "denota"):
            caplog.clear()
            kb.add(write("small.trig", PREFIXES + "\n".join(small)))
        assert "Loading" not in caplog.text
        fresh = KnowledgeBase.build(tmp_path / f"fresh-{step}", *files, **LAZY)
        assert set(kb.snapshot().store) == set(fresh.snapshot().store)
        patched, expected = comparable(indexes(kb)), comparable(indexes(fresh))
        assert [key for key in expected if patched[key] != expected[key]] == []


def test_a_clustered_index_is_patched_too(kb, write, monkeypatch):
    monkeypatch.setattr(patching, "MIN_ENTITIES", 0)
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 10)
    kb.add()
    kb.add(write("more.csv", "id,name,gloss\ndbr:Abacus_frame,abacus,Beads for counting.\ndbr:Couch,davenport,\n"))
    static = kb.snapshot().static_embeddings
    entities = np.arange(kb.snapshot().catalog.entity_count)
    assert "faiss" in kb.snapshot().cache.existing("static-embeddings")
    assert [rows[0] for rows in static.index.nearest(static.of(entities), 1)] == entities.tolist()


def test_embeddings_and_pictures_come_and_go_as_in_a_fresh_build(shared_tiles, write, tmp_path):
    for colour in ("red", "blue"):
        Image.new("RGB", (40, 40), colour).save(tmp_path / f"{colour}.png")
    options = {"picture_model": shared_tiles.snapshot().settings.picture_model}
    base = write("base.csv", "name,gloss\nkettle,It boils water.\n")
    kb = KnowledgeBase.build(tmp_path / "kb", base, **options)
    for step, rows in enumerate(["cup,A vessel.,red.png\nmug,A cup.,red.png", "mug,A big cup.,red.png\njug,,blue.png"]):
        kb.add(more := write("more.csv", f"name,gloss,picture\n{rows}\n"))
        fresh = KnowledgeBase.build(tmp_path / str(step), base, more, **options)
        assert set(kb.snapshot(whole=True).store) == set(fresh.snapshot(whole=True).store)


def test_an_edited_file_replaces_its_earlier_self_and_removed_entities_stay_removed(write, tmp_path):
    kb = KnowledgeBase.build(tmp_path / "kb", write("a.csv", "id,name\n1,hamer\n2,saw\n3,awl\n"), **LAZY)
    kb.remove(entities=["3"])
    assert kb.add(file := write("a.csv", "id,name\n1,hammer\n3,awl\n4,drill\n")).replaced == [str(file)]
    assert (list(kb.snapshot().catalog.labels), len(kb.info()["sources"])) == (["hammer", "drill"], 1)


def test_a_moved_file_replaces_its_earlier_self_and_a_namesake_does_not(write, tmp_path):
    rows = "name\nhammer\nsaw\nawl\n"
    kb = KnowledgeBase.build(tmp_path / "kb", file := write("a/things.csv", rows), **LAZY)
    assert not kb.add(write("b/things.csv", "name\ncat\n")).replaced
    file.unlink()
    assert kb.add(write("c/things.csv", rows.replace("awl", "drill"))).replaced
    assert sorted(kb.snapshot().catalog.labels) == ["cat", "drill", "hammer", "saw"]


def test_a_triple_that_a_source_and_a_saved_link_share_lasts_as_long_as_either(from_turtle, write):
    from denota import Term

    kb, ask = from_turtle('ex:k rdfs:label "kettle" .', **LAZY), "ASK { <urn:x:a> owl:sameAs ?entity }"
    source = write("same.ttl", PREFIXES + "<urn:x:a> owl:sameAs ex:k .")
    for first, second in (("list", "source"), ("source", "list")):
        kb.link([Term("kettle", "urn:x:a")], name="mine", save=True, **PLAIN)
        kb.add(source)
        removals = {"list": lambda: kb.delete("mine"), "source": lambda: kb.remove(sources=["same.ttl"])}
        removals[first]()
        assert kb.query(ask)
        removals[second]()
        assert not kb.query(ask)


def test_ids_of_different_tables_do_not_merge_by_accident(write, tmp_path):
    animals, tools = (
        write("animals.csv", "id,name\n1,Cat\n2,Dog\n"),
        write("tools.csv", "id,name,parent\n1,hammer,\n2,mallet,1\n"),
    )
    with pytest.raises(InputError, match=r"tools\.csv: 2 ids .* 'hammer' here and 'Cat' in animals\.csv.*--ids own"):
        KnowledgeBase.build(tmp_path / "kb", animals, tools, **LAZY)
    kb = KnowledgeBase.build(tmp_path / "kb", animals, write("more.csv", "id,name,gloss\n1,cat,It purrs.\n"), **LAZY)
    kb.add(tools, ids="own")
    kb.add(write("tools.csv", tools.read_text() + "3,saw,\n"))
    assert (kb.info()["entities"], kb.link(["hammer"], **PLAIN)[0].iri) == (5, "urn:denota:entity:tools:1")
    assert kb.query("ASK { <urn:denota:entity:tools:2> skos:broader <urn:denota:entity:tools:1> }")
    kb.add(write("german.csv", "id,name\n1,Katze\n2,Hund\n"), ids="shared")
    assert kb.info()["entities"] == 5


@pytest.mark.parametrize("is_named_again", [True, False])
def test_a_later_profile_brings_the_pictures(from_turtle, write, tmp_path, is_named_again):
    Image.new("RGB", (40, 40), "red").save(tmp_path / "a.png")
    kb = from_turtle('ex:a rdfs:label "kettle" ; ex:photo <a.png> .', **LAZY)
    profile = write("profile.toml", 'picture = ["http://example.org/photo"]')
    kb.add(*[tmp_path / "source.ttl"] * is_named_again, profile=profile)
    assert (kb.info()["pictures"], len(kb.info()["sources"])) == (1, 1)
