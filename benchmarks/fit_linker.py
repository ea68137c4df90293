"""Fit the ranker of the method `auto`. This is the recipe for the shipped `ranker.npz`.

python benchmarks/fit_linker.py --data DIR --work DIR [--leave-out FAMILY --output FILE]
"""

import argparse
import copy
import random
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import linker_vocabularies as vocabularies
import numpy as np
from linker_gold import FITTED
from linker_lists import drawn_lists
from linker_own_names import held_out_synonyms, roughened_labels
from workspace import add_folders, knowledge_base

from denota import Term
from denota.kg.indexes.arrays import Strings
from denota.kg.indexes.cache import IndexCache
from denota.kg.renaming import renamed
from denota.linking import ranker
from denota.linking.terms.mentions import read_phrase
from denota.linking.training.fitting import Descent
from denota.linking.training.ranking import examples_of, fit_ranker, untrained
from denota.linking.training.term_lists import Question, half_taught, labelled
from denota.text import name_key

MEMBERS = 6
PLAN = Descent(steps=700, size=256, rate=0.004, decay=0.5)
# Each knowledge base that lists are drawn from, with the family that must be left out with it.
DRAWN_FROM = {
    "medic": "disease",
    "ontobiotope": "habitats",
    "efo": "traits",
    "esco": "jobs",
    "envo": "drawn",
    "physh": "drawn",
}


class Lists:
    """Every list to fit on, in parts."""

    def __init__(self, options):
        self.data, self.scratch = options.data, options.work / "altered"
        shutil.rmtree(self.scratch, ignore_errors=True)  # Its indexes are of the names that an earlier run drew.
        self.snapshot = cache(lambda name: knowledge_base(options, name).snapshot())

    def of_senses(self):
        sets = (gold.questions(self.data, self.snapshot(gold.kb)) for gold in FITTED.values())
        taken = {name_key(read_phrase(q.term.text).name) for lists in sets for questions in lists for q in questions}
        return drawn_lists(self.data, *map(self.snapshot, ("slice", "wordnet", "wikispeedia")), taken)

    def of_small_vocabularies(self):
        yield from vocabularies.branches(self.snapshot("wordnet"), 130, 0.35, "drawn")
        yield from vocabularies.branches(self.snapshot("wordnet"), 70, 0.35, "drawn", (2, 4, 7, 12, 20, 40))
        yield from vocabularies.topics(self.snapshot("slice"), 80, 0.35)
        yield from vocabularies.catalogues(self.snapshot("wordnet"), 50, 0.4)

    def of_own_names(self):
        rng, strangers = random.Random(0), self.snapshot("slice").catalog
        yield labelled(*held_out_synonyms(self.snapshot("slice"), self.scratch / "slice", 1500, rng), 0.3, "drawn")
        for name, family in DRAWN_FROM.items():
            whole = self.snapshot(name)
            catalog = whole.catalog
            thinned, questions = held_out_synonyms(whole, self.scratch / name, 800, rng)
            questions += roughened_labels(whole, 150, rng)
            questions += [Question(Term(rng.choice(strangers.labels))) for _ in range(40)]
            kept = rng.sample(range(thinned.catalog.name_offsets[-1]), 150)
            owners = thinned.catalog.owners(kept)
            named = [
                Question(Term(thinned.catalog.names[row]), frozenset([e])) for row, e in zip(kept, owners, strict=True)
            ]
            yield labelled(thinned, named + vocabularies.with_initialisms(questions, rng), 0.3, family)
            yield from vocabularies.branches(whole, 18, 0.35, family)
            if catalog.name_offsets[-1] > 2 * catalog.entity_count:  # Many vocabularies have labels only.
                aliases = np.setdiff1d(np.arange(catalog.name_offsets[-1]), catalog.name_offsets)
                yield labelled(
                    renamed(whole, IndexCache(self.scratch / f"{name}-labels"), without=aliases), questions, 0.3, family
                )

    def of_gold(self):
        rng = random.Random(0)
        for name, gold in FITTED.items():
            snapshot = self.snapshot(gold.kb)
            lists = gold.questions(self.data, snapshot)
            # A long list says little more about how to link than a short one, so its terms count for less.
            weight = (1000 / max(sum(map(len, lists)), 400)) ** 0.6 * (0.4 if gold.language else 1)
            wholes = [labelled(snapshot, questions, weight, gold.family) for questions in lists]
            yield from wholes
            if len(lists) == 1 and not gold.language:
                yield from self._variations(name, snapshot, wholes[0], lists[0], rng)

    def _variations(self, name, snapshot, whole, questions, rng):
        weight, family = whole.weight, whole.family
        some = rng.sample(questions, min(len(questions), 500))
        lacking = [q._replace(exact=frozenset(), absent=q.exact) if rng.random() < 0.2 else q for q in some]
        yield labelled(snapshot, lacking, weight * 0.3, family)
        for size in rng.choices([3, 5, 10, 25, 60], k=15):
            yield replace(
                whole.rows(np.isin(whole.table.terms, rng.sample(range(len(questions)), size))), weight=weight * 0.4
            )
        if FITTED[name].kb in ("slice", "wordnet"):
            for rivals in (0.08, 0.7):
                yield replace(vocabularies.in_miniature(whole, snapshot, questions, rivals, rng), weight=weight * 0.2)
        if FITTED[name].kb == "slice":
            yield labelled(self._tersely_glossed(), some, weight * 0.2, family)
        elif FITTED[name].kb != "wordnet":
            taught, asked = half_taught(snapshot, questions, self.scratch / f"{name}-taught", rng)
            yield labelled(taught, asked, weight * 0.4, family)

    @cache  # noqa: B019
    def _tersely_glossed(self):
        """The slice with a few words for each gloss, or none, as DBpedia's endpoint has."""
        whole = self.snapshot("slice")
        terse = whole.with_catalog(catalog := copy.copy(whole.catalog), IndexCache(self.scratch / "terse"))
        cut = (" ".join((gloss.partition(" is a ")[2]).split()[:7]) for gloss in whole.catalog.glosses)
        catalog.glosses = Strings(terse.cache.get("glosses", lambda: Strings.pack("glosses", cut)), "glosses")
        return terse

    def examples(self):
        """The probabilities that list features start from are by weights that have seen no family of gold."""
        drawn = [*self.of_senses(), *self.of_small_vocabularies()]
        alone = examples_of(drawn, None)
        first = fit_ranker(untrained(alone, 1), alone, PLAN._replace(steps=400))
        return examples_of((item for part in (drawn, self.of_own_names(), self.of_gold()) for item in part), first)


def fitted(examples, without=(), members=MEMBERS):
    examples = replace(examples, weights=examples.weights * ~np.isin(examples.families, without))
    return fit_ranker(untrained(examples, members), examples, PLAN)


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--leave-out", nargs="+", default=[], metavar="FAMILY", help="families of gold to fit without")
    parser.add_argument("--output", type=Path, default=ranker.WEIGHTS_FILE)
    options = parser.parse_args()
    np.savez_compressed(options.output, **fitted(Lists(options).examples(), options.leave_out))


if __name__ == "__main__":
    main()
