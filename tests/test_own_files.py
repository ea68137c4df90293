"""denota deletes and replaces only what it made."""

import pytest

from denota import KnowledgeBase

PLACES = [
    *("notes.txt", "denota.json.mine.partial", "sources/notes.txt", "sources/glosses.nq", "sources/old/list.csv"),
    *("pictures/holiday/tower.jpg", "pictures/ab/tower.jpg", f"pictures/ab/{'ab' * 16}.jpg", "generations/mine/a.txt"),
    *("indexes/mine/a.txt", "trained/auto-notes/a.txt", "trained/draft.partial", "trained/notes.json"),
]


def test_files_that_a_user_keeps_in_the_folder_outlive_every_write(write, tmp_path, cli):
    kb = KnowledgeBase.build(tmp_path / "kb", write("first.csv", "name\nkettle\n"), embed="lazy")
    kept = [write(f"kb/{place}", "mine") for place in PLACES]
    kept += [write("kb/sources/my.csv", "name\ncouch\n"), write("kb/sources/bad.ttl", "<a> <b>")]
    assert cli("build", kb.folder, kept[-1]).status == 1
    assert cli("build", kb.folder, kept[-2]).status == 0
    kb.link(["couch"], save=True)
    kb.remove(sources=["first.csv"])
    kb.reset_training()
    assert [path for path in kept if not path.exists()] == []
    assert {path.read_text() for path in kept[:-2]} == {"mine"}
    assert kb.info()["entities"] == len(list((kb.folder / "sources").glob("*.zst"))) == 1


@pytest.mark.parametrize("name", ["stock.csv", "another name"])
def test_an_export_does_not_replace_the_table_that_was_linked(kb, write, cli, name):
    table = write("stock.csv", "name,price\nsofa,10\n")
    cli("link", table, "--kb", kb.folder, "--save", "--name", name)
    refused = cli("export", "--name", name, "--kb", kb.folder, "-o", table)
    assert (refused.status, table.read_text()) == (1, "name,price\nsofa,10\n")
    assert "stock.csv" in refused.err
    assert cli("export", "--name", name, "--kb", kb.folder, "-o", table, "--force").status == 0
    assert "Couch" in table.read_text()


def test_a_dump_does_not_replace_a_source(write, tmp_path, cli):
    source = write("things.nq", '<urn:denota:entity:a> <http://www.w3.org/2000/01/rdf-schema#label> "kettle" .\n')
    kb, before = KnowledgeBase.build(tmp_path / "kb", source, embed="lazy"), source.read_bytes()
    assert cli("dump", "--kb", kb.folder, "-o", source).status == 1
    assert source.read_bytes() == before
    assert [cli("dump", "--kb", kb.folder, "-o", tmp_path / "dump.nq.gz").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "ttl", "owl", "ofn", "owx", "sssom.tsv", "alignment.rdf", "jsonld"])
@pytest.mark.parametrize("name", ["Couch", "Zzqx"])
def test_an_export_replaces_an_earlier_one(starter, write, tmp_path, ending, name):
    source = write("o.ttl", f"<http://example.org/{name}> a <http://www.w3.org/2002/07/owl#Class> .")
    output = tmp_path / f"linked.{ending}"
    assert starter.export(source, output) == starter.export(source, output)
