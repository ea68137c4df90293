import itertools
import shutil

import pytest

from denota import InputError, KnowledgeBase, KnowledgeBaseError, Review, Term
from denota.linking import ranker
from denota.linking.training import linker

THINGS = "kettle couch lamp table chair mirror carpet clock oven shelf".split()  # noqa: SIM905
COLOURS = "red green blue yellow black white".split()  # noqa: SIM905
# A shop's own words, which no model could guess.
JARGON = dict(zip(THINGS, "vorb plin skaz drum wuff quob zelt narg hisp mog".split(), strict=True))  # noqa: SIM905
GOODS = list(itertools.product(COLOURS, THINGS))


@pytest.fixture
def shop(write, tmp_path):
    rows = "".join(f"{colour}-{thing},{colour} {thing}\n" for colour, thing in GOODS)
    return KnowledgeBase.build(tmp_path / "shop", write("goods.csv", "id,name\n" + rows))


@pytest.fixture
def gold(write):
    """Each thing is taught in every colour but one."""
    taught = [(c, t) for c, t in GOODS if COLOURS.index(c) != THINGS.index(t) % len(COLOURS)]
    forms = ("{} {}", "big {} {}", "{} {} deluxe", "old {} {}")
    rows = "".join(f"{form.format(c, JARGON[t])},{c}-{t}\n" for c, t in taught for form in forms)
    return write("gold.csv", "term,exact\n" + rows)


def test_a_gold_table_teaches_its_terms_and_terms_like_them(shop, gold, cli, write, tmp_path):
    before = shop.link(["green vorb", "small green vorb"])
    assert [link.label for link in before] != ["green kettle"] * 2
    done = cli("train", "--kb", shop.folder, "--pairs", gold)
    assert (done.status, done.out.split()[-1]) == (0, "linking")
    taught, similar = shop.link(["green vorb", "small green vorb"])
    assert (taught.label, taught.relation, similar.label) == ("green kettle", "same", "green kettle")
    assert "taught" in taught.evidence
    assert shop.link(["green vorb"], method="redirect")[0].iri is None
    (record,) = shop.info()["trained"]
    assert record["hits_after"] > record["hits_before"]

    shop.add(write("more.csv", "name\nabacus\n"))
    shop.remove(entities=["blue-kettle"])
    moved = KnowledgeBase(shutil.copytree(shop.folder, tmp_path / "moved"))
    assert moved.link(["green vorb"])[0].label == "green kettle"
    assert moved.link(["blue vorb"])[0].relation != "same"
    shop.reset_training()
    assert shop.link(["green vorb"])[0].relation != "same"
    assert not list((shop.folder / "trained").iterdir())
    assert not list(shop.folder.glob("indexes/*/linker-*/"))


def test_decisions_teach_with_their_relation_and_guesses_do_not(shop):
    terms = [Term(f"{colour} {JARGON[thing]}") for colour, thing in GOODS]
    shop.link([*terms, "blue lampshade"], name="old", save=True)
    with pytest.raises(InputError, match="linker needs at least 30"):
        shop.train(task="linking")
    reviews = {term: Review(f"urn:denota:entity:{c}-{t}") for term, (c, t) in zip(terms, GOODS, strict=True)}
    shop.review("old", reviews | {terms[0]: Review("urn:denota:entity:red-kettle", "broader")})
    assert shop.train().kept
    links = shop.link(["red vorb", "red plin", "blue lampshade"])
    assert [(link.label, link.relation) for link in links[:2]] == [("red kettle", "broader"), ("red couch", "same")]
    assert links[2].relation != "same"


def test_a_ranker_that_validates_worse_is_not_kept(shop, gold, monkeypatch):
    monkeypatch.setattr(linker, "fit_ranker", lambda weights, *_: weights | {"direct": -9 * weights["direct"]})
    assert shop.train(gold).kept
    (run,) = shop.folder.glob("trained/*/")
    assert (ranker.read_weights(run / "ranker.npz")["direct"] == ranker.shipped_weights()["direct"]).all()
    assert not shop.train(gold).kept
    assert list(shop.folder.glob("trained/*/")) == [run]


def test_what_cannot_be_used_is_named(shop, gold, write):
    with pytest.raises(InputError, match=r"gold\.csv is not for tagging"):
        shop.train(gold, task="tagging")
    with pytest.raises(InputError, match="none of the table's answers"):
        shop.train(write("other.csv", "term,exact\nvorb,http://example.org/elsewhere\n"))
    shop.train(gold)
    next(shop.folder.glob("trained/*/lessons.json")).write_text("[")
    with pytest.raises(KnowledgeBaseError, match=r"lessons\.json is damaged .* --reset"):
        KnowledgeBase(shop.folder).link(["red vorb"])
