"""The rest of a row as evidence, facts that come back, and corrections that go in."""

import csv
import datetime
import io
import logging
import shutil
from unittest.mock import ANY

import openpyxl
import pandas
import pytest
from conftest import PREFIXES
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import Literal

from denota import InputError, KnowledgeBase, Review, Term
from denota.kg.iris import XSD
from denota.linking.rows.values import Fit, fit, literal_fact, read_cell, resource_fact

EX = "http://example.org/"
CITIES = [
    ("Cambridge", "UK", 145_700),
    ("Cambridge, Massachusetts", "US", 118_403),
    ("London", "UK", 8_799_800),
    ("London, Ontario", "CA", 422_324),
    ("Boston", "US", 675_647),
    ("Boston, Lincolnshire", "UK", 45_339),
    ("Toronto", "CA", 2_794_356),
    ("Leeds", "UK", 536_280),
    ("Denver", "US", 715_522),
]
WORLD = """@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
ex:UK a dbo:Country ; rdfs:label "United Kingdom" . ex:US a dbo:Country ; rdfs:label "United States" .
ex:CA a dbo:Country ; rdfs:label "Canada" . ex:film a dbo:Film ; rdfs:label "Denver" .
ex:p1 a dbo:Person ; rdfs:label "Tobin Marsh" ; ex:born "1877-07-09"^^xsd:date .
ex:p2 a dbo:Person ; rdfs:label "Tobin Marsh" ; ex:born "1931-01-05"^^xsd:date .
ex:p3 a dbo:Person ; rdfs:label "Alma Verrill" ; ex:born "1950-03-02"^^xsd:date .
""" + "".join(
    f'ex:c{at} a dbo:City ; rdfs:label "{name}" ; dbo:country ex:{country} ; dbo:populationTotal {size} .'
    for at, (name, country, size) in enumerate(CITIES)
)
SHEET = (
    'Rank,City,Land,People\n1,Cambridge,USA,118k\n2,Cambridge,UK,\n3,London,,"422,000"\n4,Toronto,Canada,2.8 million\n'
)
SHEET += "5,Leeds,UK,536280\n6,Denver,,\n"


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    (folder / "world.ttl").write_text(PREFIXES + WORLD)
    return KnowledgeBase.build(folder / "kb", folder / "world.ttl")


@pytest.fixture
def world(shared_world, tmp_path):
    return KnowledgeBase(shutil.copytree(shared_world.folder, tmp_path / "world"))


def same(links):
    return [link.iri.removeprefix(EX) if link.relation == "same" else None for link in links]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    ("cell", "fact", "expected"),
    [
        *(
            (cell, Literal("1931-01-05", datatype=XSD.date), Fit.AGREE)
            for cell in ("1931", "5.1.1931", "Jan 5, 1931", "01/05/31", "1931-01-05T00:00:00Z", "5. Januar 1931")
        ),
        ("1931-05-01", Literal("1931-01-05", datatype=XSD.date), Fit.NEAR),
        ("1877", Literal("1931-01-05", datatype=XSD.date), Fit.CONFLICT),
        ("1900", Literal(1931), Fit.CONFLICT),
        *(
            (cell, Literal(1_219_912), Fit.AGREE)
            for cell in (
                "1,219,912",
                "1.219.912",
                "1 220 000",
                "1.2 million",
                "1,2 mn",
                "1.22E+06",
                "$1,219,912.00 (2008)",
            )
        ),
        *((cell, Literal(1.85), Fit.AGREE) for cell in ("1,85", "185 cm", "6'1\"")),
        ("-1.85", Literal(1.85), Fit.CONFLICT),
        ("unknown size", Literal(3), Fit.UNKNOWN),
        ("7804", Literal("007804"), Fit.AGREE),
        ("15", Literal("1.5"), Fit.CONFLICT),
        ("15 mm", Literal("1.5 A"), Fit.CONFLICT),
        ("1,5 cm", Literal("15 mm"), Fit.AGREE),
        ("7805", Literal("007804"), Fit.CONFLICT),
    ],
    ids=str,
)
def test_values_are_compared_as_people_write_them(cell, fact, expected):
    assert fit(read_cell(cell), literal_fact(fact)) == expected


def test_names_are_compared_as_people_write_them():
    def agrees(cell, label):
        return fit(read_cell(cell), resource_fact(EX + "x", label)) == Fit.AGREE

    assert all(
        agrees(*pair)
        for pair in [
            ("U.S.A.", "United States"),
            ("Pilkey, Dav", "Dav Pilkey"),
            ("French; English", "English language"),
            (EX + "x", "x"),
        ]
    )
    assert not any(agrees(*pair) for pair in [("Virginia", "West Virginia"), ("Austria", "Australia")])


