"""Queries a second: `denota serve`, Oxigraph's own server and rdflib-endpoint, on the same DBpedia triples.

Needs `wrk`, `oxigraph` and `rdflib-endpoint` on PATH. The servers take turns, round after round, and the median counts.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

from pyoxigraph import DefaultGraph, RdfFormat, serialize
from servers import DENOTA, query_mix, running, session

from denota import KnowledgeBase

ACCEPT = "application/sparql-results+json"
SCRIPT = """
local queries, at = {}, 0
init = function()
  for line in io.lines("%s") do
    queries[#queries + 1] = wrk.format("GET", wrk.path .. "?" .. line, {Accept = "%s"})
  end
end
request = function() at = at %% #queries + 1; return queries[at] end
"""


def rate(url, script, clients, seconds):
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}", "--timeout", "30", "-s", script, url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        sys.exit(f"{url} refused queries:\n{report}")
    return float(re.search(r"Requests/sec:\s*(\S+)", report)[1])


def answers(url, queries):
    client = session()
    tables = (client.get(url, params={"query": query}, headers={"Accept": ACCEPT}).json() for query in queries)
    return [
        {frozenset((name, term["value"]) for name, term in row.items()) for row in table["results"]["bindings"]}
        for table in tables
    ]


def compare(title, urls, queries, folder, options):
    ours, *theirs = (answers(url, queries[:300]) for url in urls.values())
    if any(other != ours for other in theirs):
        sys.exit("the servers' answers differ")
    print(f"{title}: all three agree on the first 300 queries, with {sum(map(len, ours)) / 300:.1f} rows a query")
    (folder / "queries").write_text("".join(urlencode({"query": query}) + "\n" for query in queries))
    (folder / "mix.lua").write_text(SCRIPT % (folder / "queries", ACCEPT))
    for clients in (1, 16):
        rates = {name: [] for name in urls}
        for _ in range(options.rounds + 1):
            for name, url in urls.items():
                rates[name].append(rate(url, folder / "mix.lua", clients, options.seconds))
        for name, (_warming_up, *seen) in rates.items():
            figures = f"{statistics.median(seen):7.0f} queries/s ({min(seen):.0f} to {max(seen):.0f})"
            print(f"{clients:4} clients  {name:16}{figures}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("--data", type=Path, help="the folder that holds dbpedia-slice, which is built first")
    given.add_argument("--kb", type=Path, help="a knowledge base that was built from it")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kb = (
            KnowledgeBase(options.kb)
            if options.kb
            else KnowledgeBase.build(folder / "kb", options.data / "dbpedia-slice")
        )
        store = kb.snapshot().store
        store.backup(str(folder / "store"))
        # rdflib holds its triples in memory, so it is spared those that denota adds.
        quads = store.quads_for_pattern(None, None, None, DefaultGraph())
        serialize((q.triple for q in quads if "<urn:denota:" not in str(q)), folder / "all.nt", RdfFormat.N_TRIPLES)
        commands = {
            "denota": ([*DENOTA, "serve", "--kb", kb.folder, "--port", "{port}"], "/sparql"),
            "oxigraph": (["oxigraph", "serve-read-only", "-l", folder / "store", "-b", "127.0.0.1:{port}"], "/query"),
            "rdflib-endpoint": (
                ["rdflib-endpoint", "serve", "--host", "127.0.0.1", "--port", "{port}", folder / "all.nt"],
                "/",
            ),
        }
        urls = {name: stack.enter_context(running(command))[1] + path for name, (command, path) in commands.items()}
        for title, among in (("Any entity", None), ("The 1,000 entities with most names", 1000)):
            compare(title, urls, query_mix(kb, 30_000, among), folder, options)


if __name__ == "__main__":
    main()
