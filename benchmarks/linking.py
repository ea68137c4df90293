"""The accuracy of every linking method on the gold sets.

    python benchmarks/linking.py --data DIR --work DIR [--parts baselines folds ...]

The shipped ranker is fitted on these sets, so it is never scored here. `auto` is fitted again for each of five folds
of the terms, or without a whole set, and then runs as it does for users.
"""

import argparse
import random
import shutil
import sys
from functools import cache
from unittest.mock import patch

import numpy as np
from fit_linker import fit_ranker, training_lists
from linker_lists import FOLDS, fold_of
from workspace import add_folders

from denota import KnowledgeBase
from denota.io.rows import write_rows
from denota.linking import ranker
from denota.linking.evaluation import score_links
from denota.linking.options import LinkOptions
from denota.linking.terms import list_features
from denota.linking.terms.methods import link_terms
from denota.linking.terms.table import candidate_table

MEMBERS = 3


def link_with(weights, snapshot, terms):
    with patch.object(ranker, "shipped_weights", lambda: weights):
        return link_terms(snapshot, terms, LinkOptions(), None)


class Study:
    def __init__(self, options):
        self.options = options
        self.sets, self.lists = training_lists(options)
        self.fold_weights = cache(self._fold_weights)

    def _fold_weights(self, without=()):
        return [fit_ranker(self.lists, lambda data, f=f: data.folds != f, MEMBERS, without) for f in range(FOLDS)]

    def cross_validated(self, snapshot, terms, without=()):
        """The whole list is linked five times, and each term's link comes from weights that never saw the term."""
        runs = [link_with(weights, snapshot, terms) for weights in self.fold_weights(without)]
        return [runs[fold_of(term)][at] for at, term in enumerate(terms)]

    def baselines(self):
        for name, (snapshot, terms, gold) in self.sets.items():
            for method in ("string", "redirect", "vcd"):
                links = link_terms(snapshot, terms, LinkOptions(method=method), None)
                yield {"set": name, "method": method, **score_links(links, gold).figures}

    def folds(self):
        sun, everything = [], []
        for name, (snapshot, terms, gold) in self.sets.items():
            pairs = list(zip(self.cross_validated(snapshot, terms), gold, strict=True))
            table = candidate_table(snapshot, terms)
            found = {
                t for t, e in zip(table.terms, table.entities, strict=True) if snapshot.catalog.iris[e] in gold[t].any
            }
            yield _figures(name, pairs) | {"candidate_recall": round(len(found) / sum(bool(g.any) for g in gold), 3)}
            sun += pairs * name.startswith("sun")
            everything += pairs
        yield _figures("both SUN sets", sun)
        yield _figures("all", everything)

    def left_out(self):
        """Both SUN sets are left out together, since they were labelled alike."""
        for family in ("sun", "imagenet", "knowrob", "things"):
            weights = fit_ranker([item for item in self.lists if not item.source.startswith(family)], members=MEMBERS)
            for name, (snapshot, terms, gold) in self.sets.items():
                if name.startswith(family):
                    yield _figures(name, list(zip(link_with(weights, snapshot, terms), gold, strict=True)))

    def ablations(self):
        snapshot, terms, gold = self.sets["things"]
        graph = (*list_features.GRAPH_FEATURES, "children", "inward_links", "parent_near_term")
        for name, without in (("no graph", graph), ("no graph, no list", (*graph, *list_features.LIST_FEATURES))):
            yield _figures(
                f"things, {name}", list(zip(self.cross_validated(snapshot, terms, without), gold, strict=True))
            )

    def company(self):
        """SUN objects in a list of mixed topics, and each of them in a list of its own."""
        snapshot, terms, gold = self.sets["sun-objects"]
        mixed = terms + [term for name in ("imagenet", "knowrob", "sun-scenes") for term in self.sets[name][1]]
        yield _figures("sun-objects, mixed", list(zip(self.cross_validated(snapshot, mixed), gold, strict=False)))
        alone = [link_with(self.fold_weights(())[fold_of(term)], snapshot, [term])[0] for term in terms]
        yield _figures("sun-objects, alone", list(zip(alone, gold, strict=True)))

    def abstention(self):
        """The answers of a fifth of the terms are removed from a copy of each knowledge base."""
        for original in {snapshot for snapshot, _, _ in self.sets.values()}:
            sets = {name: (terms, gold) for name, (snapshot, terms, gold) in self.sets.items() if snapshot is original}
            drawn = {}
            for name, (_, gold) in sets.items():
                answerable = [at for at, answers in enumerate(gold) if answers.any]
                drawn[name] = random.Random(0).sample(answerable, len(answerable) // 5)
            iris = sorted({iri for name, (_, gold) in sets.items() for at in drawn[name] for iri in gold[at].any})
            folder = self.options.work / f"{original.folder.name}-reduced"
            if not folder.exists():
                present = [iri for iri, row in zip(iris, original.catalog.rows(iris), strict=True) if row is not None]
                KnowledgeBase(shutil.copytree(original.folder, folder)).remove(entities=present)
            for name, (terms, _) in sets.items():
                links = self.cross_validated(KnowledgeBase(folder).snapshot(), terms)
                unclaimed = np.mean([links[at].relation != "same" for at in drawn[name]])
                yield {"set": name, "removed": len(drawn[name]), "no_same_link": round(unclaimed, 3)}


def _figures(name, pairs):
    """The usual figures, and the expected calibration error of the links made, over ten bins."""
    confidence, right = np.array([(link.confidence, link.iri in gold.any) for link, gold in pairs if link.iri]).T
    error = np.abs(np.bincount((confidence * 9.999).astype(int), confidence - right)).sum() / len(right)
    return {"set": name, **score_links(*zip(*pairs, strict=True)).figures, "ece": round(error, 3)}


def main():
    parts = ("baselines", "folds", "left_out", "ablations", "company", "abstention")
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    study = Study(options)
    for part in options.parts:
        print(f"\n{part}")
        write_rows(getattr(study, part)(), "table", sys.stdout)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
