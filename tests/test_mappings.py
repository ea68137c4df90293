import io
import xml.etree.ElementTree as ET

import pytest
import rdflib
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ontology_samples import DBR, HOME, HOME_TURTLE, PLAIN

from denota import InputError, Link, Term
from denota.kg.iris import SKOS
from denota.kg.saved.reviews import Review
from denota.linking.gold import read_mappings
from denota.ontologies.sssom import NO_LICENSE, read_sssom, write_sssom

CURATED = """#curie_map:
#  home: http://example.org/home#
#  wiki: https://en.wikipedia.org/wiki/
#mapping_set_id: http://example.org/curated
subject_id\tpredicate_id\tobject_id\tpredicate_modifier\tmapping_justification
home:C001\tskos:exactMatch\twiki:Chair\tNot\tsemapv:ManualMappingCuration
home:Settee\tskos:broadMatch\twiki:Furniture\t\tsemapv:ManualMappingCuration
home:Settee\tskos:exactMatch\twiki:Settee\t\tsemapv:ManualMappingCuration
home:Zzqx\tskos:broadMatch\twiki:Furniture\t\tsemapv:ManualMappingCuration
home:Furniture\tskos:exactMatch\tsssom:NoTermFound\t\tsemapv:ManualMappingCuration
home:Couch\tskos:exactMatch\thome:Elsewhere\t\tsemapv:ManualMappingCuration
"""
ALIGNMENT = """<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
  xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment><onto1>dbpedia</onto1>
<map><Cell><entity1 rdf:resource="http://dbpedia.org/resource/Furniture"/>
  <entity2 rdf:resource="http://example.org/home#Zzqx"/>
  <measure rdf:datatype="xsd:float">1.0</measure><relation>&gt;</relation></Cell></map>
</Alignment></rdf:RDF>"""


@pytest.fixture
def home(write):
    return write("home.ttl", HOME_TURTLE)


def outcome(links):
    return {link.term: (link.iri and link.iri.removeprefix(DBR), link.relation) for link in links}


def test_the_sssom_package_accepts_our_files(from_turtle, home, write, tmp_path, caplog):
    from sssom.constants import SchemaValidationType
    from sssom.parsers import parse_sssom_table
    from sssom.validators import validate

    awkward = {"Bow": "Bow_(ship)", "AC/DC": "AC/DC", "R&B": "R&B", "Café": "Café", "Why?": "Why%3F", "Chair": "Chair"}
    kb = from_turtle("".join(f'<{DBR}{n}> rdfs:label "{label}" .' for label, n in awkward.items()), embed="lazy")
    for source, rows in ((write("a.txt", "\n".join([*awkward, 'say\t"zzqx"'])), 7), (home, 5)):
        kb.export(source, tmp_path / "a.sssom.tsv", **PLAIN)
        table = parse_sssom_table(tmp_path / "a.sssom.tsv")
        validate(table, [SchemaValidationType.JsonSchema, SchemaValidationType.PrefixMapCompleteness])
        assert len(table.df) == rows
        expected = {f"{DBR}{name}" for name in (awkward.values() if rows == 7 else ["Chair"])}
        assert set(map(table.converter.expand, table.df.object_id)) == expected | {"https://w3id.org/sssom/NoTermFound"}
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_curated_sssom_becomes_reviews(kb, home, write, cli):
    kb.link_file(home, save=True, **PLAIN)
    done = cli("review", write("a.sssom.tsv", CURATED), "--name", "home.ttl", "--kb", kb.folder)
    assert "Left out 1 mapping" in done.err
    assert outcome(kb.links("home.ttl")) == {
        "chair": (None, None),
        "Couch": ("Couch", "related"),
        "Furniture": (None, None),
        "Settee": ("Couch", "same"),
        "Zzqx": ("Furniture", "broader"),
    }
    assert [link.term for link in kb.links("home.ttl") if not link.reviewed] == ["Couch"]


def test_an_alignment_is_read_in_either_spelling_and_direction(kb, write):
    for text in (ALIGNMENT, ALIGNMENT.replace("alignment#", "alignment")):
        reviews = kb.load_reviews("home.ttl", write("a.rdf", text))
        assert reviews == {Term("", str(HOME.Zzqx)): Review(str(DBR.Furniture), "broader")}


