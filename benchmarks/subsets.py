"""How much accuracy a subset loses against the whole slice, and how long it takes to pull.

    python benchmarks/subsets.py --data DIR --work DIR [--text-index] [--endpoint URL]

The slice is loaded into a local Virtuoso, unless an endpoint that has it is named. Only differences are printed,
since the ranker of `auto` was fitted on these lists with the whole slice.
"""

import argparse
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from virtuoso import GRAPH, virtuoso
from workspace import SOURCES, add_folders, knowledge_base

from denota import KnowledgeBase
from denota.errors import ServiceError
from denota.io.rows import write_rows
from denota.remote.graphs import EndpointGraph

METHODS = ("lookup", "string", "redirect", "vcd", "auto")
MAX_ROWS = 1000


def compare(whole, gold, endpoint, folder):
    started = time.perf_counter()
    with KnowledgeBase.pull(folder, gold, endpoint=endpoint, graph=GRAPH) as subset:
        row = {"seconds": round(time.perf_counter() - started), "entities": subset.info()["entities"]}
        for method in METHODS:
            of_subset, of_whole = (kb.evaluate(gold, method=method).figures["f"] for kb in (subset, whole))
            row[method] = f"{of_subset - of_whole:+.3f}"
    return row


def _failing(*_, **__):
    raise ServiceError("as on a graph too large for it")


def rows(options, endpoint):
    whole = knowledge_base(options, "slice")
    for name in ("sun-objects", "sun-scenes"):
        for search, change in (("done", nullcontext()), ("failed", patch.object(EndpointGraph, "_search", _failing))):
            with change, TemporaryDirectory(dir=options.work) as scratch:
                gold = options.data / "terms" / f"{name}.dbpedia.tsv"
                yield {"set": name, "search": search} | compare(whole, gold, endpoint, Path(scratch) / "kb")


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--endpoint", help=f"one that has the slice in the graph {GRAPH}")
    parser.add_argument("--text-index", action="store_true", help="have the local Virtuoso index its texts")
    options = parser.parse_args()
    files = sorted((options.data / SOURCES["slice"]).iterdir())
    own = virtuoso(options.work / "virtuoso", files, MAX_ROWS, buffers=60_000, text_index=options.text_index)
    with nullcontext(options.endpoint) if options.endpoint else own as endpoint:
        write_rows(rows(options, endpoint), "table", sys.stdout)


if __name__ == "__main__":
    main()
