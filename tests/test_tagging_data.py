import csv
import json

import pytest
from PIL import Image

from denota import InputError, KnowledgeBase
from denota.io.pictures import picture_bytes

KETTLE, POT = "bn:00000001n", "bn:00000002n"


@pytest.fixture
def dataset(write, tmp_path, shared_tiles):
    """Writes a folder of JSON files with two pictures, and builds from it."""

    def build(files, **options):
        for name, content in files.items():
            write(f"set/{name}", content if isinstance(content, str) else json.dumps(content))
        for name, colour in (("aa01", "red"), ("bb02", "blue")):
            write(f"set/images/{name[:2]}/{name}.jpg", picture_bytes(Image.new("RGB", (40, 40), colour)))
        model = shared_tiles.info()["picture_model"]
        return KnowledgeBase.build(tmp_path / "kb", tmp_path / "set", picture_model=model, embed="lazy", **options)

    return build


NODES = {
    KETTLE: {"ms": "WIKI:EN:Tea_kettle", "se": ["Tea_kettle", "boiler"], "ims": ["aa01", "cc03"], "more": 1},
    POT: {"ms": "pot"},
}
WHOLE = {
    "gloss_files/nodes.glosses.json": [
        {"available_languages": ["en", "de"]},
        {KETTLE: {"en": ["boils water", ""], "de": ["kocht Wasser"]}},
    ]
}
BY_LINE = {
    "gloss_files/glosses.en.txt": "boils water\n\n",
    "gloss_files/glosses.en.txt.bnids": f"{KETTLE}\n{POT}\n",
    "gloss_files/glosses.de.txt": "kocht Wasser\n",
    "gloss_files/glosses.de.txt.bnids": f"{KETTLE}\n",
}


@pytest.mark.parametrize("glosses", [WHOLE, BY_LINE])
def test_visualsem_brings_names_languages_relations_and_pictures(dataset, glosses):
    tuples = {POT: [{"s": KETTLE, "r": "is-a", "r_id": 0}], KETTLE: [{"s": POT, "r": "used_by", "r_id": 4}]}
    kb = dataset({"nodes.v2.json": NODES, "tuples.v2.json": tuples, **glosses})
    assert [kb.info()[key] for key in ("entities", "names", "glosses", "pictures")] == [2, 3, 1, 1]
    assert "cc03" in kb.report.skipped[0].place
    assert kb.query("""ASK { ?kettle skos:prefLabel "Tea kettle" ; skos:definition "kocht Wasser"@de ;
                             skos:broader ?pot . ?pot <urn:denota:relation:used-by> ?kettle }""")


def test_mmet_gives_its_library_and_its_pairs_score_it(dataset, tmp_path):
    kb = dataset(
        {
            "library_text.json": [
                {"text": "boils water for tea", "node": KETTLE, "name": "kettle"},
                {"text": "holds a plant", "node": POT, "name": "pot"},
            ],
            "library_image.json": [{"image": "aa01", "node": KETTLE, "name": "kettle"}],
            "dev_data.json": [{"text": "a plant grows in it", "image": "bb02.jpg", "node": POT, "name": "pot"}],
        }
    )
    assert [kb.info()[key] for key in ("entities", "glosses", "pictures")] == [2, 2, 1]
    figures = kb.evaluate(tmp_path / "set" / "dev_data.json").figures
    assert (figures["queries"], figures["hits@3"]) == (1, 100)


def test_a_dataset_of_another_shape_is_named(dataset):
    with pytest.raises(InputError, match=r"library_text\.json: .* an item has no 'node'"):
        dataset({"library_text.json": [{"text": "x"}]})


def test_a_split_is_seeded_and_shares_nothing(shared_tiles, tmp_path, cli):
    def split(name, seed):
        assert cli("split", "--kb", shared_tiles.folder, "-o", tmp_path / name, "--seed", seed).status == 0
        return {file.name: file.read_text() for file in (tmp_path / name).glob("*.t*")}

    files = split("first", 1)
    assert files == split("again", 1) != split("other", 2)
    parts = [list(csv.DictReader(files[f"{p}.tsv"].splitlines(), delimiter="\t")) for p in ("train", "dev", "test")]
    assert list(map(len, parts)) == [40, 20, 20]
    held = [row[column] for part in parts for row in part for column in ("text", "image")]
    assert len(set(held)) == 160
    assert not any(item in files["library.ttl"] for item in held)
    assert "exists" in cli("split", "--kb", shared_tiles.folder, "-o", tmp_path / "first").err


def test_the_default_tagger_has_tables_too(shared_tiles, tmp_path):
    shared_tiles.split(tmp_path / "split")
    rows = shared_tiles.evaluate(tmp_path / "split" / "dev.tsv", tables=True).tables
    assert {"first stage", "whole system", "picture", "text"} <= {row["row"] for row in rows}
    assert next(row for row in rows if row["row"] == "picture")["hits@1"] > 90
