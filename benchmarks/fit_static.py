"""Fit a static token table that ships for the default text model.

It is a ridge regression from a text's tokens to the vector that the encoder gives that text, pulled towards what the
encoder makes of each token alone. It needs no labels: the texts are glosses and names of the knowledge bases given.

    python benchmarks/fit_static.py static SLICE WORDNET
    python benchmarks/fit_static.py tokens GLOSSES
"""

import argparse

import numpy as np
from scipy.sparse import diags_array

import denota
from denota.encoders import static
from denota.encoders.backend import unit
from denota.encoders.models import text_encoder
from denota.kg.settings import ENGLISH_MODEL

SAMPLE = 30_000  # Glosses from a knowledge base too large to embed whole.
HELD_OUT = 6000
RIDGE = 0.3


def examples(folder):
    snapshot = denota.KnowledgeBase(folder).snapshot()
    for field in (snapshot.fields["glosses"], snapshot.fields["names"]):
        items = list(range(len(field)))
        if not field.searchable and field.name == "names":
            continue
        if not field.searchable:  # Entities with many names are the ones that people link to.
            weights = np.sqrt(np.diff(snapshot.catalog.name_offsets)[field.owners(items)])
            drawn = np.random.default_rng(0).choice(len(field), SAMPLE, replace=False, p=weights / weights.sum())
            items = np.sort(drawn).tolist()
        yield list(map(field.content, field.owners(items).tolist(), items, strict=True)), field.vectors(items)


def ridge_steps(tokens, targets, table, prior, steps=8):
    """Conjugate gradients on all dimensions at once, with each text scaled to unit length under `table`."""
    tokens = diags_array(1 / (np.linalg.norm(tokens @ table, axis=1) + 1e-3)) @ tokens
    transposed, diagonal = tokens.T.tocsr(), (tokens.multiply(tokens).sum(0) + RIDGE)[:, None]
    residual = transposed @ (targets - tokens @ table) - RIDGE * (table - prior)
    direction, size = residual / diagonal, (residual**2 / diagonal).sum()
    for _ in range(steps):
        product = transposed @ (tokens @ direction) + RIDGE * direction
        length = size / (direction * product).sum()
        table, residual = table + length * direction, residual - length * product
        size, earlier = (residual**2 / diagonal).sum(), size
        direction = residual / diagonal + size / earlier * direction
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[table for _, table in static.FITTED])
    parser.add_argument("kb", nargs="+")
    options = parser.parse_args()
    found = [pair for folder in options.kb for pair in examples(folder)]
    encoder = text_encoder(ENGLISH_MODEL)
    tokens = static.token_weights(encoder.tokenizer, [text for texts, _ in found for text in texts], {})
    targets = np.concatenate([vectors for _, vectors in found])
    targets = unit(targets - targets.mean(0))
    held_out, fitted = np.split(np.random.default_rng(0).permutation(len(targets)), [HELD_OUT])

    alone = static.tokens_alone(encoder, range(encoder.tokenizer.get_vocab_size()))
    table = distilled = (alone - alone.mean(0)) * static.importance(encoder.tokenizer)[:, None]
    for _ in range(2):
        table = ridge_steps(tokens[fitted], targets[fitted], table, 0.7 * distilled)
    for name, candidate in (("distilled", distilled), ("fitted", table)):
        cosines = (unit(tokens[held_out] @ candidate) * targets[held_out]).sum(1)
        print(f"{name}: mean cosine with the encoder on held-out texts {cosines.mean():.3f}")

    table = table @ static.main_axes(targets)
    scales = np.abs(table).max(1).clip(1e-9) / 15  # Five bits a number, which compress well.
    file = static.FITTED[ENGLISH_MODEL, options.table]
    np.savez_compressed(file, steps=np.rint(table / scales[:, None]).astype(np.int8), scales=scales.astype(np.float32))


if __name__ == "__main__":
    main()
