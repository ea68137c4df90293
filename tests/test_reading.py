import csv
import io
import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import Literal, NamedNode, Store

from denota import InputError
from denota.io.rows import write_rows
from denota.io.tables import read_table
from denota.io.term_tables import read_terms
from denota.kg.iris import as_iri, canonical, dbpedia_iri, name_from_iri
from denota.linking.terms.mentions import Phrase, read_phrase
from denota.queries import bind, language_filter, select
from denota.text import name_key, split_camel_case, words

AWKWARD = ["NA", "null", "007", "AC/DC", "100%", "Café", '"} DROP ALL #', "salt, pepper; oil", "label"]


def texts(path, **options):
    return [term.text for term in read_terms(path, **options)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("title", [[], [["Labels of the robot"], []]])
def test_a_table_reads_the_same_however_it_was_saved(write, encoding, separator, title):
    text = io.StringIO()
    rows = [[at, term] for at, term in enumerate(AWKWARD)]
    csv.writer(text, delimiter=separator).writerows([*title, ["ID", " Term"], *rows[:3], ["", ""], *rows[3:], []])
    assert texts(write("terms.csv", text.getvalue().encode(encoding))) == AWKWARD


def test_a_spreadsheet_column(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["Inventory"], [], ["No.", "Thing"], *enumerate([*AWKWARD, 42])]:
        sheet.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert texts(tmp_path / "terms.xlsx", column="thing") == [*AWKWARD, "42"]


def test_a_text_list_keeps_its_lines(write):
    assert texts(write("terms.txt", "a, b\r\n\r\n c\t1\r\n\r\n")) == ["a, b", "", " c\t1"]


def test_one_column_without_a_header_loses_no_row(write):
    assert texts(write("terms.csv", "chair\nlabel\ntable\n")) == ["chair", "label", "table"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "no column is called 'term'.*--column"),
        ("term,n\nchair,1\nsalt, pepper,2\n", "line 3: 3 values"),
        ('term\n"chair\ntable\n', "line 2.*quotation"),
        (b"\x89PNG\0\0\0", "not a text file"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(write, content, message):
    with pytest.raises(InputError, match=rf"terms\.csv.*{message}"):
        read_terms(write("terms.csv", content))


def test_unquoted_tsv_may_hold_quotation_marks(write):
    assert texts(write("terms.tsv", 'term\tn\n"Big" bed\t1\n12" pizza\t2\n')) == ['"Big" bed', '12" pizza']


@pytest.mark.parametrize(
    ("name", "rows"), [("sun397.txt", 397), ("places365.txt", 365), ("ade20k_objects150.csv", 150)]
)
def test_published_lists(data, name, rows):
    names = [read_phrase(text).name for text in texts(data / "labels" / name)]
    assert len(names) == rows
    assert all(re.fullmatch("[a-z -]+", name) for name in names)


@pytest.mark.parametrize(
    ("term", "phrase"),
    [
        ("/c/car_interior/backseat 12", Phrase("car interior", "backseat")),
        ("building;edifice", Phrase("building", synonyms=("edifice",))),
        ("Bowl-Mixing", Phrase("Bowl", "Mixing", unsplit="Bowl-Mixing")),
        ("KBQuerying", Phrase("KB Querying")),
        ("TUM_Rosie", Phrase("TUM Rosie")),
        *((same, Phrase(same)) for same in ("PR2", "AC/DC", "a/c unit", "T-Shirt", "DVDs")),
    ],
)
def test_phrases(term, phrase):
    assert read_phrase(term) == phrase


def test_one_spelling_for_each_iri():
    spellings = ["dbr:Caf%C3%A9", "dbr:Café", "https://en.wikipedia.org/wiki/Café", "https://dbpedia.org/page/Café"]
    assert set(map(as_iri, spellings)) == {"http://dbpedia.org/resource/Café"}
    assert [dbpedia_iri(title)[28:] for title in ("AC/DC", "R&B", "Why?", "100%")] == [
        "AC/DC",
        "R&B",
        "Why%3F",
        "100%25",
    ]


@given(st.text(st.characters(codec="utf-8", exclude_characters=" _"), min_size=1))
def test_any_title_gives_a_valid_stable_iri_that_gives_it_back(title):
    iri = NamedNode(dbpedia_iri(title)).value
    assert canonical(iri) == iri
    assert name_from_iri(iri) == title


@given(st.text())
def test_normalising_is_stable(text):
    assert words(" ".join(words(text))) == words(text)
    assert split_camel_case(text).replace(" ", "") == text.replace(" ", "")
    if words(text):
        assert name_key(f" {text}_") == name_key(text)
    assert read_phrase(text).name == " ".join(read_phrase(text).name.split())


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Z"])).map("x{} y".format), min_size=1))
def test_what_we_write_we_read_back(tmp_path_factory, terms):
    for format in ("csv", "tsv", "jsonl"):
        path = tmp_path_factory.getbasetemp() / f"round-trip.{format}"
        with path.open("w", encoding="utf-8") as file:
            write_rows([{"term": term, "n": at} for at, term in enumerate(terms)], format, file)
        assert [row.text("term") for row in read_table(path, ["term"]).rows] == terms


def test_no_cell_is_a_formula():
    out = io.StringIO()
    write_rows([{"a": "=1+1", "b": "@x", "c": -0.5, "d": "-2+3"}], "csv", out)
    assert out.getvalue().splitlines()[1] == "'=1+1,'@x,-0.5,'-2+3"


@given(st.text())
def test_a_bound_value_cannot_change_a_query(text):
    assert not list(select(Store(), "build/all_texts", path=NamedNode("urn:p"), in_language=language_filter(text)))
    with pytest.raises(TypeError):
        bind("build/all_texts", path=text, language=Literal("en"))
