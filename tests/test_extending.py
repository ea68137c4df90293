"""A user's own retriever, reranker, linker and candidate query."""

from dataclasses import replace

import pytest

from denota import InputError, Link, Tag

DBR = "http://dbpedia.org/resource/"
PARTS = """
ex:bolt rdfs:label "hex bolt" ; ex:nickname "hexy" .
ex:nut rdfs:label "wing nut" ; ex:nickname "blip" ; a ex:Fastener .
ex:old_nut dbo:wikiPageRedirects ex:nut ; ex:nickname "yore" . ex:washer rdfs:label "washer" .
"""


class Birds:
    def retrieve(self, items):
        return [["dbr:Crane_(bird)", DBR + "Heron", "http://example.org/unknown"] for _ in items]


class Reversed:
    def rerank(self, item, candidates):
        assert item.text
        assert candidates[0].gloss
        return [replace(candidates[1], score=0.9), replace(candidates[0], score=0.1)]


class AlwaysCouch:
    def link(self, items):
        return [Link(item, "mine", DBR + "Couch", "Couch", "same", 1.0) for item in items]


def test_a_retriever_gives_the_only_candidates(starter):
    (link,) = starter.link(["crane"], method=Birds(), context="machines on a building site")
    assert (link.label, link.method) == ("Crane (bird)", "Birds")
    assert {candidate.label for candidate in link.candidates} == {"Crane (bird)", "Heron"}
    assert {candidate.label for candidate in starter.tag("a lifting machine", method=Birds()).candidates} == {
        "Crane (bird)",
        "Heron",
    }
    assert starter.link(["crane"], method=Birds(), type="dbr:Tool")[0].candidates == []


def test_a_reranker_has_the_last_word(starter):
    second = starter.link(["crane"])[0].candidates[1].iri
    (link,) = starter.link(["crane"], method=Reversed())
    assert (link.iri, link.confidence) == (second, 0.9)
    assert starter.tag("a zebra", method=Reversed()).iri == starter.tag("a zebra").candidates[1].iri


def test_a_linker_passes_through_the_rule_of_identity(starter, write):
    links = starter.link(["sofa", "kettle"], method=AlwaysCouch())
    assert [(link.label, link.relation) for link in links] == [("Couch", "same"), ("Couch", "related")]
    gold = write("gold.tsv", "term\texact\nsofa\tCouch\nkettle\tKettle\n")
    assert starter.evaluate(gold, method=AlwaysCouch()).figures["precision"] == 0.5

    class Tagger:
        def link(self, items):
            return [Tag(item.text, None, DBR + "Couch") for item in items]

    assert starter.tag("anything", method=Tagger()).iri == DBR + "Couch"


def test_a_faulty_method_is_named(starter):
    class Forgetful:
        def link(self, items):
            return []

    with pytest.raises(InputError, match="Forgetful gave 0 results for 1 items"):
        starter.link(["sofa"], method=Forgetful())
    with pytest.raises(InputError, match="has none"):
        starter.link(["sofa"], method=object())
    with pytest.raises(InputError, match="needs the method auto"):
        starter.link(["sofa"], method=AlwaysCouch(), total=True)


def test_a_query_adds_candidates_or_gives_them_all(from_turtle, write, cli):
    kb = from_turtle(PARTS, embed="lazy")
    query = write(
        "nicknames.rq",
        "# {\nSELECT ?term ?entity { ?entity <http://example.org/nickname> ?name FILTER (?name = LCASE(?term)) }",
    )
    terms = ["Blip", "yore", "washer", '"} #']
    assert [link.label for link in kb.link(terms)] == [None, None, "washer", None]
    assert [link.label for link in kb.link(terms, candidates=query)] == ["wing nut", "wing nut", "washer", None]
    assert kb.link(["hexy"], candidates=query, type="http://example.org/Fastener")[0].iri is None
    out = cli("link", "--kb", kb.folder, "--candidates", query, "--candidates-only", stdin="hexy\nwasher\n").out
    assert [line.split("\t")[3] for line in out.splitlines()[1:]] == ["hex bolt", ""]


@pytest.mark.parametrize(
    ("text", "message"), [("SELECT * { nope }", "not a valid"), ("ASK { ?s ?p ?o }", "such as"), ("", "not a valid")]
)
def test_a_bad_query_is_named(starter, write, text, message):
    with pytest.raises(InputError, match=rf"mine\.rq: .*{message}"):
        starter.link(["sofa"], candidates=write("mine.rq", text))


def test_a_pattern_may_use_the_names_of_our_variables(starter):
    assert starter.link(["sofa"], where="?page dbo:wikiPageRedirects ?entity . ?list ?p ?entity")[0].label == "Couch"


def test_a_type_is_found_through_a_cycle_of_categories(from_turtle):
    category = "<http://dbpedia.org/resource/Category:{}>".format
    turtle = "".join(f"{category(n)} skos:broader {category((n + 1) % 10_000)} ." for n in range(10_000))
    turtle += f'ex:in rdfs:label "bat" ; <http://purl.org/dc/terms/subject> {category(1)} . ex:out rdfs:label "bat" .'
    kb = from_turtle(turtle, embed="lazy")
    assert [candidate.iri for candidate in kb.link(["bat"], type="dbc:0")[0].candidates] == ["http://example.org/in"]


def test_any_query_can_ask_for_ranked_candidates(starter):
    rows = starter.query(
        """SELECT ?entity ?score { VALUES ?rank { 1 2 50 } BIND (dn:candidate("crane", ?rank, "birds") AS ?entity)
        BIND (dn:candidateScore("crane", ?rank, "birds") AS ?score) } ORDER BY ?rank"""
    )
    expected = [{"entity": c.iri, "score": c.score} for c in starter.link(["crane"], context="birds")[0].candidates[:2]]
    assert rows == [*expected, {"entity": None, "score": None}]
