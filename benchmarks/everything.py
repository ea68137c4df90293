"""Every local command and every route, on a small and a large input, cold and warm, with peak memory.

    python benchmarks/everything.py --data DIR --work DIR [--only WORD ...]

Small is the starter with ten terms; large is the DBpedia slice with a thousand, or `photos` for pictures. For a
command, cold means that the knowledge base was first dropped from the page cache; for a route, its first request.
`build` and `train` at size have benchmarks of their own.
"""

import argparse
import base64
import json
import os
import shlex
import shutil
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import processes
import psutil
from servers import DENOTA, running, session
from workspace import add_folders, knowledge_base

from denota import KnowledgeBase
from denota.io.rows import write_rows
from denota.starter import SOURCES

QUERY = "SELECT * { ?entity rdfs:label|skos:prefLabel ?name } LIMIT "
COMMANDS = [
    "info --kb kb",
    "link terms.txt --kb kb",
    "link terms.txt --kb kb --method redirect",
    "link terms.txt --kb kb --method lookup",
    "link terms.txt --kb kb --save",
    "export terms.txt --kb kb -o out.ttl",
    "export terms.txt --kb kb -o out.sssom.tsv",
    "review out.sssom.tsv --name other --kb kb",
    "evaluate out.sssom.tsv --kb kb",
    f"query '{QUERY}ROWS' --kb kb",
    """query 'SELECT (dn:link("desk lamp") AS ?entity) {}' --kb kb""",
    "tag --text 'a long soft seat for several people' --kb kb",
    "tag --batch texts.tsv --kb pictured",
    "tag --text 'a bird' --image picture.jpg --kb pictured",
    "align --kb small --to kb",
    "dump --kb pictured -o out.nq",
]
ONCE = {  # These change what they are given, so they run a single time.
    "small": ["--help", f"build new {shlex.join(map(str, SOURCES))}", "remove new --entity dbr:Kettle"],
    "large": ["split --kb pictured -o split"],
}


def timed(command, folder):
    with chdir(folder):
        figures, _ = processes.timed([*DENOTA, *shlex.split(command), *["--quiet"] * (command != "--help")])
    return figures["seconds"], figures["peak_mb"]


def forget(folder):
    os.sync()
    for file in (file for file in folder.rglob("*") if file.is_file()):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def commands(folder, scale, size):
    for command in ONCE[scale]:
        seconds, peak = timed(command, folder)
        yield command.split()[0], seconds, None, peak
    for command in (command.replace("ROWS", str(size * 10)) for command in COMMANDS):
        timed(command, folder)  # Indexes that are made on first use are not what is timed.
        warm, peak = timed(command, folder)
        forget(folder)
        yield command, timed(command, folder)[0], warm, peak


def routes(folder, terms, picture):
    entity, batch = "http://dbpedia.org/resource/Couch", {f"q{at}": {"query": t} for at, t in enumerate(terms[:50])}
    item = {"text": "a long soft seat"} | ({"image": base64.b64encode(picture).decode()} if picture else {})
    requests = [
        ("GET", "/", {}),
        ("GET", "/api/info", {}),
        ("GET", "/api/search", {"params": {"text": "cou"}}),
        ("GET", "/api/entity", {"params": {"iri": entity}}),
        ("GET", "/sparql", {"params": {"query": f"{QUERY}{len(terms) * 10}"}}),
        ("POST", "/sparql", {"data": {"query": 'SELECT (dn:tag("a long soft seat") AS ?entity) {}'}}),
        ("POST", "/api/link", {"json": {"terms": terms}}),
        ("POST", "/api/tag", {"json": item}),
        ("POST", "/reconcile", {"data": {"queries": json.dumps(batch)}}),
        ("GET", "/reconcile/suggest/entity", {"params": {"prefix": "cou"}}),
        ("GET", "/reconcile/suggest/type", {"params": {"prefix": "fur"}}),
        ("GET", "/reconcile/suggest/property", {"params": {"prefix": "lab"}}),
        ("GET", "/reconcile/properties", {}),
        ("GET", "/reconcile/preview", {"params": {"id": entity}}),
        ("PUT", "/api/saved/lists/sent.txt", {"data": "\n".join(terms).encode()}),
        ("PUT", "/api/saved/batches/sent", {"json": [item]}),
        ("GET", "/api/saved/lists/sent.txt", {}),
        ("PATCH", "/api/saved/lists/sent.txt", {"json": [{"row": 1, "accepted": entity}]}),
        ("PUT", "/api/relinked/sent.txt", {}),
        ("GET", "/api/export/lists/sent.txt", {}),
    ]
    with running([*DENOTA, "serve", "--kb", folder / "kb", "--port", "{port}"]) as (process, url), session() as http:

        def answered(method, route, options):
            started, response = time.perf_counter(), http.request(method, url + route, **options)
            response.raise_for_status()
            job = response.json() if response.status_code == 202 else None
            while job and job["state"] != "done":
                assert job["state"] != "failed", job
                time.sleep(0.01)
                job = http.get(f"{url}/api/jobs/{job['id']}").json()
            return time.perf_counter() - started

        for request in requests:
            cold, warm, server = answered(*request), answered(*request), psutil.Process(process.pid)
            yield (
                " ".join(request[:2]),
                cold,
                warm,
                sum(p.memory_info().rss for p in [server, *server.children()]) >> 20,
            )


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--only", nargs="+", default=["small", "large", "commands", "routes"])
    options, rows = parser.parse_args(), []
    names = knowledge_base(options, "wordnet").snapshot().catalog.labels
    picture = min((options.data / "tagging" / "photos" / "images").iterdir())
    for scale, size in {"small": 10, "large": 1000}.items():
        if scale not in options.only:
            continue
        with tempfile.TemporaryDirectory(dir=options.work) as scratch:
            folder, terms = Path(scratch), [names[at] for at in range(17_000, 17_000 + 9 * size, 9)]
            KnowledgeBase.build(folder / "small", *SOURCES).close()
            for name, large in (("kb", "slice"), ("pictured", "photos")):
                shutil.copytree(knowledge_base(options, large).folder if size > 10 else folder / "small", folder / name)
            (folder / "terms.txt").write_text("\n".join(terms))
            (folder / "texts.tsv").write_text("\n".join(["text", *(f"a photo of {term}" for term in terms[:200])]))
            shutil.copyfile(picture, folder / "picture.jpg")
            found = list(commands(folder, scale, size)) if "commands" in options.only else []
            found += (
                routes(folder, terms, picture.read_bytes() if size == 10 else None) if "routes" in options.only else []
            )
        for what, cold, warm, peak in found:
            rows.append(
                {
                    "what": what[:60],
                    "input": scale,
                    "cold s": f"{cold:.3f}",
                    "warm s": warm and f"{warm:.3f}",
                    "MB": peak,
                }
            )
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
