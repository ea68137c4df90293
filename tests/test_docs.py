"""The manual's examples, run as they are written, beside files of the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest

from denota import KnowledgeBase
from denota.cli import make_parser
from denota.cli.demo import draw_umbrella

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These reach a service, run until stopped or take minutes. Their options are checked here, and other tests run them.
ONLY_PARSED = re.compile(
    r"denota (serve|pull|download|cut|train|split|demo)|--(ray|fetch|vectors|lookup-service)|babelfy|paper"
)
DUMP = '<http://dbpedia.org/resource/Sink> <http://www.w3.org/2000/01/rdf-schema#label> "Sink"@en .\n'
ONTOLOGY = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#">
        <owl:Class rdf:about="http://example.org/Kettle"/></rdf:RDF>"""
FILES = {
    "my-things.csv": "name\nWhirligig\n",
    "dumps/labels.ttl": DUMP,
    "january.csv": "term,price\nbrew unit,1\n",
    "february.csv": "term,price\nbrew unit,2\n",
    "answers.csv": "term,entity\nbrew unit,Kettle\n",
    "gold.tsv": "term\texact\nkettle\tKettle\n",
    "answers.tsv": "text\tentity\nit boils water\tKettle\n",
    "catalogue.csv": "Title,File\na tower,tower.jpg\n",
    "photos.csv": "text,image\na tower,tower.jpg\n",
    "knowrob.owl": ONTOLOGY,
    "mouse.owl": ONTOLOGY,
    "human.owl": ONTOLOGY.replace("example.org", "example.com"),
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    lines = re.findall(r"^ {4}(denota .*)", text, re.M) + re.findall(r"^denota .*", "".join(blocks(page, "sh")), re.M)
    return [command for line in lines for command in line.split(" && ")]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    (folder / "things.csv").write_text("id,gloss,broader\ndbr:Kettle,It boils water.,\ndbr:Couch,A seat.,dbr:Furniture")
    return KnowledgeBase.build(folder / "kb", folder / "things.csv")


@pytest.fixture
def desk(small, tmp_path, monkeypatch, cli):
    """Two folders deep, as `examples/rooms` is."""
    (tmp_path / "src").symlink_to(ROOT / "src")
    (tmp_path / "examples" / "rooms" / "holiday").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "examples" / "rooms")
    Path("dumps").mkdir()
    for name, content in FILES.items():
        Path(name).write_text(content)
    for name in ("kb", "dbpedia", "photos"):
        shutil.copytree(small.folder, name)
    sheet = openpyxl.Workbook()
    for row in (["Item", "Count"], ["kettle", 2]):
        sheet.active.append(row)
    sheet.save("inventory.xlsx")
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "examples" / "rooms", ".", dirs_exist_ok=True)
    draw_umbrella(Path("tower.jpg"))
    shutil.copy("tower.jpg", "holiday")
    assert cli("export", "knowrob.owl", "--kb", "kb", "-o", "curated.sssom.tsv").status == 0


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, desk, cli):
    for command in commands(page):
        arguments = shlex.split(command.partition(" > ")[0], comments=True)[1:]
        make_parser().parse_args(arguments)
        if not ONLY_PARSED.search(command):
            outcome = cli(*arguments)
            assert outcome.status == 0, (command, outcome.err)


@pytest.mark.parametrize("example", blocks(ROOT / "docs" / "python.md", "python"), ids=["basics", "own method"])
def test_the_python_examples_run(example, desk):
    exec(example, {})


def test_the_tutorial_gives_what_it_shows(desk, cli, monkeypatch):
    monkeypatch.setenv("DENOTA_DATA", "data")
    page = ROOT / "docs" / "tutorial.md"
    link, _, export, *_ = (shlex.split(command)[1:] for command in commands(page))

    def without_confidence(table):  # Its last digits depend on the processor.
        return [re.sub(r"\d\.\d+|─", "", line).split() for line in table.splitlines()]

    assert without_confidence(cli(*link, "--format", "table").out) == without_confidence(*blocks(page, "text"))
    exec(*blocks(page, "python"), {})
    assert cli(*export).status == 0
    (shown,) = blocks(page, "turtle")
    assert all(statement in Path("office.ttl").read_text() for statement in shown.split(" .\n"))


def test_the_queries_run(starter, write):
    queries = [query for page in PAGES for query in blocks(page, "sparql")]
    for query in queries:
        if "?term ?entity" in query:
            links = starter.link(["typing"], candidates=write("mine.rq", query), candidates_only=True)
            assert "Computer keyboard" in [candidate.label for candidate in links[0].candidates]
        else:
            assert None not in starter.query(query)[0].values(), query


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
