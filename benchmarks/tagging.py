"""Hits@N of the tagger, cross-validated, and the recipe for its fusion weights.

    python benchmarks/tagging.py --data DIR --work DIR [--write]

The shipped weights are fitted on the two `dev.tsv` files, so every figure here comes from weights that were fitted
without the queries that they score.
"""

import argparse
import json
import sys
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from workspace import add_folders, knowledge_base

from denota.formats import write_rows
from denota.linking import evaluation
from denota.linking.tagging import fusion
from denota.linking.tagging.evidence import Query, gather
from denota.linking.tagging.inputs import inputs_in
from denota.linking.tagging.tagger import encode_inputs
from denota.progress import batches

FOLDS = 5
MAY_BE_NEGATIVE = ("unpictured", "present")


def cases(snapshot, gold_file):
    """For each query and each way of asking it: a name, its fold, its scores, and which candidates are right."""
    table = evaluation.read_gold_table(gold_file)
    gold = evaluation.gold_in(snapshot, table)
    queries = [query for batch in batches(inputs_in(table), 64) for query in encode_inputs(snapshot, batch)[0]]
    ways = {"text": [replace(query, picture_vector=None) for query in queries]}
    if queries[0].picture_vector is not None:
        ways |= {"picture": [Query(picture_vector=query.picture_vector) for query in queries], "text+picture": queries}
    unpictured = np.random.default_rng(0).random(snapshot.catalog.entity_count)
    for mode, asked in ways.items():
        gathered = [evidence for batch in batches(asked, 64) for evidence in gather(snapshot, batch)]
        for at, (evidence, answers) in enumerate(zip(gathered, gold, strict=True)):
            right = np.array([snapshot.catalog.iris[entity] in answers.any for entity in evidence.entities])
            for name, share in (
                {"": 0, ", half unpictured": 0.5, ", all unpictured": 1}.items() if mode != "text" else [("", 0)]
            ):
                hidden = unpictured[evidence.entities] < share
                scores = {k: np.where(hidden & k.startswith("picture"), np.nan, v) for k, v in evidence.scores.items()}
                yield f"{gold_file.parent.name}, {mode}{name}", at % FOLDS, scores, right, bool(answers.any)


def fit(examples):
    """Maximum likelihood, for each way of asking: first which candidate it is, then whether it is any of them."""
    weights = {}
    for mode in ("text", "picture", "text+picture"):
        chosen = [(scores, right) for _, _, scores, right, _ in examples if fusion.mode_of(scores) == mode]
        ranking = _choice_weights([(fusion.features(scores), right) for scores, right in chosen if right.any()])
        presence = []
        for scores, right in chosen:
            signs = fusion.signs_of_presence(fusion.weighted_sum(scores, ranking))
            presence.append(({name: [value, 0] for name, value in signs.items()}, [right.any(), not right.any()]))
        weights[mode] = ranking | _choice_weights(presence)
    return weights


def _choice_weights(choices):
    """Weights of a softmax over alternatives. More likeness never counts against a candidate."""
    names, width = list(choices[0][0]), max(len(right) for _, right in choices)
    inputs = np.zeros((len(choices), width, len(names)))
    offered, wanted = np.zeros((2, len(choices), width), bool)
    for at, (features, right) in enumerate(choices):
        inputs[at, : len(right)] = np.column_stack(list(features.values()))
        offered[at, : len(right)], wanted[at, : len(right)] = True, right
    scale = inputs[offered].std(0)
    bounds = [(None if name in MAY_BE_NEGATIVE else 0, None) for name in names]
    found = minimize(_loss, np.ones(len(names)), (inputs / scale, offered, wanted), "L-BFGS-B", True, bounds=bounds)
    return dict(zip(names, (found.x / scale).round(3).tolist(), strict=True))


def _loss(weights, inputs, offered, wanted):
    logits = np.where(offered, inputs @ weights, -np.inf)
    logits -= logsumexp(logits, 1, keepdims=True)
    return -logits[wanted].sum() / len(inputs), np.einsum("qc,qcf->f", np.exp(logits) - wanted, inputs) / len(inputs)


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--write", action="store_true", help="fit on everything and replace the shipped weights")
    options = parser.parse_args()
    examples = []
    for name in ("photos", "glosses"):
        examples += cases(knowledge_base(options, name).snapshot(), options.data / "tagging" / name / "dev.tsv")
    weights = [fit([example for example in examples if example[1] != fold]) for fold in range(FOLDS)]

    rows = []
    for name in dict.fromkeys(example[0] for example in examples):
        ranks, untagged = [], {True: [], False: []}
        for _, fold, scores, right, answerable in (example for example in examples if example[0] == name):
            chances = fusion.probabilities(scores, weights[fold])
            untagged[answerable].append(fusion.is_unlikely(chances))
            if answerable:
                ranks.append(np.argmax(right[np.argsort(chances[:-1])[::-1]]) if right.any() else np.inf)
        hits = {f"hits@{n}": f"{100 * np.mean(np.array(ranks) < n):.1f}" for n in evaluation.HITS_AT}
        nulls = {
            label: f"{sum(untagged[key])}/{len(untagged[key])}"
            for label, key in (("null, absent", False), ("null, present", True))
        }
        rows.append({"set": name, **hits, **nulls})
    write_rows(rows, "table", sys.stdout)
    if options.write:
        fusion.WEIGHTS_FILE.write_text(json.dumps(fit(examples), indent=2) + "\n")


if __name__ == "__main__":
    main()
