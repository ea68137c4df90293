"""Sixteen clients mix queries, linking and reviews while another process builds the knowledge base again and again.

It works on a copy, and fails on any refusal or lost decision.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from servers import DENOTA, query_mix, running, session

from denota import KnowledgeBase

CLIENTS = 16
ROWS_EACH = 25


def client(number, url, queries, entities, until):
    """Gives each request's kind, status and time, and the last decision on each of this client's own rows."""
    http, choose, seen, decided = session(), random.Random(number), [], {}
    while (began := time.monotonic()) < until:
        kind = choose.choices(["query", "function", "link", "reconcile", "review"], [70, 5, 10, 5, 10])[0]
        iri, label = choose.choice(entities)
        if kind == "query":
            response = http.get(f"{url}/sparql", params={"query": choose.choice(queries)})
        elif kind == "function":
            response = http.get(f"{url}/sparql", params={"query": 'SELECT (dn:link("desk lamp") AS ?entity) {}'})
        elif kind == "link":
            response = http.post(f"{url}/api/link", json={"terms": [name for _, name in choose.sample(entities, 10)]})
        elif kind == "reconcile":
            response = http.post(f"{url}/reconcile", data={"queries": json.dumps({"q": {"query": label}})})
        else:
            row = number * ROWS_EACH + choose.randrange(ROWS_EACH) + 1
            response = http.patch(f"{url}/api/saved/lists/soak", json=[{"row": row, "accepted": iri}])
            decided[row] = iri
        seen.append((kind, response.status_code, time.monotonic() - began))
    return seen, decided


def build_repeatedly(folder, until):
    done = 0
    while time.monotonic() < until:
        done += 1
        (source := folder.parent / f"more-{done}.tsv").write_text(f"name\nNovelty {done}\n")
        subprocess.run([*DENOTA, "build", "-q", folder, source], check=True)
    return done


def megabytes(process):
    """Of the server, and of its query processes with their number, leaving out mapped files."""
    sizes = []
    for member in (process, *process.children()):
        with suppress(psutil.Error):
            memory = member.memory_info()
            sizes.append((memory.rss - getattr(memory, "shared", 0)) >> 20)
    return f"{sizes[0]}+{sum(sizes[1:])} ({len(sizes) - 1})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kb", type=Path, help="default: the starter")
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--no-builds", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kb = KnowledgeBase(shutil.copytree(KnowledgeBase(options.kb).folder, Path(scratch) / "kb"))
        catalog, queries = kb.snapshot().catalog, query_mix(kb, 3000)
        by_label = {
            catalog.labels[e]: catalog.iris[e] for e in range(0, catalog.entity_count, 1 + catalog.entity_count // 2000)
        }
        entities = [(iri, label) for label, iri in by_label.items()]
        kb.link(list(by_label)[: CLIENTS * ROWS_EACH], name="soak", save=True)
        with (
            running([*DENOTA, "serve", "-q", "--kb", kb.folder, "--port", "{port}"], sys.stderr) as (process, url),
            ThreadPoolExecutor(CLIENTS + 1) as threads,
        ):
            until = time.monotonic() + options.seconds
            builds = threads.submit(build_repeatedly, kb.folder, 0 if options.no_builds else until)
            clients = [threads.submit(client, number, url, queries, entities, until) for number in range(CLIENTS)]
            memory = []
            for _ in range(8):
                time.sleep(options.seconds / 8)
                memory.append(megabytes(psutil.Process(process.pid)))
            results = [future.result() for future in clients]
        links = kb.links("soak")
    times, statuses = defaultdict(list), Counter()
    for kind, status, seconds in (request for seen, _ in results for request in seen):
        times[kind].append(seconds * 1000)
        statuses[status] += 1
    for kind, taken in sorted(times.items()):
        median, slow = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
        print(f"{kind:10}{len(taken):7,} requests, median {median:6.0f} ms, 95th percentile {slow:6.0f} ms")
    decided = {row: iri for _, decisions in results for row, iri in decisions.items()}
    lost = sum(not links[row - 1].reviewed or links[row - 1].iri != iri for row, iri in decided.items())
    print(f"statuses {dict(statuses)}; {builds.result()} builds; {lost} of {len(decided)} rows lost their decision")
    print("MB in the server + its children (how many), at each eighth of the run:", *memory)
    sys.exit(bool(lost or statuses.keys() - {200}))


if __name__ == "__main__":
    main()
