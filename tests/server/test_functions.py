import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import Literal, NamedNode, Quad

from denota import InputError
from denota.kg.iris import DN
from denota.kg.store.generations import small_write
from denota.queries.checks import MAX_DEPTH, MAX_PARTS, check_size, refuse_service

from .conftest import EX


def value(kb, expression, pattern=""):
    (row,) = kb.query(f"PREFIX : <{EX}> SELECT ({expression} AS ?value) {{ {pattern} }}")
    return row["value"]


def test_link_agrees_with_the_api(things):
    (link,) = things.link(["settee"])
    assert value(things, "dn:link('settee')") == link.iri == EX + "Couch"
    assert value(things, "dn:linkRelation('settee')") == link.relation
    assert value(things, "dn:linkConfidence('settee')") == pytest.approx(link.confidence, abs=1e-4)
    assert value(things, "dn:link('zzqx')") is None


def test_tag_takes_a_text_a_stored_picture_or_both(things):
    pictured = ":Umbrella dn:picture ?picture"
    assert value(things, "dn:tag('a pot for boiling water')") == EX + "Kettle"
    assert value(things, "dn:tag(?picture)", pictured) == EX + "Umbrella"
    assert value(things, "dn:tagConfidence('against rain', ?picture)", pictured) > 0.5


def test_similarity(things):
    assert value(things, "dn:similarity(:Couch, :Settee)") == pytest.approx(1, abs=1e-3)
    assert value(things, "dn:similarity(:Couch, :Chair) > dn:similarity(:Couch, :Kettle)")
    assert value(things, "dn:similarity(:Kettle, 'tea') > dn:similarity(:Chair, 'tea')")
    assert value(things, "dn:similarity(?it, 'an umbrella') > dn:similarity(?it, 'a ball')", ":Umbrella dn:picture ?it")


def test_nearest_goes_by_similarity_and_leaves_out_the_entity_itself(things):
    rows = things.query(f"""SELECT * {{ VALUES ?rank {{ 1 2 3 100 }} BIND (dn:nearest(<{EX}Couch>, ?rank) AS ?entity)
        BIND (dn:similarity(<{EX}Couch>, ?entity) AS ?cosine) }} ORDER BY ?rank""")
    assert {row["entity"] for row in rows[:2]} == {EX + "Chair", EX + "Furniture"}
    assert rows[0]["cosine"] >= rows[1]["cosine"] >= rows[2]["cosine"]
    assert rows[3]["entity"] is None
    assert value(things, "dn:nearest(?picture)", ":Ball dn:picture ?picture") == EX + "Ball"


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("dn:link()", "missing"),
        ("dn:link('a', 'b', 'c')", "too many"),
        ("dn:link(<urn:x>)", "literals"),
        ("dn:tag(<file:///picture.png>)", "not an entity, a stored picture"),
        ("dn:nearest('seat', 0)", "rank"),
        ("dn:lnik('seat')", "lnik"),
    ],
)
@pytest.mark.parametrize("query", ["SELECT * {{ BIND ({} AS ?a) }}", "ASK {{ FILTER ({}) }}"])
def test_a_failure_is_reported(things, query, call, said):
    with pytest.raises(InputError, match=said):
        things.query(query.format(call))


def test_no_other_file_passes_for_a_picture(own, sources):
    with small_write(own.folder) as draft:
        draft.store.add(Quad(NamedNode(EX + "b"), DN.file, Literal(str(sources / "ball.png"))))
    with pytest.raises(InputError, match="not a picture of this knowledge base"):
        value(own, "dn:tag(:b)")


def test_the_command_line(things, cli):
    outcome = cli("query", "SELECT (dn:link('settee') AS ?entity) {}", "--kb", things.folder, "--format", "json")
    assert json.loads(outcome.out)["results"]["bindings"][0]["entity"]["value"] == EX + "Couch"
    outcome = cli("query", "SELECT (dn:link(<urn:x>) AS ?entity) {}", "--kb", things.folder)
    assert (outcome.status, "dn:link(<urn:x>)" in outcome.err) == (1, True)


texts = st.lists(st.sampled_from(["SERVICE <urn:x> {}", "service", *"'\"\\#\n<>{([ é"]), max_size=200).map("".join)


@given(texts)
def test_nothing_in_a_string_counts_as_syntax(text):
    query = f"PREFIX service: <urn:service> SELECT ?service {{ ?service service:Service {Literal(text * 9)} }} #service"
    check_size(query)
    refuse_service(query)


@given(texts, st.sampled_from(["SERVICE", "service", "SerVice SILENT"]), st.sampled_from(["", " ", "#'\n"]))
def test_service_is_found_whatever_surrounds_it(text, keyword, gap):
    with pytest.raises(InputError, match="SERVICE is refused"):
        refuse_service(f"ASK {{ ?s ?p {Literal(text)}{gap}{keyword}{gap}<urn:x>{gap}{{}} }}")


CHAINS = {
    "brackets": lambda n: f"ASK {{ FILTER {'(' * n}1{')' * n} }}",
    "sum": lambda n: f"ASK {{ FILTER (1{'+1' * n}) }}",
    "difference": lambda n: f"ASK {{ FILTER (1{'-1' * n}) }}",
    "union": lambda n: f"ASK {{ {{}}{' UNION {}' * n} }}",
    "optional": lambda n: f"ASK {{ {' OPTIONAL {}' * n} }}",
    "path": lambda n: f"ASK {{ ?s a{'|a' * n} ?o }}",
}


@pytest.mark.parametrize("shape", CHAINS)
def test_the_largest_query_runs_and_a_larger_one_is_refused(things, shape):
    limit = MAX_DEPTH if shape == "brackets" else MAX_PARTS
    assert things.query(CHAINS[shape](limit - 2)) in (True, False)
    with pytest.raises(InputError, match="limit"):
        things.query(CHAINS[shape](limit + 1))


def test_values_may_be_long(things):
    assert len(things.query("SELECT * { VALUES ?a { " + " dbr:A-b.c -1.5" * 5000 + " } }")) == 10_000


def test_the_manuals_examples_give_rows(starter):
    manual = (Path(__file__).parents[2] / "docs" / "sparql.md").read_text(encoding="utf-8")
    examples = re.findall("```sparql\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        assert all(starter.query(example)[0].values()), example
