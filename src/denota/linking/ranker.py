"""The ranker: small networks that score a term's candidates together. `benchmarks/fit_linker.py` fits it."""

import math
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from denota.errors import KnowledgeBaseError

WEIGHTS_FILE = Path(__file__).with_name("ranker.npz")

Weights = dict[str, np.ndarray]
LAYERS = ("own", "own_bias", "rivals", "mixed", "mixed_bias", "out", "direct", "out_bias")


class Groups:
    """Sums and maxima over the rows of each term."""

    def __init__(self, terms: np.ndarray) -> None:
        first = np.diff(terms, prepend=-1) != 0
        self.starts, self.of_row = np.flatnonzero(first), np.cumsum(first) - 1

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)[self.of_row]

    def max(self, values: np.ndarray) -> np.ndarray:
        return self.highest(values)[self.of_row]

    def highest(self, values: np.ndarray) -> np.ndarray:
        """One for each term, where the others give one for each row."""
        return np.maximum.reduceat(values, self.starts)

    def ranks(self, values: np.ndarray) -> np.ndarray:
        """How many of its term's rows are higher than each."""
        keys = self.of_row - 1j * values  # Complex numbers sort by their real part first.
        return np.sort(keys).searchsorted(keys) - self.starts[self.of_row]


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
    return read_weights(WEIGHTS_FILE)


def read_weights(file: Path) -> Weights:
    try:
        with np.load(file) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise KnowledgeBaseError(f"{file} is damaged ({error}); run `denota train --reset`") from error


def standardised(weights: Weights, matrix: np.ndarray) -> np.ndarray:
    # A knowledge base unlike those in training must not push a feature where the networks have never been.
    return (np.clip(matrix, weights["low"], weights["high"]) - weights["mean"]) / weights["scale"]


def networks(weights: Weights) -> list[Weights]:
    return [{name: weights[name][at] for name in (*LAYERS, "sees")} for at in range(len(weights["sees"]))]


def outputs(network: dict[str, Any], inputs: Any, groups: Any, dropout: Any = 1) -> tuple[Any, Any, Any]:
    """For each row: its odds, the probability that it is right, and the log-odds that it is exact if so.

    The arrays are NumPy's for linking, and torch's for fitting.
    """
    own, direct = (network[name] * network["sees"][:, None] for name in ("own", "direct"))
    alone = (inputs @ own + network["own_bias"]).clip(0) * dropout
    rivals = (groups.highest(alone) @ network["rivals"] + network["mixed_bias"])[groups.of_row]
    together = (alone @ network["mixed"] + rivals).clip(0)
    score, exactness, slack = (together @ network["out"] + inputs @ direct + network["out_bias"]).T
    # Candidates compete with each other and with "none of them"; `slack` lets synonyms both be right.
    odds = math.e ** score.clip(-30, 30)
    others = (groups.sum(odds) - odds).clip(0) / (1 + math.e ** -slack.clip(-30, 30))
    return odds, odds / (1 + odds + others), exactness


def predict(weights: Weights, matrix: np.ndarray, terms: np.ndarray, members: int | None = None) -> np.ndarray:
    """For each row, the probabilities that it is an exact answer, and that it is a right but broader one.

    Some networks see only how the names compare, which holds best in a new vocabulary. They have no say on a term
    that has namesakes to choose among.
    """
    groups, inputs, probabilities, says = Groups(terms), standardised(weights, matrix), [], []
    has_namesakes = groups.max(matrix[:, weights["features"].tolist().index("rivals")]) > 1
    for network in networks(weights)[:members]:
        says.append(network["sees"].all() | ~has_namesakes)
        _, right, exactness = outputs(network, inputs, groups)
        exact = 1 / (1 + np.exp(-exactness.clip(-30, 30)))
        probabilities.append(np.column_stack([right * exact, right * (1 - exact)]))
    return np.einsum("mr,mrk->rk", says / np.sum(says, 0), probabilities)
