"""What the server's benchmarks share: a mix of queries, and starting a server."""

import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import requests
from pyoxigraph import Literal

PREFIXES = "PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX dbo: <http://dbpedia.org/ontology/> "
SHAPES = {
    "look-up": ["SELECT ?gloss {{ <{iri}> rdfs:comment ?gloss }}", "SELECT ?page {{ ?page rdfs:label {label}@en }}"],
    "join": [
        "SELECT ?page ?name {{ ?page dbo:wikiPageRedirects <{iri}> . ?page rdfs:label ?name }}",
        "SELECT * {{ ?it rdfs:label {label}@en ; rdfs:comment ?gloss OPTIONAL {{ ?by dbo:wikiPageRedirects ?it }} }}",
    ],
    "path": [
        "SELECT ?end {{ <{iri}> dbo:wikiPageRedirects* ?end }}",
        "SELECT ?page {{ ?page (dbo:wikiPageRedirects|dbo:wikiPageDisambiguates)+ <{iri}> }}",
    ],
}
DENOTA = [sys.executable, "-m", "denota"]


def query_mix(kb, count, among=None):
    """Look-ups, joins and paths in equal parts, each about a random entity, or one `among` those with most names."""
    catalog, choose = kb.snapshot().catalog, random.Random(0)
    shapes = [shape for kind in SHAPES.values() for shape in kind]
    entities = choose.choices(np.argsort(-np.diff(catalog.name_offsets), kind="stable")[:among].tolist(), k=count)
    return [
        PREFIXES + shapes[at % len(shapes)].format(iri=catalog.iris[entity], label=Literal(catalog.labels[entity]))
        for at, entity in enumerate(entities)
    ]


def session():
    client = requests.Session()
    client.trust_env = False
    return client


@contextmanager
def running(command, log=subprocess.DEVNULL):
    """Start a server on a free port, which fills `{port}` in its command, and give its process and URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [str(part).replace("{port}", str(port)) for part in command]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=log) as process:
        try:
            while not _listening(port):
                if process.poll() is not None:
                    sys.exit(f"{arguments[0]} did not start")
                time.sleep(0.2)
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
