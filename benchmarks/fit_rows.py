"""Fit the weighing of a table's rows. This is the recipe for the shipped `rows/weights.json`.

python benchmarks/fit_rows.py --data DIR --work DIR
"""

import argparse
import json
import logging
import random
from pathlib import Path
from unittest.mock import patch

import numpy as np
import sheets
from scipy.optimize import minimize
from tables import halves
from workspace import add_folders, knowledge_base

from denota import Review
from denota.linking.options import LinkOptions, for_method
from denota.linking.ranker import Groups
from denota.linking.rows import scoring
from denota.linking.rows.methods import prepared

# By Bayes's rule alone. The fit is drawn towards these, and the first round's columns are worked out with them.
START = {"prior": 1, "for": 1, "against": 1, "forbidden": -2}
START |= {f"typed_{name}": weight for name, weight in (START | {"other_type": 1, "none_prior": 1}).items()}
ABSENT, DECAY, ROUNDS = 0.12, 3.0, 2


def examples(snapshot, tables):
    """For each telling row: its features, which lines are right, and how much it counts."""
    rng = random.Random(0)
    for rows in tables:
        ruled_out = {term: Review(rejected=gold.any) for term, gold in rows if rng.random() < ABSENT}
        linker, links = prepared(snapshot, [term for term, _ in rows], for_method(LinkOptions, {}), ruled_out)
        for row, (_, gold) in zip(linker.scored(links), rows, strict=True) if linker else ():
            if row.is_telling:
                right = [iri in gold.any for iri in row.priors]
                yield row.features(), [*right, not any(right)], min(1, (60 / len(rows)) ** 0.5)


def fitted(examples, start):
    features, right, counts = zip(*examples, strict=True)
    groups = Groups(np.arange(len(right)).repeat(list(map(len, right))))
    features, right, counts = np.concatenate(features), np.concatenate(right), np.array(counts)[groups.of_row]

    def loss(weights):
        odds = np.exp((scores := features @ weights) - groups.max(scores))
        total, of_right = groups.sum(odds), groups.sum(odds * right)
        value = (counts * np.log(total / of_right))[groups.starts].sum() + DECAY * ((weights - start) ** 2).sum() / 2
        return value, features.T @ (counts * (odds / total - odds * right / of_right)) + DECAY * (weights - start)

    # With no type, a row that says nothing must leave the term linker's probabilities as they are.
    bounds = [(1, 1) if name == "prior" else (None, None) for name in scoring.FEATURES]
    return minimize(loss, start, jac=True, bounds=bounds).x.round(3)


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--output", type=Path, default=scoring.WEIGHTS_FILE)
    options = parser.parse_args()
    typed, glossed = (knowledge_base(options, name).snapshot() for name in ("t2d", "slice"))
    logging.getLogger("denota").setLevel(logging.WARNING)
    tables = [*halves(options.data, typed)["first"], *sheets.with_facts(typed, 120, 0)]
    mentions = list(sheets.with_mentions(glossed, 60, 0))
    weights = start = np.array([START.get(name, 0) for name in scoring.FEATURES], float)
    for _ in range(ROUNDS):
        with patch.object(scoring, "shipped_weights", return_value=weights):
            weights = fitted([*examples(typed, tables), *examples(glossed, mentions)], start)
    options.output.write_text(json.dumps(dict(zip(scoring.FEATURES, weights.tolist(), strict=True)), indent=1) + "\n")


if __name__ == "__main__":
    main()
