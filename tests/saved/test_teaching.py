"""What was decided carries over to a list that is like it, and is evidence for similar terms and pictures."""

from PIL import Image

from denota import Review, TagInput, Term

from .conftest import DBR, ENTITY, PLAIN, shown


def test_like_carries_decisions_over_to_the_same_terms(kb, write, cli):
    january = write("january.csv", "term,price\nsofa,1\nchair,2\nzzqx,3\nbed,4\n")
    kb.link_file(january, save=True, **PLAIN)
    kb.review(
        "january.csv",
        {1: Review(DBR + "Kettle"), 2: Review(unlinkable=True), 3: Review(DBR + "Cup", "broader")},
        author="first",
    )
    february = write("february.csv", "term,price\nZZQX,7\nbed,8\nchair,9\nsofa,5\nsofa,6\n")
    expected = [("Cup", True), ("Bed", False), (None, True), ("Kettle", True), ("Kettle", True)]
    assert shown(kb.link_file(february, like=january, **PLAIN)) == expected
    assert cli("link", february, "--like", "january.csv", "--kb", kb.folder, "--save").status == 0
    assert shown(kb.links("february.csv")) == expected
    assert {(entry["author"], entry["origin"]) for entry in kb.history("february.csv")} == {("first", "january.csv")}
    kb.undo("february.csv", 1)
    assert not kb.link_file(february, like=january, save=True, **PLAIN)[0].reviewed
    assert "no saved list is called march" in cli("link", february, "--like", "march", "--kb", kb.folder).err


def test_an_accepted_link_is_evidence_for_similar_terms_until_it_is_undone(kb):
    terms = ["Brew-Units", "brew unti", "brew unit 2", "chair"]
    unaided = kb.link(terms)
    kb.link(["brew unit"], name="first", save=True)
    kb.review("first", {1: Review(DBR + "Kettle")})
    same, misspelt, *others = kb.link(terms, name="second", save=True)
    assert (same.label, same.relation, same.reviewed) == ("Kettle", "same", False) and same.confidence < 1
    assert "accepted for 'brew unit' in first" in same.evidence
    assert (misspelt.label, misspelt.relation, others) == ("Kettle", "related", unaided[2:])
    assert kb.link(terms, precedents=False) == unaided
    assert kb.query("ASK { <urn:denota:term:second:Brew-Units> owl:sameAs dbr:Kettle }")
    kb.undo("first")
    assert kb.links("second") == kb.link(terms) == unaided
    assert not kb.query("ASK { ?term owl:sameAs dbr:Kettle }")


def test_a_precedent_gives_way_to_context_and_to_constraints(kb):
    kb.review("office", {Term("mouse"): Review(DBR + "Computer_mouse"), Term("zzqx"): Review(DBR + "Kettle")})
    assert kb.link(["mouse", "hamster", "rat"])[0].label == "Mouse"
    assert kb.link(["zzqx"], type="dbr:Bird")[0].iri is None


def test_a_corrected_picture_is_not_tagged_wrongly_again(tiles, shared_tiles, tmp_path):
    picture, wanted = shared_tiles.folder.parent / "0-1.png", ENTITY + "pink-hexagon"
    Image.open(picture).save(tmp_path / "resaved.jpg", quality=98)
    (wrong,) = tiles.tag_many([TagInput(image=picture)], name="first", save=True)
    assert wrong.iri != wanted
    tiles.review_tags("first", {1: Review(wanted)})
    again = tiles.tag_many(
        [TagInput(image=picture), TagInput(image=tmp_path / "resaved.jpg")], name="second", save=True
    )
    assert [(tag.iri, tag.reviewed, "in first" in tag.evidence) for tag in again] == [(wanted, False, True)] * 2
    assert "precedent" in again[0].candidates[0].scores
    assert tiles.tag_many([TagInput(image=picture)], like="first")[0].reviewed
    tiles.delete("first")
    assert tiles.tag(image=picture).iri == tiles.tags("second")[0].iri == wrong.iri
