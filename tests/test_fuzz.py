"""Our own parsers and normalisers give a result or an InputError, whatever they are given.

For a longer, unseeded run: pytest tests/test_fuzz.py --hypothesis-profile fuzz
"""

import csv
import io
import math
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pyoxigraph import NamedNode

from denota import InputError, Term
from denota.io.inputs import read_batch
from denota.io.rows import as_typed, no_formula, write_rows
from denota.io.tables import whole_number
from denota.kg.iris import as_iri, canonical, name_from_iri, require_iri
from denota.kg.sources.entity_tables import read_entity_table
from denota.kg.sources.ingest import Ingest
from denota.kg.sources.readers import read_rdf
from denota.linking.evaluation import gold_in, read_gold_table
from denota.linking.gold import read_mappings
from denota.ontologies.documents import read_document

same_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def made_of(pieces, most=25):
    """Mostly the pieces that the parser looks for, since random text seldom gets past its first check."""
    known = st.sampled_from(pieces)
    return st.lists(st.one_of(known, known, known, st.text(max_size=2)), max_size=most).map("".join)


IRI_PIECES = ["dbr:", "http://dbpedia.org/resource/", "https://en.wikipedia.org/wiki/", "urn:", "file:", "%25", "%C3"]
IRI_PIECES += ["%20", "a", "\U0001fffe", "\U000f0000", *"%#/<>_ []\n?"]
TABLE_PIECES = [
    "term",
    "name",
    "id",
    "parent",
    "picture",
    "text",
    "exact",
    "object,scene,count\n",
    "```",
    "sep=",
    "1e3",
]
TABLE_PIECES += ["http://", "dbr:", "\n", "\n", *",;|\t\r\"'= -1"]
JSON_PIECES = [
    '{"term":',
    '{"name":',
    '{"text":',
    '"a"',
    '"\\ud800"',
    '"\\u0000"',
    ',"id":',
    ',"picture":',
    ',"exact":',
]
JSON_PIECES += ["}\n", "}\n", "null", "1e999", "[]", "{}", "true"]
MAPPING_PIECES = [
    "#curie_map:\n",
    "#  a: http://a/\n",
    "#subject_type: [",
    "subject_id\tpredicate_id\tobject_id\tconfidence\n",
]
MAPPING_PIECES += ["a:b\t", "owl:sameAs\t", "nan", *'\t\n"#:']
RDF_PIECES = ["<a:s> ", "<a:p> ", "<a:s> <http://xmlns.com/foaf/0.1/depiction> ", "<file://[x/> ", "<file:%00.png> "]
RDF_PIECES += ['"\\u0000.png" ', "<%zz> ", "<../x> ", "_:b ", "<<( ", ")>> ", "@prefix a: <a:> ", ".\n", ".\n", ";\n"]
RDF_PIECES += ["<http://dbpedia.org/resource/%F3%B0%80%80> ", "<http://dbpedia.org/resource/%F0%9F%BF%BE> "]


@pytest.mark.parametrize(
    ("name", "pieces"), [("a.csv", TABLE_PIECES), ("a.tsv", TABLE_PIECES), ("a.jsonl", JSON_PIECES)]
)
@same_folder
@given(data=st.data())
def test_tables(starter, write, tmp_path, name, pieces, data):
    file, snapshot = write(name, data.draw(made_of(pieces))), starter.snapshot()
    for read in (
        lambda: read_document(file, snapshot.settings, {}).terms,
        lambda: list(read_entity_table(Ingest(file, tmp_path, snapshot.settings, [tmp_path]))),
        lambda: read_batch(file),
        lambda: gold_in(snapshot, read_gold_table(file)),
    ):
        try:
            read()
        except InputError as error:
            assert name in str(error)


@same_folder
@given(made_of(MAPPING_PIECES))
def test_mappings(write, text):
    try:
        assert all(math.isfinite(mapping.confidence) for mapping in read_mappings(write("a.tsv", text)) or [])
    except InputError as error:
        assert "a.tsv" in str(error)


@pytest.mark.parametrize("name", ["a.nt", "a.ttl"])
@same_folder
@given(text=made_of(RDF_PIECES, 8))
@example(text="<a:s> <a:p> <http://dbpedia.org/resource/%F3%B0%80%80> .\n")
def test_rdf_sources(starter, write, tmp_path, name, text):
    try:
        list(read_rdf(Ingest(write(name, text), tmp_path, starter.snapshot().settings, [tmp_path])))
    except InputError as error:
        assert name in str(error)


@given(made_of(IRI_PIECES, 6))
def test_iris(text):
    if iri := as_iri(text):
        assert canonical(iri) == iri
        name_from_iri(iri)
    with suppress(InputError):
        NamedNode(require_iri(text))


@given(made_of([*"0123456789.,eE+ '", "000"], 8))
def test_numbers(text):
    number = whole_number(text)
    assert number is None or number >= 0
    if text.isascii() and text.isdigit() and len(text) < 16:
        assert number == int(text)


@given(made_of([*"=+-@'\r\n\t\", 1."], 6))
@example("a\r=1")
def test_cells(text):
    assert as_typed(no_formula(text)) == text
    write_rows([{"a": text, "b": "end"}], "csv", out := io.StringIO(newline=""))
    _, (cell, _) = csv.reader(io.StringIO(out.getvalue(), newline=""))
    assert not cell.lstrip().startswith(("=", "@"))


@pytest.mark.parametrize("method", ["auto", "redirect", "string"])
@given(texts=st.lists(made_of(["chair", "Of", "of", "/a/a", "\U000f0000", "C++", *" _-;()/%#1"], 6), max_size=4))
def test_linking(starter, method, texts):
    links = starter.link([Term(text, description=text, synonyms=(text,)) for text in texts], method=method)
    assert [link.term for link in links] == texts
    assert all(0 <= link.confidence <= 1 for link in links)
