import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_world import write_bert, write_resnet

from denota import InputError, KnowledgeBase, KnowledgeBaseError
from denota.kg.saved.reviews import Review
from denota.linking.gold import labelled_pairs
from denota.linking.tags import fusion
from denota.linking.training import cascade, run, tuning
from denota.linking.training.examples import make_examples
from denota.linking.training.held_out import as_query


@pytest.fixture
def tiles(shared_tiles, tmp_path):
    return KnowledgeBase(shutil.copytree(shared_tiles.folder, tmp_path / "tiles"))


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return write_bert(tmp_path_factory.mktemp("bert"))


def test_no_practice_query_is_left_in_what_it_searches(shared_tiles, tmp_path):
    examples = make_examples(shared_tiles.snapshot(), tmp_path, [], 1000, 0, verbatim=True)
    parts = [examples.tuning, examples.fitting, examples.validation]
    assert sum(len({example.right for example in part}) for part in parts) == 40
    for example in (example for part in parts for example in part):
        catalog = example.retriever.catalog
        assert (len(catalog.glosses), len(catalog.pictures)) == (80, 80)
        assert example.item.text not in set(catalog.glosses)
        assert example.item.image.name not in " ".join(catalog.pictures)


@given(st.text(max_size=80), st.lists(st.text(min_size=1, max_size=12), min_size=1, max_size=3), st.integers(0, 99))
def test_any_gloss_gives_a_query_or_none(gloss, names, seed):
    query = as_query(gloss, names, names, [gloss], np.random.default_rng(seed))
    assert query is None or query.strip()


def test_most_queries_describe_the_thing_without_naming_it():
    rng = np.random.default_rng(0)
    queries = [as_query("The ray is a flat fish; rays glide.", ["ray (fish)"], [], [], rng) for _ in range(100)]
    assert 65 < queries.count("a flat fish; glide.") < 95
    assert any("ray" in query for query in queries)


def test_an_interrupted_training_resumes_and_a_better_result_is_used(tiles, bert, monkeypatch, caplog, cli, tmp_path):
    """The picture model here is random, so the shipped weights trust it far too much, and training can do better."""
    monkeypatch.setattr(cascade, "_FEWEST_TO_TUNE", 5)
    monkeypatch.setattr(tuning, "CHECKPOINT_SECONDS", 0)
    before, real_save = tiles.tag("a flat red disc"), tuning.write_atomically

    def interrupted(*arguments):
        real_save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(tuning, "write_atomically", interrupted)
        assert cli("train", "--kb", tiles.folder, "--minutes", 2, "--cross-encoder", bert).status == 130
    assert tiles.tag("a flat red disc") == before

    report = tiles.train(minutes=2, cross_encoder=bert)
    assert "Resuming after 1 steps" in caplog.text
    assert report.kept and report.mrr_after > report.mrr_before
    assert tiles.info()["trained"][0]["queries"] == report.queries
    (kept,) = (tiles.folder / "trained").glob("*/")
    assert {"query_encoder", "cross_encoder", "fusion.npz", "in-use"} == {path.name for path in kept.iterdir()}
    after = tiles.tag("a flat red disc")
    assert after.iri.endswith("red-disc")
    assert after.candidates[0].scores["gloss"] != before.candidates[0].scores["gloss"]

    moved = KnowledgeBase(shutil.copytree(tiles.folder, tmp_path / "moved"))
    tiles.reset_training()
    assert (moved.tag("a flat red disc"), tiles.tag("a flat red disc")) == (after, before)
    assert not list((tiles.folder / "trained").iterdir())


def test_a_worse_result_is_not_kept(tiles, bert, monkeypatch):
    def spoiled(weights, *_):
        return weights | {"closer.text.linear": -fusion.shipped_weights()["closer.text.linear"]}

    monkeypatch.setattr(cascade, "fit_reranking", spoiled)
    before = tiles.tag("a flat red disc")
    assert not tiles.train(minutes=1, cross_encoder=bert).kept
    assert tiles.tag("a flat red disc") == before
    assert not list((tiles.folder / "trained").iterdir())


def test_the_papers_system_is_tuned_and_tabulated(tiles, bert, tmp_path, cli, monkeypatch):
    real = run._compared
    monkeypatch.setattr(run, "_compared", lambda *arguments: replace(real(*arguments), kept=True))
    tiles.split(tmp_path / "split", least=3)
    retriever = KnowledgeBase.build(
        tmp_path / "library", tmp_path / "split" / "library.ttl", picture_model=tiles.info()["picture_model"]
    )
    encoders = {"bi_encoder": bert, "cross_encoder": bert, "picture_encoder": write_resnet(tmp_path / "resnet")}
    retriever.train(tmp_path / "split" / "train.tsv", method="paper", minutes=0.2, **encoders)
    record = json.loads((retriever.folder / "trained" / "paper.json").read_bytes())
    assert record["tuned"] == list(encoders)
    first = retriever.tag("a flat red disc", tiles.folder / tiles.snapshot().catalog.pictures[0], method="paper")
    assert first.candidates[0].scores.keys() == {"tbm", "tcm", "ibm", "clip"}

    gold = tmp_path / "split" / "test.tsv"
    printed = cli("evaluate", gold, "--kb", retriever.folder, "--method", "paper", "--tables", "--glosses", 1)
    rows = {(row["table"], row["row"]): row for row in csv.DictReader(printed.out.splitlines(), delimiter="\t")}
    assert {
        ("stage", "TCM"),
        ("left out", "CLIP"),
        ("assembled", "K = 3"),
        ("sparse entities", "at most one gloss"),
    } < set(rows)
    retrieval = rows["stage", "text retrieval"]
    assert retrieval["hits@1"] == retrieval["hits@100"] != "0.0"


def test_pairs_come_from_a_table_and_from_accepted_tags_only(tiles, write):
    tiles.tag("round and scarlet", name="mine", save=True)
    assert not labelled_pairs(tiles.snapshot(), None)
    tiles.review_tags("mine", {1: Review(accepted="urn:denota:entity:red-disc")})
    pairs = labelled_pairs(tiles.snapshot(), write("pairs.csv", "text,entity\nlike the sky,blue-disc\na cat,\n"))
    assert [(item.text, len(right)) for item, right in pairs] == [
        ("like the sky", 1),
        ("a cat", 0),
        ("round and scarlet", 1),
    ]
    with pytest.raises(InputError, match=r"bad\.csv, line 2: .* is not an entity"):
        tiles.train(write("bad.csv", "text,entity\nx,no-such-tile\n"))


def test_too_little_to_train_on_is_said_and_a_longer_abstract_is_no_second_gloss(from_turtle):
    kb = from_turtle("""ex:a rdfs:label "cup" ; rdfs:comment "for tea to be drunk from", "has a handle to hold it by" .
        ex:b rdfs:label "pan" ; rdfs:comment "For frying." ; dbo:abstract "For frying. It is flat." .""")
    with pytest.raises(InputError, match=r"at least 30 entities .* there are 1"):
        kb.train()


@pytest.mark.parametrize(("record", "message"), [('{"format": 99}', "upgrade denota"), ("{", "train --reset")])
def test_a_record_that_cannot_be_used_is_named(tiles, write, record, message):
    write("tiles/trained/auto.json", record)
    with pytest.raises(KnowledgeBaseError, match=message):
        tiles.tag("a disc")
    tiles.reset_training()
    assert tiles.tag("a flat red disc").candidates
