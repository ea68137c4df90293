"""Every reader of tables gives the same result for a file however people saved it, and terms stay what they are."""

import csv
import io
import json

import openpyxl
import pytest
from PIL import Image
from pyoxigraph import RdfFormat, parse
from test_reading import AWKWARD

from denota import InputError, KnowledgeBase
from denota.io.inputs import read_batch
from denota.io.tables import whole_number
from denota.io.term_tables import read_terms
from denota.kg.sources.entity_tables import read_entity_table
from denota.kg.sources.ingest import Ingest
from denota.linking.evaluation import gold_in, read_gold_table
from denota.linking.gold import read_mappings
from denota.ontologies.documents import read_document

PLAIN = {"method": "redirect"}


def delimited(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def spreadsheet(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["Stock"], [], *rows]:
        book.active.append([None, *row])
    book.save(content)
    return content.getvalue()


def markdown(rows):
    return "".join(
        f"| {line} |\n" for line in delimited([rows[0], [":--"] * len(rows[0]), *rows[1:]], "|").splitlines()
    )


SAVED = {
    "semicolons.csv": lambda rows: delimited(rows, ";"),
    "tabs.tsv": lambda rows: delimited(rows, "\t"),
    "tabs.csv": lambda rows: delimited(rows, "\t"),
    "excel.CSV": lambda rows: ("sep=;\r\n" + delimited(rows, ";", lineterminator="\r\n")).encode("utf-8-sig"),
    "old-mac.csv": lambda rows: delimited(rows, lineterminator="\r"),
    "unicode.tsv": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "western.csv": lambda rows: delimited(rows).encode("cp1252"),
    "quoted.csv": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "titled.csv": lambda rows: delimited([["Our stock", "", ""], ["January"], [], *rows]),
    "gaps.csv": lambda rows: delimited([[], *rows[:2], ["", ""], [], *rows[2:], ["", "", ""]]),
    "shouting.csv": lambda rows: delimited([[f" {name.upper()} " for name in rows[0]], *rows[1:]]),
    "fenced.csv": lambda rows: f"```csv\n{delimited(rows)}```\n",
    "markdown.csv": markdown,
    "sheet.xlsx": spreadsheet,
    "lines.jsonl": lambda rows: "\n\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]),
}
READERS = {
    ("term", "description"): lambda file, kb: read_terms(file),
    ("name", "gloss"): lambda file, kb: list(read_entity_table(Ingest(file, kb.folder, kb.snapshot().settings, []))),
    ("text", "image"): lambda file, kb: read_batch(file),
    ("term", "exact"): lambda file, kb: gold_in(kb.snapshot(), read_gold_table(file)),
    ("object", "scene", "count"): lambda file, kb: read_document(file, kb.snapshot().settings, {}, "n").terms,
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("header", READERS, ids="-".join)
def test_an_untidy_table_reads_as_a_clean_one(starter, write, header, name):
    rows = [header, *([term, f"Café {at}", 1200 + at][: len(header)] for at, term in enumerate(AWKWARD))]
    clean = READERS[header](write("clean.csv", delimited(rows)), starter)
    assert len(clean) >= len(AWKWARD)
    assert READERS[header](write(name, SAVED[name](rows)), starter) == clean


def test_a_fence_around_a_list_is_no_term_and_shifts_no_line(write):
    assert [term.text for term in read_terms(write("a.txt", "```\r\nchair\r\n```\r\n"))] == ["", "chair"]
    with pytest.raises(InputError, match="line 4: 2 values"):
        read_terms(write("a.csv", "\n```csv\nterm\na,b\n```"))


def test_a_markdown_table_of_one_column(write):
    assert [term.text for term in read_terms(write("a.csv", markdown([["term"], ["chair"]])))] == ["chair"]


def test_whole_numbers_as_spreadsheets_write_them():
    for written in ("1200", "1200.0", "1,200", "1.200,00", "1 200", "1.2E+03", "1,2e3", "１２００"):
        assert whole_number(written) == 1200
    for other in ("", "1.5", "1.25E+01", "-3", "NaN", "1e999999", "12,00,0"):
        assert whole_number(other) is None


def test_a_parent_written_as_a_float_is_found(write, tmp_path):
    table = write("a.csv", "id,name,parent\n1,thing,\n2,cup,1.0\n3,part,\n3.0,chapter,\n4,page,3.0\n")
    rows = KnowledgeBase.build(tmp_path / "kb", table, embed="lazy").query(
        "SELECT ?name { [] skos:broader/skos:prefLabel ?name } ORDER BY ?name"
    )
    assert [row["name"] for row in rows] == ["chapter", "thing"]


@pytest.mark.parametrize(
    "ending", ["csv", "tsv", "jsonl", "sssom.tsv", "ttl", "nt", "owl", "jsonld", "nq", "trig", "ofn", "owx"]
)
def test_terms_stay_what_they_are_through_every_format(kb, tmp_path, ending):
    terms = [*AWKWARD, "=1+1", "'=1+1", "-ing", "'tis"]
    kb.link(terms, name="mine", save=True, **PLAIN)
    kb.export(None, out := tmp_path / f"out.{ending}", name="mine")
    if ending == "sssom.tsv":
        back = [mapping.term.text for mapping in read_mappings(out)]
    else:
        back = [link.term for link in kb.link_file(out, **PLAIN)]
    assert sorted(back) == sorted(terms)


def test_what_is_left_of_a_dump_with_invalid_lines_exports_strictly(write, tmp_path):
    names = ("Cup", "100%", '"Big"_Bed', "A\\nB", "Why%3F")
    dump = "".join(f'<http://dbpedia.org/resource/{name}> <http://schema.org/name> "x" .\n' for name in names)
    KnowledgeBase.build(tmp_path / "kb", write("a.nt", dump), embed="lazy").dump(out := io.BytesIO())
    subjects = {quad.subject.value for quad in parse(out.getvalue(), RdfFormat.N_QUADS)}
    assert {iri.rpartition("/")[2] for iri in subjects if "dbpedia" in iri} == {"Cup", "Why%3F"}


def test_bad_and_missing_pictures_shift_no_vector_and_a_new_entity_needs_only_its_own(write, tmp_path):
    def picture(name, mode, colour, size=40):
        Image.new("RGB", (size, size), colour).convert(mode).save(tmp_path / name)
        return tmp_path / name

    write("cut.jpg", picture("whole.jpg", "RGB", "grey").read_bytes()[:-40])
    write("page.jpg", "<html>")
    picture("dot.png", "RGB", "white", size=1)
    good = {"cherry": picture("cmyk.jpg", "CMYK", "red"), "sky": picture("rgba.png", "RGBA", "blue")}
    table = """name,gloss,pictures
    cherry,a fruit,cut.jpg|cmyk.jpg
    kettle,a pot for boiling water,page.jpg|gone.png
    sky,the air above,dot.png|rgba.png
    """
    kb = KnowledgeBase.build(tmp_path / "kb", write("a.csv", table))
    assert [item.place.removeprefix("picture ") for item in kb.skipped()] == [
        "cut.jpg",
        "page.jpg",
        "gone.png",
        "dot.png",
    ]
    assert kb.tag("it boils water").candidates[0].label == "kettle"

    good["lawn"] = picture("lawn.png", "RGB", "green")
    assert set(kb.add(write("b.csv", "name,gloss,picture\nlawn,mown grass,lawn.png\n")).encoded.values()) == {1}
    for label, file in good.items():
        assert kb.tag(image=file).candidates[0].label == label
