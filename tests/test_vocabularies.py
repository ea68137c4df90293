"""Linking to vocabularies that the shipped ranker was not fitted on."""

import csv
import gzip
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linker_own_names import roughened
from parts import catalogue_and_list

from denota import InputError, KnowledgeBase, Term
from denota.kg import making
from denota.kg.indexes import name_search
from denota.kg.indexes.spelling import Worded
from denota.linking.identity.names import compare
from denota.linking.ranker import Groups
from denota.text import pieces

BODY = """name,aliases,broader
Thymic Trabecula,,
Splenic Trabecula,,
Left lung,,Organ
Liver,,Organ
Organ,,
Hypotension,low blood pressure,
Lung cancer,pulmonary neoplasm,
Chronic obstructive pulmonary disease,,
Type 1 diabetes,,
Bone fracture,,
Wrist fracture,,Bone fracture
Ankle fracture,,Bone fracture
Skull fracture,,Bone fracture
"""


@pytest.fixture
def from_table(write, tmp_path):
    return lambda text, **options: KnowledgeBase.build(tmp_path / "kb", write("source.csv", text), **options)


@pytest.fixture(scope="module")
def body(tmp_path_factory):
    source = tmp_path_factory.mktemp("body") / "body.csv"
    source.write_text(BODY, encoding="utf-8")
    return KnowledgeBase.build(source.with_name("kb"), source)


def outcome(link):
    return link.label, link.relation


@pytest.mark.parametrize(
    ("folder", "least_first", "least_linked"), [("iab/content1-content2", 0.7, 0.62), ("oaei-anatomy", 0.9, 0.86)]
)
def test_the_ranker_holds_on_untouched_public_gold(data, write, tmp_path, folder, least_first, least_linked):
    source = write("kb.tsv", gzip.decompress((data / "gold" / folder / "kb.tsv.gz").read_bytes()))
    with (data / "gold" / folder / "gold.tsv").open(encoding="utf-8") as file:
        rows = [(row["term"], f"{row['exact']}|{row['broader']}") for row in csv.DictReader(file, delimiter="\t")]
    rows = [(term, answers.split("|")) for term, answers in rows if answers != "|"][-800:]
    links = KnowledgeBase.build(tmp_path / "kb", source).link([term for term, _ in rows])
    pairs = [(link, answers) for link, (_, answers) in zip(links, rows, strict=True)]
    assert np.mean([link.candidates[0].iri in answers for link, answers in pairs]) >= least_first
    assert np.mean([link.iri in answers for link, answers in pairs]) >= least_linked


def test_a_suppliers_terse_list_finds_its_parts(from_table):
    names, rows = catalogue_and_list()
    links = from_table("name\n" + "".join(f'"{name}"\n' for name in names)).link([text for text, _ in rows])
    assert np.mean([link.label == name for link, (_, name) in zip(links, rows, strict=True)]) >= 0.85


def test_parts_are_found_in_any_order_but_not_in_another_size(from_table):
    kinds, metals = ("Nut, hexagon", "Nut, wing", "Washer, flat"), ("brass", "stainless steel")
    names = [f"{kind}, M{size}, {metal}" for kind in kinds for size in (4, 5, 6) for metal in metals]
    kb = from_table("name\n" + "".join(f'"{name}"\n' for name in names))
    turned = [" ".join(reversed(name.split(", "))) for name in names]
    assert list(map(outcome, kb.link(turned))) == [(name, "same") for name in names]
    assert [link.label for link in kb.link(["hex nut M12 brass", "WINGNUT M5 SS"])] == [None, names[9]]


def test_the_order_of_dimensions_tells_parts_apart(from_table):
    kb = from_table("name\nHexagon bolt M10 x 12\nHexagon bolt M12 x 10\nHexagon bolt M8 x 20\n")
    links = kb.link(["HEX BOLT 10X12", "HEX BOLT 12X10", "HEX BOLT 20X8"])
    assert [link.label for link in links] == ["Hexagon bolt M10 x 12", "Hexagon bolt M12 x 10", None]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("thymus trabecula", ("Thymic Trabecula", "same")),
        ("cancer of the lung", ("Lung cancer", "same")),
        ("fracture of the wrist", ("Wrist fracture", "same")),
        ("hypotension / low blood pressure", ("Hypotension", "same")),
        ("COPD", ("Chronic obstructive pulmonary disease", "related")),
        ("open fracture of the left ankle", ("Ankle fracture", "broader")),
        ("hypertension", (None, None)),
        ("type 2 diabetes", (None, None)),
        ("democracy", (None, None)),
    ],
)
def test_other_wordings_are_found_and_lookalikes_are_not(body, term, expected):
    assert outcome(body.link([term])[0]) == expected


def test_an_opposite_is_no_link_and_a_parent_is_a_candidate(body):
    lung, rib = body.link(["right lung", "rib fracture"])
    assert lung.label != "Left lung"
    assert rib.candidates[0].label == "Bone fracture"


