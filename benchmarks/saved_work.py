"""What a decision costs on a short and a long list, what a small change costs on the slice, and what precedents gain.

    python benchmarks/saved_work.py --data DIR --work DIR

The changed slice is compared with one that is built afresh from the same sources, on SUN's and ImageNet's terms.
"""

import argparse
import logging
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from linker_gold import SETS, TRAINING_SPLITS
from servers import DENOTA, running, session
from workspace import add_folders, knowledge_base

from denota import KnowledgeBase, Review
from denota.io.rows import write_rows
from denota.kg.store.generations import Generation
from denota.linking.evaluation import read_gold_table, score_links
from denota.starter import SOURCES

PARTS = ["decisions", "changes", "precedents"]
DECISIONS = 50
CHANGES = {
    "add one row": "name,gloss\nwhirligog,A toy that spins.\n",
    "replace it by 1,000": "name,gloss\n" + "".join(f"gadget {n},A made-up tool of size {n}.\n" for n in range(1000)),
    "replace those by aliases": "id,aliases,broader\ndbr:Couch,snuggler,dbr:Chair\ndbr:Paris,Lutetia Nova,\n",
}


def seconds(work, clock=time.perf_counter):
    started = clock()
    work()
    return clock() - started


def decisions(folder, rows):
    kb = KnowledgeBase.build(folder / f"kb-{rows}", *SOURCES)
    catalog = kb.snapshot().catalog
    terms = [f"{catalog.labels[at % catalog.entity_count]} {at // catalog.entity_count or ''}" for at in range(rows)]
    saving = seconds(lambda: kb.link(terms, name="list", method="redirect", save=True))
    by_api, querying = [], []
    for at in range(DECISIONS):
        review = {1 + at * rows // DECISIONS: Review("dbr:Kettle")}
        by_api.append(seconds(lambda review=review: kb.review("list", review), time.process_time))
        querying.append(seconds(lambda: kb.query("ASK { ?term owl:sameAs dbr:Kettle }")))
    with running([*DENOTA, "serve", "-q", "--kb", kb.folder, "--port", "{port}"], sys.stderr) as (process, url):
        http, server = session(), psutil.Process(process.pid)
        time.sleep(10)  # It loads its models meanwhile.

        def decide():
            for at in range(DECISIONS):
                decision = {"row": 2 + at * rows // DECISIONS, "accepted": "dbr:Chair"}
                http.patch(f"{url}/api/saved/lists/list", json=[decision]).raise_for_status()

        by_http = seconds(decide, lambda: sum(server.cpu_times()[:2])) / DECISIONS
    kb.query("ASK {}")
    (source := folder / "one.csv").write_text(CHANGES["add one row"])
    return {
        "rows": rows,
        "link and save, s": round(saving, 1),
        "API, CPU ms": round(1000 * statistics.median(by_api), 1),
        "HTTP, CPU ms": round(1000 * by_http, 1),
        "next query, ms": round(1000 * statistics.median(querying)),
        "add a row, s": round(seconds(lambda: kb.add(source)), 2),
    }


def changes(options, folder):
    knowledge_base(options, "slice").backup(folder / "slice")
    kb, source = KnowledgeBase(folder / "slice"), folder / "more.csv"
    tables = (read_gold_table(options.data / "terms" / f"{name}.dbpedia.tsv") for name in ("sun-objects", "imagenet"))
    terms = [row.text("term") for table in tables for row in table.rows] + ["snuggler", "Lutetia Nova", "gadget 7"]
    kb.link(terms[:10])  # A backup has no indexes.
    for what, text in CHANGES.items():
        source.write_text(text)
        taken = seconds(lambda: subprocess.run([*DENOTA, "build", "-q", kb.folder, source], check=True))
        print(f"{what}: {taken:.1f} s")
    patched, statements = kb.link(terms), len(Generation(kb.folder).store)
    print(f"building afresh: {seconds(kb.add):.0f} s")
    pairs = list(zip(patched, kb.link(terms), strict=True))
    differing = sum((one.iri, one.relation) != (other.iri, other.relation) for one, other in pairs)
    shift = max(abs(one.confidence - other.confidence) for one, other in pairs if one.iri == other.iri)
    print(f"{differing} of {len(pairs):,} links differ, and confidences by at most {shift:.3f}")
    print(f"statements: {statements:,} patched, {len(Generation(kb.folder).store):,} afresh")


def precedents(options, folder):
    """A training split's answers are recorded as decisions on another list. The shipped ranker has seen them too."""
    for name, split in (("ncbi", "ncbi-train"), ("habitats", "habitats-train")):
        knowledge_base(options, SETS[name].kb).backup(folder / name)
        kb = KnowledgeBase(folder / name)
        taught, asked = (
            [row for rows in gold.read(options.data, kb.snapshot()) for row in rows]
            for gold in (TRAINING_SPLITS[split], SETS[name])
        )
        known = ((term, gold, kb.snapshot().catalog.entities(sorted(gold.any))) for term, gold, _ in taught)
        iris = kb.snapshot().catalog.iris
        kb.review(
            "taught",
            {
                term: Review(iris[found[0]], "same" if gold.exact else "broader")
                for term, gold, found in known
                if found and found[0] is not None
            },
        )
        for is_on in (False, True):
            links = kb.link([term for term, _, _ in asked], precedents=is_on)
            figures = score_links(links, [gold for _, gold, _ in asked]).figures
            yield {"set": name, "precedents": is_on} | figures
        (source := folder / "one.csv").write_text(CHANGES["add one row"])
        print(f"adding a row to {name}: {seconds(lambda kb=kb, source=source: kb.add(source)):.1f} s")


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--rows", type=int, nargs="*", default=[100, 100_000])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    logging.getLogger("denota").setLevel(logging.WARNING)
    with TemporaryDirectory(dir=options.work) as scratch:
        if "decisions" in options.parts:
            write_rows([decisions(Path(scratch), rows) for rows in options.rows], "table", sys.stdout)
        if "changes" in options.parts:
            changes(options, Path(scratch))
        if "precedents" in options.parts:
            write_rows(list(precedents(options, Path(scratch))), "table", sys.stdout)


if __name__ == "__main__":
    main()
