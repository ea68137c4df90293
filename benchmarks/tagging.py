"""Hits@N of the tagger on `dev.tsv`, before and after `denota train`. Nothing is fitted on those queries.

    python benchmarks/tagging.py --data DIR --work DIR [--sets glosses photos]

A knowledge base that is not yet trained is trained, with the defaults.
"""

import argparse
import gzip
import shutil
import sys
import time
from dataclasses import replace

import numpy as np
from pyoxigraph import RdfFormat, parse, serialize
from workspace import SOURCES, add_folders, knowledge_base

from denota import KnowledgeBase
from denota.io.progress import batches
from denota.io.rows import write_rows
from denota.kg.iris import FOAF
from denota.kg.store.trained import current_training
from denota.linking.evaluation import hits
from denota.linking.gold import labelled_pairs
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags.cascade import Cascade
from denota.linking.tags.evidence import encode_pictures, read_query


def dev_queries(options, name, snapshot):
    pairs = labelled_pairs(snapshot, options.data / "tagging" / name / "dev.tsv")
    return [read_query(item) for item, _ in pairs], [min(right, default=-1) for _, right in pairs]


def figures(cascade, snapshot, queries, answers, only=None):
    retriever, answers = HybridRetriever(snapshot), np.array(answers)
    rankings = [ranking for batch in batches(map(replace, queries), 128) for ranking in cascade.rank(retriever, batch)]
    found = [np.flatnonzero(ranking.ordered == answer) + 1 for ranking, answer in zip(rankings, answers, strict=True)]
    ranks = np.array([rank[0] if len(rank) else 10**6 for rank in found])
    confidence, null = np.array([r.probabilities.max() for r in rankings]), np.array([r.unlikely for r in rankings])
    present = answers >= 0
    bins = np.minimum(confidence * 10, 9).astype(int)
    row = hits(ranks[present if only is None else only].tolist())
    if only is None:
        row["calibration error"] = round(np.abs(np.bincount(bins, confidence - (ranks == 1))).sum() / len(bins), 3)
        row["null, present"] = f"{null[present].sum()}/{present.sum()}"
        row["cross-encoded"] = round(np.mean(["cross" in ranking.evidence.scores for ranking in rankings]), 2)
    if only is None and not present.all():
        row["null, absent"] = f"{null[~present].sum()}/{(~present).sum()}"
        row["auroc of absence"] = round((confidence[present, None] > confidence[~present]).mean(), 3)
    return row


def with_half_unpictured(options, whole):
    """`photos` built again without the pictures of every other entity, and with the same training."""
    folder, source = options.work / "photos-half", options.data / SOURCES["photos"]
    shutil.rmtree(folder, ignore_errors=True)
    stripped = set(list(whole.snapshot().catalog.iris)[: whole.snapshot().catalog.entity_count : 2])
    with gzip.open(source) as file:
        quads = list(parse(file, RdfFormat.TURTLE, base_iri=source.resolve().as_uri()))
    kept = (q for q in quads if not (q.predicate == FOAF.depiction and q.subject.value in stripped))
    serialize(kept, half := options.work / "photos-half.nt")
    KnowledgeBase.build(folder, half, pictures=[source.parent], embed="lazy")
    shutil.copyfile(whole.folder / "embeddings.sqlite", folder / "embeddings.sqlite")
    return KnowledgeBase(folder).snapshot()


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--sets", nargs="+", default=["glosses", "photos"])
    parser.add_argument("--untrained", action="store_true", help="leave out training")
    options, rows = parser.parse_args(), []
    for name in options.sets:
        kb = knowledge_base(options, name)
        snapshot = kb.snapshot()
        queries, answers = dev_queries(options, name, snapshot)
        encode_pictures(snapshot.settings.picture_model, queries)
        if not options.untrained and not current_training(snapshot, "auto"):
            started = time.monotonic()
            print(name, kb.train(), f"{time.monotonic() - started:.0f} s", file=sys.stderr)
        trained = current_training(snapshot, "auto")
        cascade = Cascade.of(trained)
        runs = {"untrained": (Cascade.of(None), snapshot, queries, answers)}
        if trained:
            runs["trained"] = (cascade, snapshot, queries, answers)
        if name == "photos":
            half, lost = with_half_unpictured(options, kb), np.array(answers) % 2 == 0
            runs["text alone"] = (
                cascade,
                snapshot,
                [replace(q, picture=None, picture_vector=None) for q in queries],
                answers,
            )
            runs["picture alone"] = (cascade, snapshot, [replace(q, text=None) for q in queries], answers)
            runs["half unpictured"] = (cascade, half, queries, answers)
            for group, only in (("lose", lost), ("keep", ~lost & (np.array(answers) >= 0))):
                runs[f"those that {group} pictures, before"] = (cascade, snapshot, queries, answers, only)
                runs[f"those that {group} pictures, after"] = (cascade, half, queries, answers, only)
        rows += [{"set": name, "run": run, **figures(*given)} for run, given in runs.items()]
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