@pytest.mark.parametrize("file", ["a.sssom.tsv", "a.alignment.rdf"])
@pytest.mark.parametrize("kind", ["list", "ontology"])
def test_our_own_files_load_again(file, kind, kb, home, write, tmp_path):
    source = home if kind == "ontology" else write("a.csv", "term,description\nchair,a seat\nSettee,\n")
    written = kb.export(source, tmp_path / file, **PLAIN)
    kb.link_file(source, method="string", save=True)
    kb.load_reviews(source.name, tmp_path / file, trust=True)
    stated = outcome(link for link in written if link.iri and not (link.close and "alignment" in file))
    assert outcome(link for link in kb.links(source.name) if link.reviewed and link.iri) == stated


def test_an_alignment_is_rdf_and_escapes_its_signs(kb, home):
    kb.review("home.ttl", {Term("", str(HOME.Zzqx)): Review(str(DBR.Furniture), "broader")})
    kb.export(home, stream := io.BytesIO(), format="alignment", **PLAIN)
    assert [sign.text for sign in ET.fromstring(stream.getvalue()).findall(".//{*}relation")] == [*"===<"]
    assert DBR.Chair in set(rdflib.Graph().parse(data=stream.getvalue(), format="xml").objects())


def test_mapping_files_and_tables_are_gold(starter, home, write):
    figures = starter.evaluate(write("a.sssom.tsv", CURATED), source=home, **PLAIN).figures
    assert (figures["terms"], figures["linked"], figures["recall"]) == (4, 3, 0.333)
    assert starter.evaluate(write("a.rdf", ALIGNMENT), source=home, **PLAIN).figures["terms"] == 1
    table = f"term\texact\nC001\thttps://en.wikipedia.org/wiki/Chair\nCouch\tSettee\n{HOME.Settee}\t{DBR.Couch}\n"
    assert starter.evaluate(write("a.tsv", table), source=home, **PLAIN).figures["f"] == 1


def test_the_specifications_examples_are_read(data):
    examples = data.parent / "specs" / "sssom-1.0" / "examples"
    assert read_sssom(examples / "literals.sssom.tsv")[0].term == Term("alice")
    assert [m.target for m in read_sssom(examples / "no_term_found.sssom.tsv")] == [
        "http://purl.obolibrary.org/obo/MP_0000003",
        None,
    ]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.tsv", CURATED),
        ("a.txt", CURATED.replace("\n", "\t\t\r\n")),
        ("a.csv", CURATED.replace("\t", ",").replace("#curie_map:", '"#curie_map:",,,,')),
    ],
)
def test_sssom_is_read_however_it_was_saved_and_a_bad_row_costs_only_itself(name, saved, write, caplog):
    clean = read_sssom(write("clean.sssom.tsv", CURATED))
    assert read_mappings(write(name, saved)) == clean
    assert read_mappings(write(name, saved.replace("wiki:Chair", "nope:Chair"))) == clean[1:]
    assert "Left out 1 row" in caplog.text and f"{name}, line 6: curie_map lacks the prefix" in caplog.text


def test_sssom_with_literal_objects_and_prefixes_that_everyone_knows(write, caplog):
    rows = "subject_id\tpredicate_id\tobject_id\tobject_type\nHP:01\toboInOwl:hasDbXref\tdbr:Cup\t\n"
    (mapping,) = read_sssom(write("a.sssom.tsv", rows + "HP:02\tskos:exactMatch\t\trdfs literal\n"))
    assert (mapping.term.source, mapping.target) == ("http://purl.obolibrary.org/obo/HP_01", str(DBR.Cup))
    assert "line 3: its object is a text" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CURATED.replace("#  home:", "#  other:"), "line 6: curie_map lacks the prefix of home:C001"),
        (CURATED.replace("#mapping_set_id: ", "#: ["), "not YAML"),
        ("term\tnote\nchair\t\n", "neither SSSOM nor an Alignment"),
    ],
    ids=["prefix", "yaml", "other"],
)
def test_bad_mapping_files_change_nothing(text, message, starter, write):
    with pytest.raises(InputError, match=message):
        starter.load_reviews("home.ttl", write("a.sssom.tsv", text))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    label=st.text(st.sampled_from('ab é\t\n"|#=+-@'), min_size=1).filter(str.strip),
    iri=st.from_regex(
        r"(http://a\.org/|http://purl\.obolibrary\.org/obo/|urn:x:)[a-cé_:/(),.1]{1,8}(#b?)?", fullmatch=True
    ),
)
def test_sssom_gives_back_any_label_and_iri(label, iri, write):
    link = Link(Term(label), "auto", iri, "", "same", 0.5)
    content = write_sssom("a", [(link, SKOS.exactMatch)], {}, "urn:x:kb", NO_LICENSE, "")
    (mapping,) = read_sssom(write("a.sssom.tsv", content))
    assert (mapping.term, mapping.target, mapping.confidence) == (Term(label), iri, 0.5)
