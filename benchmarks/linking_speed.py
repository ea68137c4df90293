"""Linking speed beside Gilda and text2term, on the DBpedia slice, in one run.

    python -m venv peers && peers/bin/pip install gilda text2term
    python benchmarks/linking_speed.py --data DIR --work DIR --peers peers/bin/python [--vocabulary] [--build]

The terms are the published ADE20K, Places365 and SUN397 names that no gold set has, so nothing was fitted on them.
"""

import argparse
import bz2
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from processes import DENOTA, timed
from pyoxigraph import RdfFormat, Store
from workspace import SOURCES, add_folders, knowledge_base, source_of

from denota import KnowledgeBase
from denota.io.rows import write_rows
from denota.io.term_tables import read_terms
from denota.linking.terms.mentions import read_phrase

WARM_UP = 20


def unseen_terms(data):
    def names(folder):
        return {read_phrase(term.text).name for file in (data / folder).iterdir() for term in read_terms(file)}

    return sorted(names("labels") - names("terms"))


def write_names(catalog, file):
    """What the peers are given: pages as names, and redirects as synonyms."""
    with file.open("w", encoding="utf-8") as out:
        for entity in range(catalog.entity_count):
            out.write(json.dumps([catalog.iris[entity], catalog.names_of(entity)]) + "\n")


def linking(options, scratch):
    kb, terms = knowledge_base(options, "slice"), unseen_terms(options.data)
    write_names(kb.snapshot().catalog, scratch / "names.jsonl")
    for name, part in (("all.txt", terms), ("450.txt", terms[:450]), ("10.txt", terms[::50][:10])):
        (scratch / name).write_text("\n".join(part), encoding="utf-8")
    peer = [options.peers, Path(__file__).with_name("linking_peers.py")]

    for file in filter(Path.is_file, kb.folder.rglob("*")):
        if file.suffix in (".npy", ".sst"):  # The peers have all their data in memory, so ours is read in too.
            file.read_bytes()
    for method in ("auto", "redirect"):
        kb.link(terms[:WARM_UP], method=method)
        started = time.perf_counter()
        kb.link(terms[WARM_UP:], method=method)
        yield {
            "what": f"denota {method}, warm",
            "terms_a_second": round((len(terms) - WARM_UP) / (time.perf_counter() - started)),
        }
    timed([*peer, "prepare", scratch, "all.txt"])
    for name in ("gilda", "text2term"):
        yield {
            "what": f"{name}, warm",
            "terms_a_second": round(float(timed([*peer, name, scratch, "all.txt"])[1].split()[-1])),
        }
    yield {"what": "gilda, start and 450 terms", **timed([*peer, "gilda", scratch, "450.txt"])[0]}
    for count in (450, 10):
        yield {
            "what": f"denota link, {count} terms",
            **timed([*DENOTA, "link", scratch / f"{count}.txt", "--kb", kb.folder])[0],
        }


def vocabulary(options, scratch):
    """From MEDIC's table to the links of NCBI's mentions."""
    terms = [term.text for term in read_terms(options.data / "gold" / "ncbi-disease" / "gold.tsv")]
    (scratch / "mentions.txt").write_text("\n".join(terms), encoding="utf-8")
    yield {"what": "denota build MEDIC", **timed([*DENOTA, "build", scratch / "medic", source_of(options, "medic")])[0]}
    yield {
        "what": "denota link NCBI",
        **timed([*DENOTA, "link", scratch / "mentions.txt", "--kb", scratch / "medic"])[0],
    }
    write_names(KnowledgeBase(scratch / "medic").snapshot().catalog, scratch / "names.jsonl")
    peer = [sys.executable, Path(__file__).with_name("linking_peers.py"), "sentence_transformers"]
    rate = float(timed([*peer, scratch, "mentions.txt"])[1].split()[-1])
    yield {"what": "sentence-transformers, encode and search", "seconds": round((len(terms) - WARM_UP) / rate, 2)}


def building(options, scratch):
    source, started, store = options.data / SOURCES["slice"], time.perf_counter(), Store(scratch / "bare")
    for file in source.iterdir():
        with bz2.open(file) as triples:
            store.bulk_load(triples, RdfFormat.N_TRIPLES, lenient=True)
    store.flush()
    yield {"what": "bare Oxigraph bulk load", "seconds": round(time.perf_counter() - started, 2)}
    del store
    shutil.rmtree(scratch / "bare")
    yield {"what": "denota build", **timed([*DENOTA, "build", scratch / "kb", source])[0]}


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--peers", help="a Python that has gilda and text2term; without it, linking is not timed")
    parser.add_argument("--vocabulary", action="store_true", help="time MEDIC too; needs sentence-transformers")
    parser.add_argument("--build", action="store_true", help="time a build too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        parts = [linking] * bool(options.peers) + [vocabulary] * options.vocabulary + [building] * options.build
        write_rows([row for part in parts for row in part(options, Path(scratch))], "table", sys.stdout)


if __name__ == "__main__":
    main()
