"""Fit the ranker of the method `auto`. This is the recipe for the shipped `ranker.npz`.

python benchmarks/fit_linker.py --data DIR --work DIR [--leave-out knowrob --output FILE]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from linker_lists import drawn_lists, gold_sets, in_miniature, label, variations
from linker_training import examples, fit
from workspace import add_folders, knowledge_base

from denota.linking import ranker
from denota.linking.terms.mentions import read_phrase
from denota.text import name_key

MEMBERS = 5


def training_lists(options):
    """The gold sets, and every list to fit on."""
    dbpedia, wordnet = (knowledge_base(options, name).snapshot() for name in ("slice", "wordnet"))
    sets, lists = gold_sets(options.data, dbpedia, wordnet), []
    for name, (snapshot, terms, gold) in sets.items():
        # A long list says little more about how to link than a short one, so its terms count for less.
        weight = (1000 / max(len(terms), 400)) ** 0.6
        whole = label(name, "whole", snapshot, terms, gold)
        with tempfile.TemporaryDirectory() as scratch:
            small = in_miniature(whole, snapshot, terms, gold, Path(scratch) / "kb")
        for original, share in ((whole, 1), (small, 0.25)):
            varied = variations(original, np.random.default_rng(0))
            lists += [replace(item, weight=item.weight * weight * share) for item in varied]
    taken = {name_key(read_phrase(term.text).name) for _, terms, _ in sets.values() for term in terms}
    return sets, [*lists, *drawn_lists(options.data, dbpedia, wordnet, taken)]


def fit_ranker(lists, usable=lambda data: data.folds > -2, members=MEMBERS, without=()):
    """Weights from the terms that `usable` selects: first for terms alone, to get probabilities, then for lists."""
    alone = examples(lists)
    data = examples(lists, fit(alone, usable(alone), 1, 150))
    return fit(data, usable(data), members, 350, without)


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--leave-out", metavar="SET", help="a gold set to fit without")
    parser.add_argument("--output", type=Path, default=ranker.WEIGHTS_FILE)
    options = parser.parse_args()
    lists = [item for item in training_lists(options)[1] if item.source != options.leave_out]
    np.savez_compressed(options.output, **fit_ranker(lists))


if __name__ == "__main__":
    main()
