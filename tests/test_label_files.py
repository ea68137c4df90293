"""Label files as data sets publish them, and tables whose terms must be found."""

import gzip
import logging

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from denota import InputError
from denota.io.term_tables import read_terms
from denota.kg.settings import Settings
from denota.ontologies.documents import read_document

LABELS = {
    "coco.json": '{"images": [], "categories": [{"id": 1, "name": "chair"}, {"id": 2, "name": "no"}]}',
    "index.json": '{"1": ["n01", "chair"], "2": ["n02", "no"]}',
    "data.yaml": "# lamp\ntrain: images\nnames:\n  1: chair\n  2: no\n",
    "map.pbtxt": "# c\nitem {\n name: '/m/01'\n id: 1\n display_name: \"chair\"\n"
    " keypoints { id: 9 label: 'leg' }\n}\nitem { id: 2 name: 'no' }",
    "numbered.txt": "1 chair\n2 no\n",
    "table.txt": "id\tlabel\n1\tchair\n2\tno\n",
    "commas.txt": "id,name\n1,chair\n2,no\n",
    "both.csv": "label,name\n1,chair\n2,no\n",
    "other.csv": "Idx;Thing\n1;chair\n2;no\n",
    "headerless.csv": "/m/1,chair\n/m/2,no\n",
    "headerless.txt": "1,chair\n2,no\n",
    "labelmap.txt": "# label:color_rgb:parts:actions\nchair:1,0,0::\nno:2,0,0::\n",
    "synsets.txt": "n00000001 chair, seat\nn00000002 no\n",
    "tabs.txt": "n00000001\tchair\nn00000002\tno\n",
}


@pytest.mark.parametrize("name", LABELS)
def test_the_names_are_linked_and_the_ids_pass_through(name, write):
    content = LABELS[name]
    for file in (
        write(name, content),
        write(name, content.replace("\n", "\r\n")),
        write(f"{name}.gz", gzip.compress(content.encode())),
    ):
        terms = read_terms(file)
        assert [term.text for term in terms] == ["chair", "no"]
        assert any("2" in str(value) for value in terms[1].columns.values())


def test_a_supercategory_and_synonyms_are_hints(starter, write):
    coco = '{"categories": [{"id": 1, "name": "mouse", "supercategory": "%s"}]}'
    labels = [starter.link_file(write("a.json", coco % kind))[0].label for kind in ("computer", "rodent")]
    assert labels == ["Computer mouse", "Mouse"]
    (link,) = starter.link_file(
        write("b.json", '[{"id": 1, "name": "zzqx", "synonyms": ["zzqx", "kettle"], "def": "boils water"}]')
    )
    assert link.label == "Kettle"


def test_names_that_are_run_together(from_turtle):
    names = {
        "a": '"Coffee"',
        "b": '"Coffee table"',
        "c": '"Swivel"',
        "d": '"Chair"',
        "e": '"Violin" ; skos:altLabel "fiddle"',
    }
    kb = from_turtle("".join(f"ex:{key} rdfs:label {name} ." for key, name in names.items()))
    table, chair, violin = kb.link(["coffee;table;cocktail;table", "swivel;chair", "violin, fiddle"])
    assert [(link.label, link.relation) for link in (table, violin)] == [("Coffee table", "same"), ("Violin", "same")]
    assert table.term == "coffee;table;cocktail;table" and chair.relation != "same"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"name": "x", "version": "1"}', "this JSON is not COCO's"),
        ("a.txt", '{"a": [', "not valid JSON"),
        ("a.yml", "train: images\n", "this YAML has no list of class `names`"),
        ("a.pbtxt", "item { id: 1 }", "line 1: this item has no name"),
        ("a.toml", "a = 1", "this is TOML"),
        ("a.txt", "<annotation>\n<object/></annotation>", "this is XML"),
        ("a.csv", "label,count\n1,5\n2,7\n", "the column 'label' has only ids"),
        ("a.csv", 'name,note\n"big chair,a\nlamp,b\nscreen 24",c\n', "line 2: its term runs on"),
    ],
    ids=range(8),
)
def test_other_files_are_refused_by_name(name, content, message, write):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_terms(write(name, content))


@pytest.mark.parametrize(
    "lines",
    [
        ["1,2-diol", "1,3-diol"],
        ["10 mm", "11 mm"],
        ["1 mm bolt", "2 mm bolt"],
        ["Paris, Texas", "Rome, Ohio"],
        ["[sic]", "a"],
    ],
)
def test_a_list_that_only_resembles_a_format_stays_a_list(lines, write):
    assert [term.text for term in read_terms(write("a.txt", "\n".join(lines)))] == lines


def test_no_row_is_lost(write, caplog):
    def texts(name, content, *column):
        return [term.text for term in read_terms(write(name, content), *column)]

    caplog.set_level(logging.INFO, "denota")
    assert texts("a.csv", "text\ntitle\n") == texts("a.csv", "0,text\n1,title\n") == ["text", "title"]
    assert "column 2; there is no header" in caplog.text
    assert (
        texts("a.csv", "/m/1,Cup,x\n/m/2,Pot,y\n", "2")
        == texts("a.csv", "/m/1,Cup,x\n/m/2,Pot,y\n", "Cup")
        == ["Cup", "Pot"]
    )
    assert texts("a.tsv", 'label\tnote\n"big chair\ta\nlamp\tb\nscreen 24"\tc\n') == [
        '"big chair',
        "lamp",
        'screen 24"',
    ]
    assert texts("a.csv", "name,organism\nTP53,human\nBRCA1,mouse\n") == ["TP53", "BRCA1"]
    inventory = write("a.csv", "ID,Room,Object,Count,Owner\n1,hall,lamp,2,Kim\n")
    assert [term.text for term in read_document(inventory, Settings(), {}).terms] == ["lamp"]
    assert "the column 'Object'" in caplog.text


@pytest.mark.parametrize(
    ("words", "encoding"), [("стул чайник", "cp1251"), ("椅子 やかん", "shift_jis"), ("café crème", "cp1252")]
)
def test_a_legacy_encoding_is_read_and_named(words, encoding, write, caplog):
    assert [
        term.text for term in read_terms(write("a.txt", words.replace(" ", "\n").encode(encoding)))
    ] == words.split()
    assert "a.txt is not UTF-8, and was read as" in caplog.text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.sampled_from(list(LABELS)), at=st.integers(0, 200), cut=st.integers(0, 9), junk=st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, at, cut, junk, write):
    content = LABELS[name].encode()
    at %= len(content)
    try:
        assert all(
            isinstance(term.text, str) for term in read_terms(write(name, content[:at] + junk + content[at + cut :]))
        )
    except InputError as error:
        assert name in str(error)