@given(number=st.integers(2101, 10**14), separator=st.sampled_from(["", ",", ".", " ", "'"]), junk=st.text(max_size=30))
def test_any_whole_number_is_read_and_no_cell_is_an_error(number, separator, junk):
    assert (
        fit(read_cell(f"{number:,}".replace(",", separator)), literal_fact(Literal(number)), exactly=True) == Fit.AGREE
    )
    assert fit(read_cell(junk), literal_fact(Literal(junk))) in Fit


def test_the_columns_are_worked_out_and_settle_namesakes(world, write, caplog):
    caplog.set_level(logging.INFO, "denota")
    file = write("a.csv", SHEET)
    assert same(world.link_file(file, column="City")) == ["c1", "c0", "c3", "c6", "c7", "c8"]
    assert all(
        found in caplog.text
        for found in ("type City", "'Land' states dbo:country", "'People' states dbo:populationTotal")
    )
    assert "'Rank'" not in caplog.text
    assert same(world.link_file(file, column="2", ignore=["land", "People"]))[:3] == ["c0", "c0", "c2"]


def test_one_row_is_enough_and_a_stated_conflict_forbids_an_identity(world, write, cli):
    assert same(world.link([Term("Tobin Marsh", columns={"year": 1931})])) == ["p2"]
    file = write("a.csv", "name,when\nAlma Verrill,1802\n")
    assert same(world.link_file(file)) == ["p3"]
    assert "\tsame\t" not in (out := cli("link", file, "--kb", world.folder, "--match", f"when={EX}born").out)
    assert "its when conflicts" in out
    with pytest.raises(InputError, match="names the column 'born'"):
        world.link_file(file, match={"born": "born"})


def test_a_column_that_means_nothing_changes_nothing(starter):
    terms = ["settee", "wood_chair", "mouse", "keyboard", "zzqx", "crane"]
    rows = [Term(text, columns={"price": f"{at}9.99", "rank": at, "owner": "Kim"}) for at, text in enumerate(terms)]
    assert starter.link(rows) == starter.link(terms)


def test_without_facts_the_cells_are_context(from_turtle):
    kb = from_turtle(
        """ex:a rdfs:label "Perth" ; rdfs:comment "The capital of Western Australia." .
        ex:b rdfs:label "Perth (city)" ; rdfs:comment "A city on the Tay in Scotland." ."""
    )
    assert same(kb.link([Term("Perth", columns={"where": place}) for place in ("Scotland", "Australia")])) == ["b", "a"]


def test_rows_of_one_text_are_saved_reviewed_and_exported_apart(world, write):
    links = world.link_file(file := write("a.csv", SHEET), column="City", save=True)
    assert not world.query("ASK { ?term owl:sameAs ?a, ?b FILTER (?a != ?b) }")
    world.review("a.csv", {links[0].input: Review(unlinkable=True)})
    assert same(world.export(file, io.BytesIO(), format="csv", column="City"))[:2] == [None, "c0"]
    world.review("a.csv", {Term("Cambridge"): Review(EX + "c7")})
    assert same(world.link_file(file, column="City"))[:2] == ["c7", "c7"]
    world.undo("a.csv")
    assert same(world.link_file(file, column="City"))[:2] == [None, "c0"]


def test_a_catalogues_columns_are_facts_and_its_namesakes_apart(write, tmp_path, cli):
    catalogue = write("parts.csv", "name,code,price\nHex bolt,007,1.5\nHex bolt,008,12\nWing nut,009,\n")
    kb = KnowledgeBase.build(tmp_path / "kb", catalogue)
    links = kb.link([Term("hex bolt", columns={"SKU": "8"}), "wing nut"], match={"sku": "code"}, add=["price", "code"])
    assert [(link.relation, link.facts) for link in links] == [
        ("same", {"price": "12", "code": "008"}),
        ("same", {"price": None, "code": "009"}),
    ]
    assert kb.query("SELECT (SUM(?price) AS ?sum) { [] <urn:denota:column:price> ?price }") == [{"sum": 13.5}]
    assert "did you mean price?" in cli("link", "--kb", kb.folder, "--add", "prize", stdin="nut").err


