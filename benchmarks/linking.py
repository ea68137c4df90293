"""The accuracy of `auto` on vocabularies that it has never seen, beside plain baselines and published scores.

    python benchmarks/linking.py --data DIR --work DIR [--parts sets ...] [--sets ncbi ...]

The shipped ranker is fitted on most of these sets, so it is scored only on the untouched families. For the others it
is fitted again without the set's whole family, and then runs as it does for users.
"""

import argparse
import random
import shutil
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from fit_linker import Lists, fitted
from linker_baselines import NearestName
from linker_gold import SETS, TRAINING_SPLITS, UNTOUCHED
from parts import catalogue_and_list
from workspace import add_folders, knowledge_base

from denota import KnowledgeBase, Term
from denota.io.rows import write_rows
from denota.linking import ranker
from denota.linking.evaluation import score_links

# The families that are left out together, so that four fits serve for all.
FOLDS = [
    ("disease", "sun", "names"),
    ("traits", "imagenet", "tables"),
    ("jobs", "knowrob", "sounds"),
    ("habitats", "household", "food"),
]


class Study:
    def __init__(self, options):
        self.options, self.examples = options, cache(Lists(options).examples)
        self.kb = cache(lambda name: knowledge_base(options, name))
        self.nearest = cache(lambda name: NearestName(self.kb(name).snapshot(), options.work))
        self.weights = cache(lambda fold: fitted(self.examples(), fold))

    @contextmanager
    def without(self, family):
        fold = next((fold for fold in FOLDS if family in fold), None)
        weights = ranker.shipped_weights() if family in UNTOUCHED else self.weights(fold)
        with patch.object(ranker, "shipped_weights", lambda: weights):
            yield

    def linked(self, gold, kb=None, **options):
        """Rows of a link, its answers and its number of mentions."""
        kb = kb or self.kb(gold.kb)
        with self.without(gold.family):
            return [
                (link, answers, count)
                for rows in gold.read(self.options.data, kb.snapshot())
                for link, (_, answers, count) in zip(kb.link([row[0] for row in rows], **options), rows, strict=True)
            ]

    def sets(self):
        for name in self.options.sets:
            gold = SETS[name]
            rows, redirected, nearest = self.linked(gold), self.linked(gold, method="redirect"), self.nearest(gold.kb)
            terms = [link.input for link, _, _ in rows]
            yield {
                "set": name,
                "redirect": _top1([link.iri for link, _, _ in redirected], rows),
                "tfidf": _top1(nearest.by_tfidf(terms), rows),
                "minilm": _top1(nearest.by_encoder(terms), rows),
                "redirect_f": _figures(redirected, gold)["f"],
                **_figures(rows, gold),
                "published": gold.published,
            }

    def trained(self):
        """After `train` on a training split."""
        for name, split in (("ncbi", "ncbi-train"), ("habitats", "habitats-train")):
            gold = SETS[name]
            with tempfile.TemporaryDirectory(dir=self.options.work) as scratch, self.without(gold.family):
                kb = KnowledgeBase(shutil.copytree(self.kb(gold.kb).folder, Path(scratch) / "kb"))
                report = kb.train(self.options.data / TRAINING_SPLITS[split].file)
                yield {"set": name, "given": split, "kept": report.kept, **_figures(self.linked(gold, kb), gold)}

    def abstention(self):
        """The answers of a tenth of the terms are ruled out."""
        for name in ("ncbi", "ukbiobank", "mouse-anatomy", "things", "sun-objects", "imagenet"):
            gold = SETS[name]
            answers = [row[1] for rows in gold.read(self.options.data, self.kb(gold.kb).snapshot()) for row in rows]
            having = [at for at, answer in enumerate(answers) if answer.exact]
            drawn = random.Random(0).sample(having, len(having) // 10)
            iris = " ".join(f"<{iri}>" for at in drawn for iri in answers[at].any)
            rows = self.linked(
                gold, where=f"FILTER NOT EXISTS {{ VALUES ?gone {{ {iris} }} FILTER (?gone = ?entity) }}"
            )
            yield {
                "set": name,
                "removed": len(drawn),
                "no_same": _mean([rows[at][0].relation != "same" for at in drawn]),
            }

    def supplier(self):
        names, rows = catalogue_and_list()
        with tempfile.TemporaryDirectory() as scratch:
            (source := Path(scratch) / "parts.tsv").write_text("\n".join(["name", *names]), encoding="utf-8")
            kb, terms = KnowledgeBase.build(Path(scratch) / "kb", source), [Term(text) for text, _ in rows]
            nearest, catalog = NearestName(kb.snapshot(), Path(scratch)), kb.snapshot().catalog
            label_of = dict(zip(catalog.iris, catalog.labels, strict=True))
            found = {"tfidf": nearest.by_tfidf(terms), "minilm": nearest.by_encoder(terms)}
            for method, iris in (found | {"auto": [link.iri for link in kb.link(terms)]}).items():
                right = [label_of.get(iri) == name for iri, (_, name) in zip(iris, rows, strict=True)]
                yield {"method": method, "linked": _mean(list(map(bool, iris))), "linked_rightly": _mean(right)}


def _mean(values, weights=None):
    return round(float(np.average(values, weights=weights)), 3) if len(values) else None


def _top1(iris, rows):
    """Over the terms that have an answer, and by mentions where a set counts them."""
    return _mean(
        *zip(
            *((iri in gold.any, count) for iri, (_, gold, count) in zip(iris, rows, strict=True) if gold.any),
            strict=True,
        )
    )


def _figures(rows, gold):
    """Calibration is the expected error of the links made, over ten bins."""
    identity = score_links(*list(zip(*rows, strict=True))[:2]).figures
    precision, recall = identity["identity_precision"], identity["identity_recall"]
    # In an ontology's gold, no answer means only that nothing is the same.
    judged = [(link, answers) for link, answers, _ in rows if answers.any or "oaei" not in gold.file]
    made = [(link.confidence, link.iri in answers.any, link.relation) for link, answers in judged if link.iri]
    confidence, right = np.array([row[:2] for row in made], float).reshape(-1, 2).T
    return {
        "top1": _top1([link.candidates[0].iri if link.candidates else None for link, _, _ in rows], rows),
        "f": score_links(*zip(*judged, strict=True)).figures["f"],
        "same_precision": precision if gold.graded else None,
        "same_f": round(2 * precision * recall / (precision + recall or 1), 3) if gold.graded else None,
        "related_right": _mean([is_right for _, is_right, relation in made if relation == "related"]),
        "calibration": round(
            np.abs(np.bincount((confidence * 9.999).astype(int), confidence - right)).sum() / max(len(made), 1), 3
        ),
    }


def main():
    parts = ("sets", "trained", "abstention", "supplier")
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    options = parser.parse_args()
    study = Study(options)
    for part in options.parts:
        print(f"\n{part}")
        write_rows(getattr(study, part)(), "table", sys.stdout)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
