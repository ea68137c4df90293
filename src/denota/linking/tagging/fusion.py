"""Fusing scores into probabilities, with one more outcome for "none of these"."""

import json
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_FIELD = 20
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


def weighted_sum(scores: Scores, weights: dict[str, float]) -> np.ndarray:
    return np.sum([weights[name] * values for name, values in features(scores).items()], 0)


def signs_of_presence(sums: np.ndarray) -> dict[str, float]:
    """What says that the thing is among the candidates: the best scores high, and stands clear of the ordinary ones."""
    return {
        "present": 1.0,
        "present_best": sums.max(),
        "present_lead": sums.max() - np.sort(sums)[::-1][:_FIELD].mean(),
    }


def probabilities(scores: Scores, weights: dict[str, dict[str, float]] | None = None) -> np.ndarray:
    """One for each candidate, and last, the probability that the thing is none of them."""
    chosen = (weights or _shipped_weights())[mode_of(scores)]
    sums = weighted_sum(scores, chosen)
    absent = 1 / (1 + np.exp(sum(chosen[name] * value for name, value in signs_of_presence(sums).items())))
    odds = np.exp(sums - sums.max())
    return np.append(odds / odds.sum() * (1 - absent), absent)


def is_unlikely(chances: np.ndarray) -> bool:
    """Whether to give no entity: the thing is probably none of the candidates, or none of them has a fair chance."""
    return bool(chances[-1] > 0.5 or chances[:-1].max() < 0.08)


def _from_mean(values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    return np.where(known, values - (values[known].mean() if known.any() else 0), 0)


@cache
def _shipped_weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
