import io
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from denota import InputError, KnowledgeBase, TagInput
from denota.cli.demo import draw_umbrella
from denota.io.pictures import decode
from denota.kg import embeddings
from denota.kg.settings import CROSS_ENCODER
from denota.starter import SOURCES

THINGS = """id,name,gloss,picture
stripes,pattern one,a sample of cloth,stripes.png
dots,pattern two,a sample of cloth,dots.png
umbrella,umbrella,a folding canopy against the rain,
c,vitamin C,a nutrient,
d,vitamin D,a nutrient,
"""


def pattern(kind, shift=0):
    picture = Image.new("RGB", (240, 160), "white")
    pen = ImageDraw.Draw(picture)
    for x in range(shift, 240, 40):
        if kind == "stripes":
            pen.rectangle([x, 0, x + 18, 160], "navy")
        for y in range(10, 160, 40) if kind == "dots" else []:
            pen.ellipse([x, y, x + 20, y + 20], "red")
    return picture


def encoded(picture, format, **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def things(tmp_path_factory):
    folder = tmp_path_factory.mktemp("things")
    for kind in ("stripes", "dots"):
        pattern(kind).save(folder / f"{kind}.png")
    (folder / "things.csv").write_text(THINGS)
    return KnowledgeBase.build(folder / "kb", folder / "things.csv")


@pytest.mark.parametrize(
    ("text", "label"), [("an iron tower in Paris", "Eiffel Tower"), ("it keeps my food cold", "Refrigerator")]
)
def test_a_text_finds_its_entity(starter, text, label):
    tag = starter.tag(text)
    assert tag.label == label
    assert [c.score for c in tag.candidates] == sorted((c.score for c in tag.candidates), reverse=True)
    assert len(tag.candidates) == 10


def test_the_picture_decides_between_equal_glosses(things):
    for kind in ("stripes", "dots"):
        first = things.tag("a sample of cloth", pattern(kind, shift=9)).candidates[0]
        assert first.iri.endswith(kind)
        assert {"bm25", "gloss", "name", "picture", "caption"} <= first.scores.keys()
        assert (things.folder / first.picture).is_file()


def test_an_entity_with_no_picture_is_found_by_a_picture(things, tmp_path):
    draw_umbrella(tmp_path / "drawing.png")
    assert things.tag(image=tmp_path / "drawing.png").label == "umbrella"


@pytest.mark.parametrize(
    ("text", "label"),
    [("my old toaster on the kitchen counter", "Toaster"), ("a photo of a dog", "Dog"), ("red umbrella", "Umbrella")],
)
def test_a_caption_that_names_a_thing_finds_it(starter, text, label):
    assert starter.tag(text).candidates[0].label == label


def test_a_limit_finds_what_the_whole_search_would_never_reach(from_turtle):
    birds = "".join(f'ex:b{n} rdfs:label "crane {n}" ; rdfs:comment "a tall wading bird" .' for n in range(150))
    kb = from_turtle(
        birds + 'ex:digger rdfs:label "digger" ; a ex:Machine ; ex:wheels 4 . ex:saw rdfs:label "saw" ; a ex:Machine .'
    )
    assert len(kb.tag("a tall wading bird", type="http://example.org/Machine").candidates) == 2
    (only,) = kb.tag("a tall wading bird", where="?entity <http://example.org/wheels> 4").candidates
    assert only.label == "digger"
    with pytest.raises(InputError, match="no entity is within"):
        kb.tag("bird", where="?entity a owl:Nothing")


def test_the_parent_decides_between_equal_glosses(from_turtle):
    kinds = {"bird": "ex:a", "machine": "ex:b"}
    kb = from_turtle(
        "".join(
            f'ex:{kind} rdfs:label "{kind}" . {crane} rdfs:label "crane" ; rdfs:comment "tall, with a long neck" ;'
            f" skos:broader ex:{kind} ."
            for kind, crane in kinds.items()
        )
    )
    for kind, crane in kinds.items():
        assert kb.tag(f"a tall {kind} with a long neck").candidates[0].iri.endswith(crane[2:].replace(":", "/"))


def test_the_cross_encoder_reads_only_close_calls(starter):
    def crossed(text):
        return sum("cross" in c.scores for c in starter.tag(text, cross_encoder=CROSS_ENCODER).candidates)

    assert crossed("an iron tower in Paris") == 0
    assert 2 <= crossed("something to sit on") <= 5


def test_nonsense_gets_candidates_but_no_entity(starter):
    tag = starter.tag("zzqx")
    assert (tag.iri, len(tag.candidates)) == (None, 10)


def test_one_letter_words_count_and_unknown_words_match_nothing(things):
    assert things.tag("vitamin D").candidates[0].label == "vitamin D"
    unknown = things.tag("zzqx", top=100)
    assert [candidate.scores["bm25"] for candidate in unknown.candidates] == [0] * 5


def test_a_bad_row_stops_nothing_and_shifts_nothing(things, write, tmp_path):
    write("cut.jpg", encoded(pattern("dots"), "JPEG")[:900])
    pattern("dots", 5).save(tmp_path / "dots.jpg")
    batch = write("batch.csv", "Number,Photo,Caption\n007,cut.jpg,rain cover\n8,gone.png,\n9,,\n10,dots.jpg,\n")
    cut, gone, empty, good = things.tag_file(batch)
    assert (cut.candidates[0].label, cut.columns) == ("umbrella", {"Number": "007"})
    assert "cut.jpg" in cut.problem
    assert "no such file" in gone.problem
    assert empty.iri is None
    assert good.candidates[0].iri.endswith("dots")
    with pytest.raises(InputError, match=r"gone\.png: no such file"):
        things.tag("text", tmp_path / "gone.png")


def test_a_result_does_not_depend_on_its_batch(starter):
    texts = ["a striped horse", "something long to sit on with the family", "tea"]
    assert starter.tag_many(map(TagInput, texts))[1] == starter.tag(texts[1])


def test_a_saved_tag_depicts_and_is_no_evidence(things, tmp_path):
    kb = KnowledgeBase(shutil.copytree(things.folder, tmp_path / "copy"))
    draw_umbrella(tmp_path / "drawing.png")
    tag = kb.tag("against the rain", tmp_path / "drawing.png", save=True)
    (row,) = kb.query("SELECT * { ?picture foaf:depicts ?entity ; dn:file ?file . ?text foaf:topic ?entity }")
    assert row["entity"] == tag.iri
    assert (kb.folder / row["file"]).is_file()
    assert not kb.query("ASK { ?a owl:sameAs ?b }")
    assert kb.tag("against the rain", tmp_path / "drawing.png").candidates == tag.candidates


def _turned(picture):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(picture.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)


def _transparent(picture):
    pixels = np.array(picture.convert("RGBA"))
    pixels[pixels[..., :3].min(-1) == 255] = 0
    return encoded(Image.fromarray(pixels), "PNG")


@pytest.mark.parametrize(
    "saved",
    [
        _turned,
        _transparent,
        lambda picture: encoded(picture.convert("CMYK"), "JPEG"),
        lambda picture: encoded(Image.fromarray(np.array(picture.convert("L"), np.uint16) * 257), "PNG"),
        *(lambda picture, format=format: encoded(picture, format) for format in ("WEBP", "GIF", "HEIF", "TIFF")),
    ],
)
def test_every_format_decodes_to_what_a_person_sees(saved):
    original = decode(encoded(pattern("stripes"), "PNG"))
    seen = decode(saved(original))
    assert np.abs(np.array(seen.convert("L"), int) - np.array(original.convert("L"))).mean() < 4


def test_a_huge_picture_is_refused_before_it_is_decoded():
    with pytest.raises(InputError, match="million pixels"):
        decode(encoded(Image.new("1", (9400, 9400)), "PNG"))


def test_everyday_work_imports_neither_torch_nor_faiss(things):
    script = """
import sys, denota
assert "numpy" not in sys.modules
kb = denota.KnowledgeBase(sys.argv[1])
kb.link(["umbrella"]), kb.tag("cloth", sys.argv[2])
assert not {"torch", "faiss"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script, things.folder, things.folder.parent / "dots.png"], check=True)


def test_a_knowledge_base_too_large_to_embed_is_searched_by_meaning_too(tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "MAX_TEXTS", 10)
    kb = KnowledgeBase.build(tmp_path / "kb", *SOURCES)
    assert not kb.report.encoded
    first = kb.tag("puppy").candidates[0]
    assert (first.label, first.scores["bm25"]) == ("Dog", 0)
