"""The recipe for the tagger's shipped fusion weights.

    python benchmarks/fit_tagger.py --data DIR --work DIR

They are fitted on held-out examples, which the two knowledge bases give from their own glosses and pictures. No
`dev.tsv` is read, and the entities that `denota train` validates on are left out.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from workspace import add_folders, knowledge_base

from denota.linking.tags import fusion
from denota.linking.tags.cascade import Cascade
from denota.linking.tags.features import first_stage, reranking_features
from denota.linking.training.cascade import as_choice, shortlisted
from denota.linking.training.examples import Budget, make_examples
from denota.linking.training.fitting import Choice, fit, fit_reranking

QUERIES = {"glosses": 9000, "photos": 6000}
HIDDEN = {"text": 24, "picture": 4}
UNLIMITED = Budget(np.inf)


def first_weights(examples):
    """Gives those, and the names of the re-ranking features."""
    weights, choices = {}, {"text": [], "picture": []}
    for retriever, batch in UNLIMITED.within(1, "First stage", examples):
        for example, evidence in zip(batch, Cascade({}).evidence(retriever, [c.query() for c in batch]), strict=True):
            if len(sides := first_stage(evidence)) == 1:
                ((side, features),) = sides.items()
                if not choices[side]:
                    weights[f"first.{side}.names"] = np.array(list(features))
                    weights[f"closer.{side}.names"] = np.array(list(reranking_features(retriever, [evidence])[0][side]))
                choices[side].append(
                    Choice(fusion.as_matrices(weights, "first", sides), example.among(evidence.entities))
                )
    for side, group in choices.items():
        key, scale = f"first.{side}.linear", np.concatenate([choice.matrices[side] for choice in group]).std(0)
        scaled = [Choice({side: choice.matrices[side] / scale}, choice.right) for choice in group]
        weights[key] = fit({key: 0 * scale}, [key], fusion.first_scores, scaled, 1)[key] / scale
    return weights


def untrained(weights, choices):
    rng, start = np.random.default_rng(0), {"mix": np.ones(2), "cross": np.array([0.65, 0.25])}
    for side, hidden in HIDDEN.items():
        rows = np.concatenate([choice.matrices[side] for choice in choices if side in choice.matrices])
        mean, scale = rows.mean(0), rows.std(0) + 1e-3
        low, high = np.quantile((rows - mean) / scale, [0.0005, 0.9995], 0)
        parts = {"mean": mean, "scale": scale, "low": low, "high": high, "linear": 0 * mean}
        parts |= {"hidden": rng.normal(0, 0.05, (len(mean), hidden)), "bias": np.zeros(hidden)}
        start |= {
            f"closer.{side}.{part}": values for part, values in (parts | {"out": rng.normal(0, 0.1, hidden)}).items()
        }
    start = weights | {name: values.astype(np.float32) for name, values in start.items()}
    for matrices in {tuple(choice.matrices): choice.matrices for choice in choices}.values():
        start[fusion.presence_key(matrices)] = 0 * fusion.signs_of_presence(start, matrices)
    return start


def main():
    options = add_folders(argparse.ArgumentParser(description=__doc__)).parse_args()
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        examples = []
        for name, most in QUERIES.items():
            made = make_examples(knowledge_base(options, name).snapshot(), Path(scratch) / name, [], 30_000, 0, False)
            examples.append((made.tuning + made.fitting)[:most])
        weights = first_weights([example for some in examples for example in some[:2000]])
        listed = shortlisted(
            Cascade(weights), UNLIMITED.within(1, "Re-ranking", [c for some in examples for c in some])
        )
        choices = [as_choice(*pair) for pair in listed]
    np.savez_compressed(fusion.WEIGHTS_FILE, **fit_reranking(untrained(weights, choices), choices, 5))


if __name__ == "__main__":
    main()
