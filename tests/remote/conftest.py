import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import pytest
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from denota.queries import PREFIXES
from denota.remote import service

DBR = PREFIXES["dbr"]
DECLARED = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items())
WIKI = (
    DECLARED
    + """
dbr:Couch rdfs:label "Couch"@en, "Sofa (Möbel)"@de ; rdfs:comment "A couch is a long seat."@en, "Ein Sitz."@de ;
    a dbo:Seat ; dct:subject dbc:Couches ; dbo:wikiPageWikiLink dbr:Cushion, dbr:Missing_page .
dbr:Settee rdfs:label "Settee"@en ; dbo:wikiPageRedirects dbr:Couch .
dbr:Settees rdfs:label "Settees"@en ; dbo:wikiPageRedirects dbr:Settee .
dbr:Davenport rdfs:label "Davenport"@en ; dbo:wikiPageRedirects dbr:Couch .
dbr:Cushion rdfs:label "Cushion"@en ; dbo:wikiPageWikiLink dbr:Feather .
dbr:Feather rdfs:label "Feather"@en .
dbr:Pillow rdfs:label "Pillow"@en ; dbo:description "Soft support for the head"@en .
dbr:Chair rdfs:label "Chair"@en ; a dbo:Furniture ; dct:subject dbc:Furniture .
dbp:chair rdfs:label "chair"@en ; a rdf:Property .
dbr:Pitcher rdfs:label "Pitcher"@en ; dbo:wikiPageDisambiguates dbr:Jug, dbr:Baseball_player .
dbr:Jug rdfs:label "Jug"@en ; rdfs:comment "A jug is a container with a spout."@en .
dbr:Baseball_player rdfs:label "Baseball player"@en .
dbr:Café rdfs:label "Café"@en .
dbr:Kettle rdfs:label "Kettle"@en ; dbo:wikiPageWikiLinkText "water boiler"@en .
dbr:Kettle_River rdfs:label "Kettle River"@en .
<http://dbpedia.org/resource/Mercury_(element)> rdfs:label "Mercury (element)"@en .
<http://dbpedia.org/resource/Mercury_(planet)> rdfs:label "Mercury (planet)"@en .
dbr:Loop rdfs:label "Loop"@en ; dbo:wikiPageRedirects dbr:Circle . dbr:Circle dbo:wikiPageRedirects dbr:Loop .
dbo:Seat a owl:Class ; rdfs:label "seat"@en ; rdfs:subClassOf dbo:Furniture .
dbc:Couches a skos:Concept ; rdfs:label "Couches"@en ; skos:broader dbc:Furniture .
"""
    + "".join(
        f"dbr:Page_{n} dbo:wikiPageWikiLink <{DBR}{target}> .\n"
        for target, count in (("Kettle", 3), ("Kettle_River", 90), ("Mercury_(planet)", 25), ("Mercury_(element)", 4))
        for n in range(count)
    )
    + "".join(f'dbr:Alias_{n} rdfs:label "Alias {n}"@en ; dbo:wikiPageRedirects dbr:Chair .\n' for n in range(25))
)


class Reply(NamedTuple):
    body: object = b""  # Bytes as they are, and anything else as JSON.
    status: int = 200
    headers: dict | None = None


@pytest.fixture(autouse=True)
def waits(monkeypatch, tmp_path):
    """The pauses of a second or more that were asked for, none of which is taken."""
    asked = []
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda seconds: seconds >= 1 and asked.append(seconds))
    clock.time = time.time
    monkeypatch.setattr(service, "time", clock)
    monkeypatch.setattr(service, "unfinished_folder", lambda: tmp_path / "unfinished")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    return asked


@pytest.fixture
def serve():
    """Starts a server on loopback. `answer` gets a request's path, headers and form, and gives a `Reply`."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                form = dict(parse_qsl(body or urlsplit(self.path).query))
                server.asked.append(request := SimpleNamespace(path=self.path, headers=self.headers, form=form))
                reply = server.answer(request)
                content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in ({"Content-Length": len(content)} | (reply.headers or {})).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.answer, server.asked, server.url = answer, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def answering(text):
    """Answers SPARQL over some TriG or Turtle, in full."""
    store = Store()
    store.load(text, RdfFormat.TRIG)
    return lambda request: Reply(
        json.loads(store.query(request.form["query"]).serialize(format=QueryResultsFormat.JSON))
    )


def entities(kb):
    catalog = kb.snapshot().catalog
    return {catalog.iris[entity].removeprefix(DBR) for entity in range(catalog.entity_count)}


def titles(links):
    return [link.iri and link.iri.removeprefix(DBR) for link in links]
