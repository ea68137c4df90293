"""Turning features into probabilities. The formulas take NumPy's arrays for tagging, and torch's for fitting."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from denota.linking.ranker import read_weights

WEIGHTS_FILE = Path(__file__).with_name("fusion.npz")
# The features of the best candidate that say whether it is any good in itself, whatever its rivals are like.
_SIGNS = {"text": ("gloss", "whitened", "any_like_words", "gloss_like_covered"), "picture": ("caption", "picture")}

Weights = dict[str, Any]
Matrices = dict[str, Any]  # For the text, the picture or both: a row of features for each candidate.


@cache
def shipped_weights() -> Weights:
    return read_weights(WEIGHTS_FILE)


def as_matrices(weights: Weights, look: str, sides: dict[str, dict[str, np.ndarray]]) -> Matrices:
    """The features that the weights were fitted on, in their order."""
    return {
        side: np.column_stack([features[name] for name in weights[f"{look}.{side}.names"]]).astype(np.float32)
        for side, features in sides.items()
    }


def first_scores(weights: Weights, matrices: Matrices) -> Any:
    return sum(matrix @ weights[f"first.{side}.linear"] for side, matrix in matrices.items())


def side_scores(weights: Weights, side: str, matrix: Any) -> Any:
    """A weighted sum, plus a small network for what depends on other things, as a mention does on a text's length."""
    low, high, mean, scale, linear, hidden, bias, out = (
        weights[f"closer.{side}.{part}"] for part in ("low", "high", "mean", "scale", "linear", "hidden", "bias", "out")
    )
    inputs = (matrix - mean) / scale
    # A knowledge base unlike those in fitting must not push the network where it has never been.
    return inputs @ linear + (inputs.clip(low, high) @ hidden + bias).clip(0) @ out


def reranking_scores(weights: Weights, matrices: Matrices) -> Any:
    scores = [side_scores(weights, side, matrix) for side, matrix in matrices.items()]
    return scores[0] if len(scores) == 1 else weights["mix"][0] * scores[0] + weights["mix"][1] * scores[1]


def cross_scores(weights: Weights, matrix: Any) -> Any:
    """From the logarithm of each candidate's probability so far, and the cross-encoder's score."""
    return matrix @ weights["cross"]


def signs_of_presence(weights: Weights, matrices: Matrices) -> np.ndarray:
    scores = reranking_scores(weights, matrices)
    top = scores.argmax()
    signs = [1, np.log(softmax(scores)[top]), min(scores[top] - np.median(scores), 20) / 5]
    for side, matrix in matrices.items():
        names = weights[f"closer.{side}.names"].tolist()
        signs += [
            matrix[top, names.index(name)] / weights[f"closer.{side}.scale"][names.index(name)] for name in _SIGNS[side]
        ]
    return np.array(signs, np.float32)


def presence(weights: Weights, matrices: Matrices) -> float:
    """The probability that the thing is one of the candidates."""
    return float(softmax(np.array([signs_of_presence(weights, matrices) @ weights[presence_key(matrices)], 0]))[0])


def presence_key(sides: Any) -> str:
    return "presence." + "+".join(sides)


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores.astype(np.float64) - scores.max(initial=-np.inf))
    return odds / odds.sum()
