"""Fusing scores into probabilities, with one more outcome for "none of these"."""

import json
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# The chance of "none of these" above which no entity is given. It is high because the weights were fitted on
# definitions, and a loosely worded caption looks more like a miss than it is.
ABSENT_FROM = 0.85
Scores = dict[str, np.ndarray]


def mode_of(scores: Scores) -> str:
    return "+".join(mode for mode, score in (("text", "name"), ("picture", "caption")) if score in scores)


def features(scores: Scores) -> Scores:
    """Scores with no gaps, filled so that an entity gains and loses nothing by what it lacks."""
    filled: Scores = {}
    if "name" in scores:
        filled |= {name: scores[name] for name in ("bm25", "name")}
        filled |= {
            name: np.where(np.isnan(scores[name]), scores["name"], scores[name]) for name in ("gloss", "gloss_centre")
        }
        filled["parent"] = _from_mean(scores["parent"])
    if "caption" in scores:
        unpictured = np.isnan(scores["picture"])
        filled |= {name: _from_mean(scores[name]) for name in ("picture", "picture_centre")}
        filled["caption"] = scores["caption"]
        # The caption stands in for the pictures of an entity that has none.
        filled["caption_alone"] = unpictured * _from_mean(scores["caption"])
        filled["unpictured"] = unpictured * 1.0
    return filled


def probabilities(scores: Scores, weights: dict[str, dict[str, float]] | None = None) -> np.ndarray:
    """One for each candidate, and last, the probability that the thing is none of them."""
    chosen = (weights or _shipped_weights())[mode_of(scores)]
    logits = np.append(sum(chosen[name] * values for name, values in features(scores).items()), chosen["none"])
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


def _from_mean(values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    return np.where(known, values - (values[known].mean() if known.any() else 0), 0)


@cache
def _shipped_weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