def test_a_spreadsheet_comes_back_as_it_was_with_facts(world, tmp_path, cli):
    rows = [
        ("No.", "label", "Seen", "Note"),
        ("007", "Toronto", datetime.datetime(2024, 2, 1), "=1+1"),
        (8, "zzqx", None, "12"),
        (9.5, None, None, "-x"),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["D2"].data_type = "s"
    book.save(tmp_path / "a.xlsx")
    arguments = [
        "link",
        tmp_path / "a.xlsx",
        "--kb",
        world.folder,
        "--add",
        "dbo:country",
        "--add",
        "name",
        "-o",
        tmp_path / "b.xlsx",
    ]
    assert cli(*arguments).status == cli(*arguments).status == 0
    sheet = (book := openpyxl.load_workbook(tmp_path / "b.xlsx")).active
    assert [row[:4] for row in sheet.values] == rows and sheet["D2"].data_type == "s"
    assert [row[-3:] for row in sheet.values] == [
        ("entity_status", "dbo:country", "entity_name"),
        ("linked", "Canada", "Toronto"),
        ("unlinked", None, None),
        ("unreadable", None, None),
    ]
    book.save(tmp_path / "b.xlsx")
    assert "not just an earlier export" in cli(*arguments).err


def test_earlier_results_are_no_evidence_for_themselves(world, write, tmp_path):
    world.export(write("a.csv", "name,n\nLondon,1\n"), tmp_path / "b.csv", add=["dbo:country"])
    (link,) = world.link_file(write("c.csv", (tmp_path / "b.csv").read_text().replace("United Kingdom", "Canada")))
    assert link == world.link(["London"])[0]


def test_a_csv_file_opens_in_excel(world, write, tmp_path):
    world.export(write("a.csv", "name,note\nLeeds,café\n"), tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_bytes().startswith(b"\xef\xbb\xbfname,note,entity_iri")


@pytest.mark.parametrize("is_saved", [True, False])
@pytest.mark.parametrize("command", ["link", "export"])
def test_only_changed_or_marked_rows_of_results_become_decisions(command, is_saved, world, write, cli):
    file = write("a.csv", SHEET.replace("City", "name") + "7,Boston,US,\n8,zzqx,,\n9,Alma Verrill,,\n")
    out = cli(command, file, "--kb", world.folder, "--format", "csv").out
    if is_saved:
        world.link_file(file, save=True)
    assert world.load_reviews("a.csv", write("unchanged.csv", out)) == {}
    rows, prefix = rows_of(out), "entity_" * (command == "export")
    edits = [
        ("iri", EX + "c5"),
        ("status", "OK"),
        ("iri", ""),
        ("relation", "broader"),
        ("status", "rejected"),
        ("iri", "Nowhere"),
        None,
        ("label", "Leeds"),
    ]
    for row, edit in zip(rows, edits, strict=False):
        row |= {prefix + edit[0]: edit[1]} if edit else {}
    writer = csv.DictWriter(edited := io.StringIO(), rows[0], delimiter=";")
    writer.writeheader()
    writer.writerows(reversed(rows))
    outcome = cli("review", write("edited.csv", edited.getvalue()), "--name", "a.csv", "--kb", world.folder)
    decided = world.link_file(file)
    cli("review", file.with_name("edited.csv"), "--name", "a.csv", "--kb", world.folder)
    assert world.link_file(file) == decided
    assert "edited.csv, line 5: 'Nowhere' is no entity" in outcome.err
    assert [(link.status, link.label, link.relation) for link in world.link_file(file)] == [
        ("reviewed", "Boston, Lincolnshire", "same"),
        ("reviewed", "Cambridge", "same"),
        ANY,
        ("reviewed", "Toronto", "broader"),
        ANY,
        ("linked", "Denver", "same"),
        ("linked", "Boston", "same"),
        ("reviewed", "Leeds", "same"),
        ("linked", "Alma Verrill", "same"),
    ]
    assert not {"London, Ontario", "Leeds"} & {link.label for link in world.link_file(file)[2:5]}


def test_results_of_another_run_are_nobodys_decisions(world, write, cli):
    file = write("a.csv", "name,land\nCambridge,United States\n")
    out = cli("link", file, "--kb", world.folder, "--format", "csv").out
    world.link_file(file, save=True, ignore=["land"])
    with pytest.raises(InputError, match=r"line 2: .* another run"):
        world.load_reviews("a.csv", write("old.csv", out))


def test_any_table_of_term_and_entity_is_decisions(world, write, caplog):
    table = f"term,entity\nbig smoke,London\nthe six,{EX}c6\nnowhere,none\nblank,\n"
    table += "twice,Leeds\ntwice,Toronto\nmarsh,Tobin Marsh\n"
    assert world.load_reviews("a", write("a.csv", table)) == {
        Term("big smoke"): Review(EX + "c2"),
        Term("the six"): Review(EX + "c6"),
        Term("nowhere"): Review(unlinkable=True),
    }
    assert all(f"a.csv, line {line}: " in caplog.text for line in (5, 6, 7, 8))


def test_pandas_keeps_its_index_and_its_other_columns_are_evidence(world, starter):
    frame = pandas.DataFrame({"item": ["Tobin Marsh", None, "Leeds"], "born": [1931, None, None]}, index=[7, 3, 9])
    frame["label"] = world.link(frame["item"]).to_dataframe()["label"]
    assert frame.loc[9, "label"] == "Leeds" and pandas.isna(frame.loc[3, "label"])
    found = world.link(frame[["item", "born"]], column="item", save=True).to_dataframe()
    assert (found.loc[7, "iri"], found.loc[3, "status"]) == (EX + "p2", "unreadable")
    texts = pandas.Series(["an iron tower in Paris", float("nan")], index=["a", "b"])
    tags = starter.tag_many(texts).to_dataframe()
    assert (tags.loc["a", "label"], tags.loc["b", "status"]) == ("Eiffel Tower", "unreadable")
