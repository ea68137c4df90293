import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
import requests
from PIL import Image, ImageDraw

from denota import KnowledgeBase
from denota.cli.demo import draw_umbrella

EX = "http://example.org/"
MARKUP = "<img src=x onerror=alert(1)>"
THINGS = f"""
@prefix : <{EX}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix dbo: <http://dbpedia.org/ontology/> .
:Furniture skos:prefLabel "Furniture" ; skos:definition "Movable objects that make a room fit to live in." .
:Couch skos:prefLabel "Couch" ; skos:broader :Furniture ; skos:definition "A long soft seat for several people." ;
    :legs 4 ; :weight 40.5 ; :code "C-17" ; :slogan "sit down"@en, "asseyez-vous"@fr .
:Settee skos:prefLabel "Settee" ; dbo:wikiPageRedirects :Couch .
:Chair skos:prefLabel "Chair" ; skos:broader :Furniture ; skos:definition "A seat with a back, for one person." .
:Kettle skos:prefLabel "Kettle" ; skos:definition "A pot with a spout for boiling water." .
:Animal skos:prefLabel "Animal" .
:Sport skos:prefLabel "Sports equipment" .
:Bat1 skos:prefLabel "Bat" ; skos:broader :Animal ; skos:definition "A flying mammal that hunts at night." .
:Bat2 skos:prefLabel "Bat" ; skos:broader :Sport ; skos:definition "A wooden club for hitting a ball." .
:Umbrella skos:prefLabel "Umbrella" ; skos:definition "A folding shelter from rain." ; foaf:depiction <umbrella.png> .
:Ball skos:prefLabel "Ball" ; skos:broader :Sport ; skos:definition "A round toy." ; foaf:depiction <ball.png> .
:Trap skos:prefLabel "Trap {MARKUP}" ; skos:altLabel "snare" ; skos:definition "</p><script>alert(2)</script>" .
<{EX}AC/DC%3F> skos:prefLabel "AC/DC" .
<{EX}music#R&B> skos:prefLabel "Rhythm and blues" .
"""


class Client(requests.Session):
    def __init__(self, url, folder, process):
        super().__init__()
        self.trust_env = False
        self.url, _, self.token = url.partition("/#token=")
        self.url, self.folder, self.process = self.url.rstrip("/"), folder, process

    def request(self, method, url, **options):
        return super().request(method, self.url + url, timeout=300, **options)

    def ask(self, query, accept="application/sparql-results+json", **options):
        return self.post("/sparql", data={"query": query}, headers={"Accept": accept}, **options)

    def rows(self, query):
        response = self.ask(query)
        assert response.status_code == 200, response.text
        return [{name: term["value"] for name, term in row.items()} for row in response.json()["results"]["bindings"]]

    def job(self, path, **options):
        response = self.put(path, **options)
        assert response.status_code == 202, response.text
        while (job := self.get(f"/api/jobs/{response.json()['id']}").json())["state"] not in ("done", "failed"):
            time.sleep(0.05)
        return job


@contextmanager
def serving(folder, *options, **environment):
    command = [sys.executable, "-m", "denota", "serve", "--kb", folder, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            with Client(process.stdout.readline().split()[-1], folder, process) as client:
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("things")
    draw_umbrella(folder / "umbrella.png")
    ball = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(ball).ellipse([(40, 40), (260, 260)], "orange", "black", 5)
    ball.save(folder / "ball.png")
    (folder / "things.ttl").write_text(THINGS)
    return folder


@pytest.fixture(scope="session")
def things(sources, tmp_path_factory):
    """A small knowledge base that is only read."""
    return KnowledgeBase.build(tmp_path_factory.mktemp("built") / "things", sources / "things.ttl")


@pytest.fixture
def own(things, tmp_path):
    """A copy, to write to."""
    return KnowledgeBase(shutil.copytree(things.folder, tmp_path / "own"))


@pytest.fixture(scope="session")
def server(things, tmp_path_factory):
    """One server for most tests, each of which saves under names of its own."""
    folder = shutil.copytree(things.folder, tmp_path_factory.mktemp("served") / "things")
    with serving(folder, "--allow-origin", "http://127.0.0.1:3333") as client:
        yield client


@pytest.fixture
def start(own):
    """Starts a server with options."""
    with ExitStack() as stack:
        yield lambda *options, **environment: stack.enter_context(serving(own.folder, *options, **environment))


@pytest.fixture(scope="session")
def specs(data):
    if not (folder := data.parent / "specs").is_dir():
        pytest.skip("the protocols' test suites are not beside this checkout")
    return folder


@pytest.fixture
def bait():
    """A web server on loopback that nothing should call. `calls` has the requests that reached it."""
    from http.server import BaseHTTPRequestHandler, HTTPServer
    from threading import Thread

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.calls.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.calls, mock.url = [], f"http://127.0.0.1:{mock.server_port}/"
        Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()
