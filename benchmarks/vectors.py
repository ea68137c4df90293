"""Vector search at the size of VisualSem: 1.5 million picture embeddings of 90,000 entities.

    python benchmarks/vectors.py --data DIR --work DIR

The vectors are drawn around the real embeddings of the `photos` knowledge base. Each entity's centre lies near a real
entity's, and its pictures scatter as real pictures of one entity do. The queries are real: pictures that were kept out
of this, and captions, which lie far from all pictures and so are the harder case.
"""

import argparse
import json
import shutil
import sys
import time

import numpy as np
from processes import timed
from workspace import add_folders, knowledge_base

from denota.encoders.backend import unit
from denota.kg.indexes.cache import IndexCache
from denota.kg.indexes.vectors import VectorIndex, index_vectors

COUNT, ENTITIES, QUERIES, NEAREST, BLOCK = 1_500_000, 90_000, 200, 100, 20_000
KINSHIP = 0.7  # The correlation of a made-up entity with the real one that it is drawn from.


def scatter(samples, rng):
    """Draws from the normal distribution that has the covariance of `samples`."""
    variances, axes = np.linalg.eigh(np.cov(samples.T))
    root = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
    return lambda count: rng.standard_normal((count, len(root)), np.float32) @ root


def generate(options, folder):
    fields, rng = knowledge_base(options, "photos").snapshot().fields, np.random.default_rng(0)
    items = rng.permutation(len(fields["pictures"]))
    kept = np.sort(items[QUERIES:])
    real, owners = fields["pictures"].vectors(kept.tolist()), fields["pictures"].owners(kept)
    groups = [group for owner in np.unique(owners) if len(group := real[owners == owner]) > 1]
    means = np.stack([group.mean(0) for group in groups])
    within = scatter(np.concatenate([(g - g.mean(0)) * (len(g) / (len(g) - 1)) ** 0.5 for g in groups]), rng)
    relatives = (means - means.mean(0))[rng.integers(len(means), size=ENTITIES)]
    centres = means.mean(0) + KINSHIP * relatives + (1 - KINSHIP**2) ** 0.5 * scatter(means, rng)(ENTITIES)

    captions = rng.choice(len(fields["captions"]), QUERIES, replace=False)
    queries = np.concatenate(
        [fields["pictures"].vectors(items[:QUERIES].tolist()), fields["captions"].vectors(captions)]
    )
    rows, cosines = np.empty((len(queries), 0), int), np.empty((len(queries), 0), np.float32)
    folder.mkdir(exist_ok=True)
    with (folder / "vectors").open("wb") as file:
        for start in range(0, COUNT, BLOCK):
            block = unit(centres[rng.integers(ENTITIES, size=BLOCK)] + within(BLOCK)).astype(np.float16)
            block.tofile(file)
            cosines = np.hstack([cosines, queries @ block.T.astype(np.float32)])
            rows = np.hstack([rows, np.tile(np.arange(start, start + BLOCK), (len(queries), 1))])
            top = np.argpartition(-cosines, NEAREST)[:, :NEAREST]
            rows, cosines = np.take_along_axis(rows, top, 1), np.take_along_axis(cosines, top, 1)
    np.savez(folder / "queries.npz", queries=queries, nearest=rows)


def opened(folder):
    """The vectors are read as they are asked for, as from the vector store, so that they count for no memory."""
    size = np.load(folder / "queries.npz")["queries"].shape[1]

    def vectors_of(rows):
        with (folder / "vectors").open("rb") as file:
            found = [file.read(size * 2) for row in rows if file.seek(row * size * 2) >= 0]
        return np.frombuffer(b"".join(found), np.float16).reshape(-1, size).astype(np.float32)

    return VectorIndex(IndexCache(folder / "index").get("vectors", lambda: index_vectors(COUNT, vectors_of)))


def search(folder):
    index, stored, figures = opened(folder), np.load(folder / "queries.npz"), {}
    for kind, part in (("pictures", slice(QUERIES)), ("captions", slice(QUERIES, None))):
        started = time.process_time()
        found = index.nearest(stored["queries"][part], NEAREST)
        milliseconds = (time.process_time() - started) * 1000 / QUERIES
        hits = [len(np.intersect1d(*pair)) for pair in zip(found, stored["nearest"][part], strict=True)]
        figures[kind] = {"recall": round(np.mean(hits) / NEAREST, 3), "cpu_ms_a_query": round(milliseconds, 1)}
    print(json.dumps(figures))


def main():
    steps = {"index": opened, "search": search}
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--step", choices=steps, help="only this, as the process that is measured")
    options = parser.parse_args()
    folder = options.work / "vectors"
    if options.step:
        steps[options.step](folder)
        return
    if not (folder / "queries.npz").exists():
        generate(options, folder)
    shutil.rmtree(folder / "index", ignore_errors=True)
    for step in steps:
        figures, output = timed([sys.executable, *sys.argv, "--step", step])
        print(json.dumps({"step": step} | figures | json.loads(output or "{}")), flush=True)


if __name__ == "__main__":
    main()
