"""Time `denota export` on ENVO, and on an ontology ten times its size.

    python benchmarks/ontology_scale.py --data DIR --work DIR

The large one is ten copies of ENVO under different IRIs. Each copy after the first puts a word of its own, drawn from
ENVO's labels, before every label, synonym and definition, so that no work on one copy can be reused for another.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, serialize
from workspace import add_folders, knowledge_base

from denota.io.rows import write_rows
from denota.kg.iris import RDFS
from denota.ontologies.ontology import read_ontology


def archive(quads: list[Quad], count: int) -> list[Quad]:
    classes = {quad.subject for quad in quads}
    vocabulary = sorted({word for quad in quads if quad.predicate == RDFS.label for word in quad.object.value.split()})
    draw = random.Random(0)

    def copy(number: int) -> list[Quad]:
        word = {node: draw.choice(vocabulary) for node in sorted(classes, key=str)}

        def changed(term, subject):
            if isinstance(term, Literal):
                return Literal(f"{word[subject]} {term.value}", language=term.language)
            return NamedNode(f"{term.value}_{number}") if term in classes else term

        return [Quad(*(changed(term, quad.subject) for term in quad.triple)) for quad in quads]

    return quads + [quad for number in range(1, count) for quad in copy(number)]


def timed(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "denota", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the export failed")
    seconds = {"seconds": time.perf_counter() - started, "cpu seconds": usage.ru_utime + usage.ru_stime}
    return {name: round(value, 1) for name, value in seconds.items()} | {"peak MB": usage.ru_maxrss // 1024}


def main() -> None:
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--method", action="append")
    options = parser.parse_args()
    kb = knowledge_base(options, "slice").folder
    envo, rows = read_ontology(options.data / "ontologies" / "envo.ttl.gz").quads, []
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, 10):
            source, out = Path(folder) / f"envo-{count}.ttl", Path(folder) / "linked.ttl"
            serialize(quads := archive(envo, count), source, RdfFormat.TURTLE)
            for method in options.method or ["redirect", "auto"]:
                figures = timed("export", source, "--kb", kb, "--method", method, "-o", out)
                rows.append({"copies": count, "triples": len(quads), "method": method} | figures)
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
