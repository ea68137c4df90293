import gzip
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import owlready2
import pytest
import rdflib
from conftest import PREFIXES
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ontology_samples import DBR, HOME, HOME_TURTLE, PLAIN

from denota import InputError, KnowledgeBase
from denota.kg.settings import Settings
from denota.ontologies.documents import read_document

RDF_XML = """<?xml version="1.0" encoding="{encoding}"?>{doctype}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">{body}</rdf:RDF>"""
KETTLE = "http://purl.obolibrary.org/obo/HOME_1"


def rdf_xml(body, entities="", encoding="UTF-8"):
    doctype = f"<!DOCTYPE rdf:RDF [{entities}]>" if entities else ""
    return RDF_XML.format(body=body, doctype=doctype, encoding=encoding).encode(encoding)


def labelled(label):
    return f'<owl:Class rdf:about="{KETTLE}"><rdfs:label>{label}</rdfs:label></owl:Class>'


LABEL, CLASS = "http://www.w3.org/2000/01/rdf-schema#label", "http://www.w3.org/2002/07/owl#Class"
SYNTAXES = {
    "rdf": rdf_xml(labelled("&k;"), '<!ENTITY k "kettle">'),
    "ttl": f'<{KETTLE}> a <{CLASS}> ; <{LABEL}> "kettle" .'.encode(),
    "nt": f'<{KETTLE}> <{rdflib.RDF.type}> <{CLASS}> .\n<{KETTLE}> <{LABEL}> "kettle" .\n'.encode(),
    "jsonld": f'{{"@id": "{KETTLE}", "@type": "{CLASS}", "{LABEL}": "kettle"}}'.encode(),
    "ofn": f"""# A comment (
        Ontology(<urn:x:o> Declaration(Class(<{KETTLE}>))
        AnnotationAssertion(<{LABEL}> <{KETTLE}> "kettle"))""".encode(),
    "owx": f"""<?xml version="1.0"?><!DOCTYPE Ontology [<!ENTITY label "{LABEL}">]>
        <Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://purl.obolibrary.org/obo/">
        <Declaration><Class IRI="HOME_1"/></Declaration>
        <AnnotationAssertion><AnnotationProperty IRI="&label;"/><IRI>HOME_1</IRI><Literal>kettle</Literal>
        </AnnotationAssertion></Ontology>""".encode(),
    "obo": b"format-version: 1.2\nontology: home\n\n[Term]\nid: HOME:1\nname: kettle\n\n"
    b"[Term]\nid: HOME:2\nname: bed\nis_obsolete: true\n",
}


def terms(path, **options):
    return read_document(path, Settings(), options).terms


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_every_syntax_is_read_under_its_own_ending_as_owl_and_compressed(syntax, write):
    content = SYNTAXES[syntax]
    windows = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
    for file in (write(f"a.{syntax}", content), write("a.owl", windows), write("a.owl.gz", gzip.compress(content))):
        assert [(term.text, term.source) for term in terms(file)] == [("kettle", KETTLE)]


@pytest.mark.parametrize("syntax", ["rdf", "ofn", "owx", "obo"])
def test_owl_syntaxes_are_sources_of_a_knowledge_base(syntax, write, tmp_path):
    with KnowledgeBase.build(tmp_path / "kb", write(f"a.{syntax}", SYNTAXES[syntax]), embed="lazy") as kb:
        assert [link.iri for link in kb.link(["kettle", "bed"], **PLAIN)] == [KETTLE, None]


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, write):
    assert terms(write("a.owl", rdf_xml(labelled("café"), encoding=encoding)))[0].text == "café"


def test_a_term_has_what_the_ontology_knows(write):
    found = {term.source: term for term in terms(write("home.ttl", HOME_TURTLE))}
    assert [term.text for term in found.values()] == ["chair", "Couch", "Furniture", "Settee", "Zzqx"]
    chair = found[str(HOME.C001)]
    assert (chair.description, chair.synonyms) == ("For one person to sit on.", ("seat",))
    assert chair.neighbours == ("Furniture", "Couch", "Settee", "desk")
    assert found[str(HOME.Furniture)].neighbours == ("chair", "Couch", "Settee", "desk")


def test_individuals_and_properties_come_on_request(write):
    file = write("home.ttl", HOME_TURTLE)
    assert [term.text for term in set(terms(file, individuals=True)) - set(terms(file))] == ["desk"]
    assert [term.text for term in terms(file, properties=True)][-1] == "hasLeg"


def test_labels_follow_the_language_and_skos_xl(write):
    file = write(
        "a.ttl",
        PREFIXES
        + """@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        ex:Chair a skos:Concept ; skos:prefLabel "Stuhl"@de .
        ex:c123 a skos:Concept ; skos:prefLabel "Tisch"@de .
        ex:c456 a skos:Concept ; xl:prefLabel [ xl:literalForm "lamp"@en-GB ] .
        ex:c789 a skos:Concept ; skos:prefLabel "gone" ; ex:deprecated true .""",
    )
    assert [term.text for term in terms(file)] == ["Chair", "Tisch", "lamp"]
    assert read_document(file, Settings(language="de"), {}).terms[0].text == "Stuhl"


