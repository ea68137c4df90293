import pytest
from hypothesis import given
from hypothesis import strategies as st

from denota import InputError, TagInput
from denota.kg.saved.reviews import Review

from .conftest import EX


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("cou", "Couch"),
        ("SETT", "Couch"),
        ("equipment", "Sports equipment"),
        ("kettel", "Kettle"),
        (EX + "Ball", "Ball"),
    ],
)
def test_search(things, typed, label):
    assert things.search(typed)[0].label == label


def test_an_exact_name_comes_first(starter):
    labels = [card.label for card in starter.search("mouse")]
    assert labels[0] == "Mouse"
    assert "Computer mouse" in labels


@given(st.text(max_size=20))
def test_any_text_can_be_searched_for(things, text):
    found = things.search(text, limit=3)
    assert len(found) == len({card.iri for card in found}) <= 3


def test_describe(own):
    own.link(["settee"], name="lounge", save=True)
    couch = own.describe(EX + "Settee")
    assert (couch.iri, couch.names) == (EX + "Couch", ["Couch", "Settee"])
    assert [(use.name, use.row, use.text) for use in couch.links] == [("lounge", 1, "settee")]
    assert [group.values for group in couch.neighbours if group.label == "slogan"] == [["sit down"]]
    (below,) = own.describe(EX + "Furniture").neighbours
    assert (below.inward, [card.label for card in below.values]) == (True, ["Chair", "Couch"])
    with pytest.raises(InputError, match="says nothing"):
        own.describe(EX + "Nothing")


def test_a_tag_review_follows_its_content_through_retagging_and_rebuilding(own, sources, write):
    inputs = [TagInput(image=sources / "umbrella.png"), TagInput("a pot for boiling water")]
    own.tag_many(inputs, name="drawings", save=True)
    own.review_tags("drawings", {1: Review(accepted=EX + "Trap"), 2: Review(rejected=frozenset({EX + "Kettle"}))})
    own.add(write("more.tsv", "name\nTeaspoon\n"))
    again = own.tag_many(inputs[::-1], name="drawings", save=True)
    assert again == own.tags("drawings")
    assert [(tag.iri, tag.reviewed) for tag in again] == [(None, True), (EX + "Trap", True)]
    assert own.query("SELECT ?entity { ?it foaf:depicts|foaf:topic ?entity }") == [{"entity": EX + "Trap"}]
    own.review_tags("drawings", {2: Review()})
    assert own.tags("drawings")[1].iri == EX + "Umbrella"
    with pytest.raises(InputError, match="no row 0"):
        own.review_tags("drawings", {0: Review()})
