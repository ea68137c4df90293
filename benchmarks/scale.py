"""Building and linking on the DBpedia slice, and on a knowledge base ten times its size that is generated from it.

    python benchmarks/scale.py --data DIR --work DIR [--times 1 10] [--steps build link long]

Each further copy of a page gets one more word in its title, label and gloss, chosen by a hash. A third of those words
are made up, so that the vocabulary grows. One in ten is a qualifier, so that names get more senses.
"""

import argparse
import json
import random
import re
import shutil
import time
from contextlib import ExitStack

from linking_speed import WARM_UP, unseen_terms
from processes import DENOTA, timed
from workspace import SOURCES, add_folders
from xopen import xopen
from xxhash import xxh3_64_intdigest

from denota import KnowledgeBase

RESOURCE = b"<http://dbpedia.org/resource/"
STATEMENT = re.compile(rb'%b(\S+)> (\S+) (?:%b(\S+)>|"(.*)"@en) \.\n' % (RESOURCE, RESOURCE))
LONG_LISTS = (10_000, 100_000)


def added_words(slice_folder):
    """The words of the slice's labels, as often as they occur, and half as many spliced from two of them."""
    with xopen(next(slice_folder.glob("labels*")), "rb", threads=0) as labels:
        real = [word for line in labels for word in re.findall(rb"\b[A-Z][a-z]{3,}\b", line.partition(b'"')[2])]
    distinct, choice = sorted(set(real)), random.Random(0).choice
    return real + [choice(distinct)[:4] + choice(distinct)[-4:].lower() for _ in range(len(real) // 2)]


def copied(title, predicate, target, text, copy, words):
    def renamed(page, name, space):
        number = xxh3_64_intdigest(page, copy)
        word = words[number // 10 % len(words)]
        return word + space + name if number % 10 else b"%b%b(%b)" % (name, space, word)

    value = b"%b%b>" % (RESOURCE, renamed(target, target, b"_")) if target else b'"%b"@en' % renamed(title, text, b" ")
    return b"%b%b> %b %b .\n" % (RESOURCE, renamed(title, title, b"_"), predicate, value)


def dumps(options, times):
    folder, slice_folder = options.work / f"dumps-{times}", options.data / SOURCES["slice"]
    if not folder.exists():
        scratch, words = folder.with_suffix(".partial"), added_words(slice_folder) if times > 1 else []
        scratch.mkdir(parents=True, exist_ok=True)
        for file in slice_folder.iterdir():
            with ExitStack() as files:
                out = files.enter_context(xopen(scratch / f"{file.stem}.zst", "wb", compresslevel=1, threads=0))
                for line in files.enter_context(xopen(file, "rb", threads=0)):
                    parts = STATEMENT.fullmatch(line)
                    archive = [copied(*parts.groups(), copy, words) for copy in range(1, times)] if parts else []
                    out.write(b"".join([line, *archive]))
        scratch.rename(folder)
    return folder


def build(options, times, folder):
    shutil.rmtree(folder, ignore_errors=True)
    figures = timed([*DENOTA, "build", folder, dumps(options, times)])[0]
    info = KnowledgeBase(folder).info()
    sizes = {part.name: sum(f.stat().st_size for f in part.rglob("*")) >> 20 for part in folder.glob("*/")}
    counts = {"triples": sum(source["triples"] for source in info["sources"])}
    yield figures | counts | {key: info[key] for key in ("entities", "names", "glosses")} | {"disk_mb": sizes}


def link(options, times, folder):
    """As in linking_speed.py, but the best of three runs, so that the indexes are in the system's cache."""
    terms, runs = unseen_terms(options.data), []
    for _ in range(3):
        with KnowledgeBase(folder) as kb:
            kb.link(terms[:WARM_UP])
            started = time.process_time()
            kb.link(terms[WARM_UP:])
            runs.append(time.process_time() - started)
    yield {"terms": len(terms) - WARM_UP, "cpu_ms_a_term": round(min(runs) * 1000 / (len(terms) - WARM_UP), 2)}
    yield linked(options, folder, terms[::50][:10])


def long(options, times, folder):
    names = KnowledgeBase(folder).snapshot().catalog.names
    for count in LONG_LISTS:
        yield linked(options, folder, [names[row] for row in random.Random(0).sample(range(len(names)), count)])


def linked(options, folder, terms):
    file = options.work / "terms.txt"
    file.write_text("\n".join(terms), encoding="utf-8")
    figures, output = timed([*DENOTA, "link", file, "--kb", folder, "--format", "jsonl"])
    assert output.count(b"\n") == len(terms)
    return {"terms": len(terms)} | figures


def main():
    steps = {step.__name__: step for step in (build, link, long)}
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="sizes, as multiples of the slice")
    parser.add_argument("--steps", nargs="+", choices=steps, default=list(steps))
    options = parser.parse_args()
    for times in options.times:
        for step in options.steps:
            for row in steps[step](options, times, options.work / f"times-{times}"):
                print(json.dumps({"times": times, "step": step} | row), flush=True)


if __name__ == "__main__":
    main()
