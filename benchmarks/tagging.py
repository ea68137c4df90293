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
MAY_BE_NEGATIVE = ("unpictured", "none")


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
    """Maximum likelihood, for each way of asking. More likeness never counts against a candidate."""
    weights = {}
    for mode in ("text", "picture", "text+picture"):
        chosen = [(fusion.features(s), right) for _, _, s, right, _ in examples if fusion.mode_of(s) == mode]
        names, width = [*chosen[0][0], "none"], max(len(right) for _, right in chosen) + 1
        inputs = np.zeros((len(chosen), width, len(names)))
        present, wanted = np.zeros((2, len(chosen), width), bool)
        for at, (features, right) in enumerate(chosen):
            inputs[at, : len(right), :-1], wanted[at, : len(right)] = np.column_stack(list(features.values())), right
            inputs[at, -1, -1], wanted[at, -1] = 1, not right.any()
            present[at, : len(right)] = present[at, -1] = True
        scale = np.array([1 if name == "none" else inputs[present][:, at].std() for at, name in enumerate(names)])
        bounds = [(None if name in MAY_BE_NEGATIVE else 0, None) for name in names]
        found = minimize(_loss, np.ones(len(names)), (inputs / scale, present, wanted), "L-BFGS-B", True, bounds=bounds)
        weights[mode] = dict(zip(names, (found.x / scale).round(3).tolist(), strict=True))
    return weights


def _loss(weights, inputs, present, wanted):
    logits = np.where(present, inputs @ weights, -np.inf)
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
            *chances, none = fusion.probabilities(scores, weights[fold])
            untagged[answerable].append(none > fusion.ABSENT_FROM)
            if answerable:
                ranks.append(np.argmax(right[np.argsort(chances)[::-1]]) if right.any() else np.inf)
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
