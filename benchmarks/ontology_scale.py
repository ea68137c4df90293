"""Time `denota export` on ENVO and `denota align` on OAEI's Anatomy, and both on ontologies ten times the size.

    python benchmarks/ontology_scale.py --data DIR --work DIR

A large one is ten copies under different IRIs. Each copy after the first puts a word, drawn from ENVO's labels, before
every label, synonym and definition. In ENVO each class has its own word, so that no work on one copy can be reused for
another. In Anatomy each copy has one, the same on both sides, so that its classes still match.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pyoxigraph import Literal, Quad, RdfFormat, serialize
from workspace import add_folders, knowledge_base

from denota.io.rows import write_rows
from denota.kg.iris import RDFS
from denota.ontologies.ontology import read_ontology


def copied(quads: list[Quad], count: int, vocabulary: list[str], word_for_each_class: bool) -> list[Quad]:
    classes = {quad.subject for quad in quads}
    draw = random.Random(0)

    def copy(number: int) -> list[Quad]:
        one = draw.choice(vocabulary)
        word = {node: draw.choice(vocabulary) if word_for_each_class else one for node in sorted(classes, key=str)}

        def changed(term, subject):
            if isinstance(term, Literal):
                return Literal(f"{word[subject]} {term.value}", language=term.language)
            return type(term)(f"{term.value}_{number}") if term in classes else term

        return [Quad(*(changed(term, quad.subject) for term in quad.triple)) for quad in quads]

    return quads + [quad for number in range(1, count) for quad in copy(number)]


def timed(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "denota", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the command failed")
    seconds = {"seconds": time.perf_counter() - started, "cpu seconds": usage.ru_utime + usage.ru_stime}
    return {name: round(value, 1) for name, value in seconds.items()} | {"peak MB": usage.ru_maxrss // 1024}


def main() -> None:
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--method", action="append")
    options = parser.parse_args()
    kb = knowledge_base(options, "slice").folder
    envo, rows = read_ontology(options.data / "ontologies" / "envo.ttl.gz").quads, []
    vocabulary = sorted({word for quad in envo if quad.predicate == RDFS.label for word in quad.object.value.split()})
    anatomy = [read_ontology(options.data / "gold/oaei-anatomy" / f"{side}.rdf.gz").quads for side in ("source", "kb")]
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, 10):
            source, out = Path(folder) / f"envo-{count}.ttl", Path(folder) / "linked.ttl"
            serialize(quads := copied(envo, count, vocabulary, True), source, RdfFormat.TURTLE)
            for method in options.method or ["redirect", "auto"]:
                figures = timed("export", source, "--kb", kb, "--method", method, "-o", out)
                rows.append({"copies": count, "triples": len(quads), "command": f"export, {method}"} | figures)
            sides = [copied(quads, count, vocabulary, False) for quads in anatomy]
            files = [Path(folder) / f"{name}.ttl" for name in ("mouse", "human")]
            for quads, file in zip(sides, files, strict=True):
                serialize(quads, file, RdfFormat.TURTLE)
            figures = timed("align", *files, "-o", Path(folder) / "mappings.sssom.tsv")
            rows.append({"copies": count, "triples": sum(map(len, sides)), "command": "align"} | figures)
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
