"""The ranker: small networks that score a term's candidates together. `benchmarks/fit_linker.py` fits it."""

from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_FILE = Path(__file__).with_name("ranker.npz")

Weights = dict[str, np.ndarray]


class Groups:
    """Sums and maxima over the rows of each term."""

    def __init__(self, terms: np.ndarray) -> None:
        first = np.diff(terms, prepend=-1) != 0
        self.starts, self.of_row = np.flatnonzero(first), np.cumsum(first) - 1

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)[self.of_row]

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)[self.of_row]


def top_cosines(
    vectors: np.ndarray, entities: np.ndarray, terms: np.ndarray, own: np.ndarray, count: int
) -> np.ndarray:
    """Each row's highest cosines with terms other than its `own`, best first. Few are taken, so one topic counts."""
    count, terms = min(count, len(terms) - 1), terms.astype(np.float32)
    _, firsts, inverse = np.unique(entities, return_index=True, return_inverse=True)
    blocks = []
    for start in range(0, len(firsts), 512):  # Once for each entity, with one to spare for the row's own term.
        cosines = vectors[firsts[start : start + 512]] @ terms.T
        cosines.partition(-count - 1, axis=1)
        blocks.append(np.sort(cosines[:, -count - 1 :], axis=1)[:, ::-1])
    top, with_own = np.concatenate(blocks)[inverse], np.einsum("ij,ij->i", vectors, terms[own])
    return np.where(top[:, :-1] > with_own[:, None] + 1e-5, top[:, :-1], top[:, 1:])


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        return dict(stored)


def predict(weights: Weights, matrix: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """For each row, the probabilities that it is an exact answer, and that it is a right but broader one."""
    groups = Groups(terms)
    # A knowledge base unlike those in training must not push a feature where the networks have never been.
    inputs = (np.clip(matrix, weights["low"], weights["high"]) - weights["mean"]) / weights["scale"]
    probabilities = []
    for own, own_bias, mixed, mixed_bias, out, out_bias in zip(
        *(weights[f"layer{at}"] for at in range(6)), strict=True
    ):
        alone = np.maximum(inputs @ own + own_bias, 0)
        width, strongest = len(own_bias), np.maximum.reduceat(alone, groups.starts)
        together = np.maximum(alone @ mixed[:width] + (strongest @ mixed[width:] + mixed_bias)[groups.of_row], 0)
        score, exactness, slack = (together @ out[:width] + inputs @ out[width:] + out_bias).T.astype(np.float64)
        # Candidates compete with each other and with "none of them"; `slack` lets synonyms both be right.
        odds = np.exp(np.clip(score, -30, 30))
        right = odds / (1 + odds + (groups.sum(odds) - odds) / (1 + np.exp(-slack)))
        exact = 1 / (1 + np.exp(-exactness))
        probabilities.append(np.column_stack([right * exact, right * (1 - exact)]))
    return np.mean(probabilities, 0)
