import json

import pytest
from pyoxigraph import RdfFormat, parse

DBR = "http://dbpedia.org/resource/"


def test_the_main_job(cli, write, tmp_path):
    kb = tmp_path / "kb"
    table = write("things.csv", "id,name,aliases,gloss\ndbr:Couch,couch,sofa|settee,a long seat\ndbr:Dog,dog,,a pet\n")
    assert "2 entities" in cli("build", kb, table).err

    linked = cli("link", write("terms.txt", "sofa\nzzqx\n"), "--kb", kb, "--save", "--format", "jsonl")
    sofa, nothing = map(json.loads, linked.out.splitlines())
    assert (sofa["term"], sofa["source"], sofa["iri"], sofa["relation"]) == ("sofa", None, DBR + "Couch", "same")
    assert sofa["candidates"][0].keys() == {"iri", "label", "score"}
    assert (nothing["iri"], nothing["relation"]) == (None, None)
    assert "Linked 1 of 2" in linked.err

    tagged = json.loads(cli("tag", "--text", "a pet that barks", "--kb", kb, "--format", "jsonl").out)
    assert (tagged["image"], tagged["candidates"][0]["iri"]) == (None, DBR + "Dog")

    answer = cli("query", "SELECT * { ?term owl:sameAs ?entity }", "--kb", kb, "--format", "json")
    assert [row["entity"]["value"] for row in json.loads(answer.out)["results"]["bindings"]] == [DBR + "Couch"]
    assert "terms.txt" in cli("info", "--kb", kb).out
    assert "1 entities left" in cli("remove", kb, "--entity", "dbr:Dog").err


def test_the_demo_runs_on_the_starter(cli):
    status, out, err = cli("demo")
    assert status == 0
    assert "starter" in err
    linking, tagging, querying = out.split("$ denota")[1:]
    assert DBR + "Computer_mouse" in linking
    assert DBR + "Umbrella" in tagging.splitlines()[3]
    assert "No entity" not in err
    assert DBR + "Couch" in querying


def test_other_columns_pass_through(cli, starter, write):
    out = cli("link", write("t.csv", "Item,iri\nsofa,007\n"), "--column", "item", "--kb", starter.folder).out
    header, row = (line.split("\t") for line in out.splitlines())
    assert {"iri": DBR + "Couch", "input_iri": "007"}.items() <= dict(zip(header, row, strict=True)).items()


def test_turtle_from_standard_input_parses_whatever_the_terms(cli, starter):
    out = cli("link", "--kb", starter.folder, "--format", "turtle", stdin='bed\nsofa\n"} DROP <ALL> #\n').out
    triples = {(quad.predicate.value.rpartition("#")[2], quad.object.value) for quad in parse(out, RdfFormat.TURTLE)}
    assert {("sameAs", DBR + "Couch"), ("label", '"} DROP <ALL> #')} <= triples


def test_explain_prints_the_parts(cli, starter):
    header = cli("link", "--kb", starter.folder, "--explain", stdin="crane\nheron\n").out.splitlines()[0]
    assert {"candidate", "name", "list", "graph", "evidence"} <= set(header.split("\t"))


def test_evaluating_links(cli, starter, write):
    # Right and exact, through a redirect; right but only broader; wrong; missed; rightly unlinked.
    gold = write("gold.tsv", "term\texact\tbroader\ncouch\tdbr:Sofa\t\nmug\t\tMug\ndog\tCat\t\nzz\tBed\t\nqq\t\t\n")
    command = ("evaluate", gold, "--kb", starter.folder, "--method", "redirect", "--format", "jsonl")
    figures = json.loads(cli(*command).out)
    assert [figures[key] for key in ("precision", "recall", "f", "identity_precision")] == [0.667, 0.5, 0.571, 0.333]
    assert [json.loads(line)["term"] for line in cli(*command, "--misses").out.splitlines()] == ["dog", "zz"]


def test_evaluating_tags(cli, starter, write):
    gold = write("gold.tsv", "text\timage\tentity\na zebra\t\tdbr:Zebra\na zebra\t\tdbr:Horse\nzzqx\t\t\n")
    figures = json.loads(cli("evaluate", gold, "--kb", starter.folder, "--format", "jsonl").out)
    assert [figures[key] for key in ("queries", "hits@1", "hits@100", "absent")] == [2, 50, 100, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["link", "missing.txt"], "missing.txt: No such file"),
        (["query", "SELECT * { nope }"], "not a valid SPARQL query"),
        (["tag"], "give --text"),
        (["tag", "--image", "missing.jpg"], "missing.jpg: no such file"),
    ],
)
def test_a_mistake_gets_one_clear_line(cli, starter, arguments, message):
    status, out, err = cli(*arguments, "--kb", starter.folder)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_a_missing_knowledge_base_is_not_created(cli, tmp_path):
    assert "denota build" in cli("info", "--kb", tmp_path / "typo").err
    assert not (tmp_path / "typo").exists()
