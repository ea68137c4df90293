"""Fit the matcher of ontologies. This is the recipe for the shipped `weights.json`.

python benchmarks/fit_matcher.py --data DIR --work DIR
"""

import argparse
import json
import logging
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matcher_pairs import Vocabulary, drawn_pairs, word_swaps
from oaei import NEVER_FITTED, TRACKS, tasks
from scipy.optimize import minimize
from scipy.special import expit
from workspace import add_folders, knowledge_base

from denota.linking.matching import scoring
from denota.linking.matching.alignment import as_knowledge_base
from denota.linking.matching.proposals import Proposals
from denota.linking.options import LinkOptions, for_method
from denota.ontologies.documents import read_document
from denota.ontologies.ontology import read_ontology
from denota.ontologies.options import OntologyOptions
from denota.options import completed

ROUNDS = 3
DECAY = 3e-4
REAL = 40  # How many made pairs of ontologies a real one counts for.
# What can only speak against an identity, and what may go either way. All else can only speak for one.
AGAINST = re.compile("lacking|extra|differ|says_|contrast|rival$|disagree")
EITHER = re.compile("^foreign$|^foreign_words|^right")
# How many pairs are drawn from each vocabulary, and from its translation where it has one.
DRAWN = {
    ("wordnet", None): 40,
    ("envo", None): 25,
    ("efo", None): 20,
    ("esco-de", None): 8,
    ("ontobiotope", None): 20,
    ("physh", None): 15,
    ("esco", None): 10,
    ("esco", "esco-de"): 18,
}


class Example(NamedTuple):
    pairs: scoring.Pairs
    right: np.ndarray
    counts: np.ndarray  # How much each pair counts.
    track: str | None


def example(source, target, identities, track=None):
    with as_knowledge_base(target, source, completed(OntologyOptions, {})) as snapshot:
        document = read_document(source, snapshot.settings, {})
        proposals = Proposals(snapshot, document.terms, document.outline, for_method(LinkOptions, {}), {})
        pairs, iris = proposals.pairs(), document.outline.iris
    right = np.array([frozenset([iris[at], candidate.iri]) in identities for at, candidate in proposals.rows])
    # A large pair of ontologies says little more than a small one. Real references lack many plain identities.
    counts = REAL * (right | (pairs.columns["is_same"] == 0)) if track else np.ones(len(right))
    return Example(pairs, right * 1.0, counts / len(right) ** 0.5, track)


def examples(options):
    swaps = word_swaps(knowledge_base(options, name).snapshot() for name in ("wordnet", "envo", "efo", "medic"))
    for seed, ((name, translation), count) in enumerate(DRAWN.items()):
        snapshots = (knowledge_base(options, kb).snapshot() for kb in (name, translation) if kb)
        for pair in drawn_pairs(Vocabulary(swaps, *snapshots), count, seed):
            yield example(*pair)
    for track in (track for track in TRACKS if track not in NEVER_FITTED):
        for source, target, identities in tasks(options.data, track):
            yield example(read_ontology(source), read_ontology(target), identities, track)


def fitted(examples):
    pairs, right, counts, _ = zip(*examples, strict=True)
    right, counts, rounds, before = np.concatenate(right), np.concatenate(counts), [], [None] * len(pairs)
    for _ in range(ROUNDS):
        seen = [some.seen_after(last) for some, last in zip(pairs, before, strict=True)]
        matrix = np.concatenate([np.column_stack(list(columns.values())) for columns in seen])
        weights = regression(seen[0], matrix, right, counts / counts.sum())
        rounds.append(dict(zip([*seen[0], "bias"], weights, strict=True)))
        before = [some.after(rounds[-1], last) for some, last in zip(pairs, before, strict=True)]
    return rounds


def regression(names, matrix, right, counts):
    """The weights of a logistic regression, and then its bias."""
    mean, scale = matrix.mean(0), matrix.std(0).clip(0.2)
    inputs = np.column_stack([(matrix - mean) / scale, np.ones(len(matrix))])
    decay = np.array([DECAY] * matrix.shape[1] + [0])

    def loss(weights):
        odds = inputs @ weights
        value = counts @ (np.logaddexp(0, odds) - right * odds) + decay @ weights**2 / 2
        return value, inputs.T @ (counts * (expit(odds) - right)) + decay * weights

    signs = [(None, None) if EITHER.search(n) else (None, 0) if AGAINST.search(n) else (0, None) for n in names]
    *weights, bias = minimize(loss, np.zeros(inputs.shape[1]), jac=True, bounds=[*signs, (None, None)]).x
    return np.round([*(weights / scale), bias - (weights / scale) @ mean], 3).tolist()


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--output", type=Path, default=scoring.WEIGHTS_FILE)
    options = parser.parse_args()
    logging.getLogger("denota").setLevel(logging.ERROR)
    options.output.write_text(json.dumps(fitted(list(examples(options))), indent=1) + "\n")


if __name__ == "__main__":
    main()