def test_graphs_of_other_libraries_are_linked_and_links_convert(starter, write):
    graph = rdflib.Graph().parse(data=HOME_TURTLE)
    file = write("home.owl", graph.serialize(format="xml"))
    expected = starter.link_file(file, **PLAIN)
    assert starter.link(graph, **PLAIN) == expected
    assert starter.link(owlready2.World().get_ontology(str(file)).load(), **PLAIN) == expected
    assert (HOME.C001, rdflib.OWL.sameAs, DBR.Chair) in expected.to_graph()
    assert expected.to_dataframe().set_index("term").loc["chair", "iri"] == str(DBR.Chair)


@pytest.fixture
def site(tmp_path, write):
    """A server on loopback with an ontology on it, and the paths that it was asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    write("site/remote.ttl", PREFIXES + "ex:Lamp a owl:Class .")
    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/", asked
    server.shutdown()
    server.server_close()


def test_imports_are_listed_mapped_and_fetched_only_when_asked(site, write, cli, starter, tmp_path):
    url, asked = site
    imports = f"ex:a a owl:Ontology ; owl:imports <package://demo/owl/b.ttl>, <{url}remote.ttl> ."
    file = write("a.ttl", PREFIXES + imports + "ex:Chair a owl:Class ; rdfs:subClassOf ex:c1 .")
    write("demo/owl/b.ttl", PREFIXES + 'ex:b owl:imports ex:a . ex:c1 a owl:Class ; rdfs:label "furniture" .')
    link = partial(cli, "link", file, "--kb", starter.folder, "--method", "redirect")
    outcome = link()
    assert "resource/Chair" in outcome.out and "package://demo/owl/b.ttl" in outcome.err and url in outcome.err
    outcome = link("--import", f"package://demo/={tmp_path / 'demo'}")
    assert "resource/Furniture" in outcome.out and "package://" not in outcome.err
    assert not asked
    assert [term.text for term in terms(file, fetch_imports=True)] == ["Chair", "Lamp"]
    assert asked == ["/remote.ttl"]
    with pytest.raises(InputError, match=r"absent\.ttl could not be read.*404"):
        terms(write("c.ttl", PREFIXES + f"ex:c owl:imports <{url}absent.ttl> ."), fetch_imports=True)


def test_a_mapped_import_stays_in_its_folder(write, tmp_path):
    file = write("a.ttl", PREFIXES + "ex:a owl:imports <package://demo/%2E%2E/a.ttl> . ex:Chair a owl:Class .")
    with pytest.raises(InputError, match="leads out of"):
        terms(file, imports={"package://demo/": tmp_path})


LAUGHS = '<!ENTITY a0 "ha">' + "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(12))


def test_entities_neither_read_files_nor_explode(write, tmp_path):
    secret = write("secret.txt", "kettle")
    outside = write("outside.owl", rdf_xml(labelled("&e;"), f'<!ENTITY e SYSTEM "{secret.as_uri()}">'))
    for file in (outside, write("laughs.owl", rdf_xml(labelled("&a12;"), LAUGHS))):
        with pytest.raises(InputError, match=f"{file.name}: not usable XML"):
            terms(file)
        with pytest.raises(InputError, match=f"{file.name}: not usable XML"):
            KnowledgeBase.build(tmp_path / "kb", file)
    # Oxigraph would expand an entity that is declared and never used.
    assert terms(write("unused.owl", rdf_xml(labelled("kettle"), LAUGHS)))[0].text == "kettle"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ofn", "Ontology(<urn:x:o>\nDeclaration(Class(x:a)))", "a.ofn, line 2: .*undefined prefix"),
        ("a.ofn", "Ontology(<urn:x:o>\n\nNonsense(", "a.ofn, line 3: .*expected"),
        ("a.ofn", "Ontology(SubClassOf(<urn:x:a> " + "ObjectComplementOf(" * 50_000, "limit of 200 levels"),
        ("a.jsonld", '{"urn:x:p":' * 50_000, "limit of 200 levels"),
        ("a.owl", '<?xml version="1.0"?>' + "<a>" * 50_000, "a.owl: not usable XML"),
        ("a.nt", "<urn:x:a> <urn:x:b> <urn:x:c> .\n<a b> .\n", "a.nt: .*line 2"),
        ("a.ttl", "", "no statements"),
        ("a.ttl", "<urn:x:a> <urn:x:b> <urn:x:c> .", "no classes or concepts.*--individuals"),
    ],
    ids=range(8),
)
def test_bad_files_are_named_with_place_and_cause(name, content, message, write):
    with pytest.raises(InputError, match=message):
        terms(write(name, content))


def test_an_option_for_another_kind_of_file_is_refused(write):
    with pytest.raises(InputError, match="individuals does not apply to a list"):
        terms(write("a.txt", "chair"), individuals=True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    syntax=st.sampled_from(list(SYNTAXES)), at=st.integers(0, 400), cut=st.integers(0, 9), junk=st.binary(max_size=4)
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(syntax, at, cut, junk, write):
    content = SYNTAXES[syntax]
    at %= len(content)
    file = write(f"a.{syntax}", content[:at] + junk + content[at + cut :])
    try:
        assert all(term.source for term in terms(file))
    except InputError as error:
        assert file.name in str(error)