def test_a_name_outweighs_a_list_in_a_tiny_knowledge_base(from_table):
    links = from_table("name\nkettle\ncouch\n").link(["kettle", "couches", "banana"])
    assert list(map(outcome, links)) == [("kettle", "same"), ("couch", "same"), (None, None)]


@pytest.mark.parametrize(
    ("term", "name"),
    [
        ("glass of wine", "wine glass"),
        ("University of Washington", "Washington University"),
        ("philosophy of history", "history of philosophy"),
        ("philosophy of history", "philosophy history"),
        ("organ waste", "organic waste"),
        ("ferric oxide", "ferrous oxide"),
        ("aorta", "aortic"),
        ("English French dictionary", "French English dictionary"),
        ("panel 20 10 oak", "Panel, 10, 20, oak"),
        ("wall CO sensor", "Sensor, Co, wall"),
        ("carbon resistor 1 mW", "Resistor, carbon, 1 MW"),
    ],
)
def test_what_only_looks_reworded_is_another_name(term, name):
    assert not compare(term, name, "en").agrees


def test_a_knowledge_base_too_large_to_encode_is_searched_by_entity(from_table, monkeypatch):
    monkeypatch.setattr(name_search, "MAX_NAMES", 5)
    kb = from_table(BODY)
    assert kb.snapshot().name_vectors() is None
    assert [link.label for link in kb.link(["thymus trabecula", "livers"])] == ["Thymic Trabecula", "Liver"]


def test_a_default_build_encodes_only_what_linking_needs(from_table, monkeypatch):
    monkeypatch.setattr(making, "_FEW_ENTITIES", 1)
    kb = from_table("name,gloss\nkettle,It boils water.\ncouch,A long soft seat.\n")
    assert kb.info()["embeddings"] == {}
    assert len(list(kb.folder.glob("indexes/*/name-vectors-*"))) == 1
    assert kb.tag("for making tea").candidates[0].label == "kettle"


def test_the_cut_can_be_set_for_any_method(starter, cli):
    terms = ["sofa", "wooden chair", "thing to sit on", "crane"]
    ranked = [link.candidates[0].score for link in starter.link(terms)]
    for least in (0.05, 0.5, 0.9):
        links = starter.link(terms, min_confidence=least)
        assert [bool(link.iri) for link in links] == [score >= least for score in ranked]
    assert starter.link(["sofa"], method="redirect", min_confidence=0.9)[0].iri is None
    assert "Couch" not in cli("link", "--kb", starter.folder, "--min-confidence", 1, stdin="sofa").out
    for options, message in (({"min_confidence": 2}, "from 0 to 1"), ({"min_confidence": 0.5, "total": True}, "total")):
        with pytest.raises(InputError, match=message):
            starter.link(terms, **options)


def test_terms_in_another_language_go_through_a_multilingual_encoder(from_table, cli):
    kb = from_table("name\ndog\nhorse\nbicycle\nwindow\nhospital\ncheese\nfoot\npie\n")
    out = cli("link", "--kb", kb.folder, "--language", "es", stdin="perro\nventana\nbicicleta\nqueso\n").out
    assert [line.split("\t")[3] for line in out.splitlines()[1:]] == ["dog", "window", "bicycle", "cheese"]
    mixed = kb.link([Term("Pferd", language="de"), "dog", Term("pie", language="es")])
    assert [link.label for link in mixed[:2]] == ["horse", "dog"]
    assert outcome(mixed[2]) != ("pie", "same")
    with pytest.raises(InputError, match="not a language tag"):
        kb.link(["perro"], language="Spanish!")


@given(st.text(alphabet="abivxIVX 12.,/-µé", max_size=14) | st.text(max_size=14))
def test_pieces_are_alike_by_the_quick_way_and_the_slow(text):
    assert all(piece and " " not in piece for piece in pieces(text))
    assert pieces(f"a {text}") == pieces(f"a {text} !")


@given(st.lists(st.text(max_size=12), min_size=1, max_size=4))
def test_a_text_has_a_trigram_for_each_letter(texts):
    assert Worded(texts).trigrams().sum(1).tolist() == [sum(map(len, pieces(text)[:24])) for text in texts]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-2, 2)), min_size=1).map(sorted))
def test_a_rank_counts_the_higher_rows_of_its_own_term(rows):
    terms, values = np.array(rows).T
    assert Groups(terms).ranks(values).tolist() == [sum(t == u and v < w for u, w in rows) for t, v in rows]


@given(st.text(min_size=1, max_size=30), st.integers(0, 99))
def test_roughening_keeps_every_digit(name, seed):
    digits = [sorted(filter("0123456789".__contains__, text)) for text in (name, roughened(name, random.Random(seed)))]
    assert digits[0] == digits[1]
