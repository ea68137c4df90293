"""The probability that each pair is an identity, in rounds. `benchmarks/fit_matcher.py` fits the weights.

The first round sees only names. Each later one also sees the pair's rivals, and the matches around it, as they stood
after the round before.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from denota.linking.matching.structure import Structure

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# What the term linker has worked out already, and is asked to pass on.
LINKER_FEATURES = (
    *("name_encoded", "label_encoded", "name_trigrams", "term_paired_by_meaning", "name_paired_by_meaning"),
    *("words_lacking", "words_extra", "numbers_lacking", "numbers_extra", "foreign"),
)
# These mean something else where the term is in another language, so there they have a second weight.
ACROSS_LANGUAGES = ("name_encoded", "name_trigrams", "words_lacking", "words_extra")
# Too few of the pairs that the weights are fitted on have properties, members or two definitions, so these log-odds
# are set by hand.
_EACH_END, _MEMBERS = 1.5, 12.0
_ENDS_APART = 0.3
# Two dictionaries' definitions of one thing have a median cosine of .67, of siblings .48, and of namesakes .35.
_DEFINITIONS, _UNTELLING_COSINE = 5.0, 0.5

Columns = dict[str, np.ndarray]
Round = dict[str, float]


@dataclass
class Pairs:
    sources: np.ndarray  # Positions in the two outlines.
    targets: np.ndarray
    columns: Columns
    differences: np.ndarray  # Pairs whose names differ in the same words have one number, above zero.
    structure: Structure
    are_properties: np.ndarray
    definitions: np.ndarray  # Their cosine, or NaN.
    least: np.ndarray  # What each probability is known to be at least, and at most.
    most: np.ndarray

    def __post_init__(self) -> None:
        self._sides = ("source", self.sources), ("target", self.targets)
        self._by_hand = _MEMBERS * self.structure.shared_members().clip(0, 0.3)
        self._by_hand += _DEFINITIONS * np.nan_to_num(self.definitions - _UNTELLING_COSINE).clip(-0.3, 0.3)

    def seen_after(self, probabilities: np.ndarray | None) -> Columns:
        """What a round sees, given the result of the one before."""
        if probabilities is None:
            return self.columns
        found, shared = {}, probabilities
        for name, groups in self._sides:
            found[f"{name}_rival"] = rival = _best_of_others(probabilities, groups)
            found[f"behind_{name}_rival"] = (log_odds(rival) - log_odds(probabilities)).clip(-1, 4)
            shared = shared / np.bincount(groups, probabilities)[groups].clip(1)
        free = 1 - np.maximum(found["source_rival"], found["target_rival"])
        return (
            self.columns
            | found
            | self._overlap(shared)
            | self._among_free(free)
            | self._habits(shared, free)
            | self.structure.columns(shared)
        )

    def _overlap(self, shared: np.ndarray) -> Columns:
        """How much of each ontology has a sure match. Properties seldom have one, so they do not count."""
        counted = ~self.are_properties
        sure = np.count_nonzero(shared[counted] > 0.8)
        return {
            f"{name}s_matched": np.full(len(shared), (sure + 1) / (len(np.unique(groups[counted])) + 5))
            for name, groups in self._sides
        }

    def _among_free(self, free: np.ndarray) -> Columns:
        """How a pair stands out once the resources that have other matches are set aside."""
        columns, found = self.columns, {}
        meaning = (
            2 * columns["name_encoded"] + columns["term_paired_by_meaning"] + columns["name_paired_by_meaning"]
        ) / 4
        leads = [(meaning - _best_of_others(meaning * free, groups)).clip(-0.3, 0.3) for _, groups in self._sides]
        found["lead"], found["least_lead"] = sum(leads) * free, np.minimum(*leads) * free
        found["mutual_best"] = (np.minimum(*leads) > 0) * free * meaning
        spent = np.bincount(self.sources, columns["right"] * (1 - free))[self.sources]
        return found | {"free_right": columns["right"] * free / (1 - spent).clip(0.1)}

    def _habits(self, shared: np.ndarray, free: np.ndarray) -> Columns:
        """Where two ontologies word many matches differently in one way, that is their habit and no difference."""
        tried, matched, unrivalled = (
            (np.bincount(self.differences, values)[self.differences] - values).clip(0) * (self.differences > 0)
            for values in (np.ones(len(free)), shared, free)
        )
        return {"habit": matched / (tried + 1), "possible_habit": unrivalled / (tried + 1)}

    def after(self, weights: Round, before: np.ndarray | None) -> np.ndarray:
        columns, most = self.seen_after(before) | {"bias": np.ones(1)}, self.most
        odds = self._by_hand + sum(weight * columns[name] for name, weight in weights.items())
        if before is not None and self.are_properties.any():
            # Two properties can't be the same if they relate different things.
            ends = self.structure.ends_agree(before, self.are_properties)
            odds, most = (
                odds + _EACH_END * ends.clip(0).sum(0),
                np.where(ends.min(0) < 0, np.minimum(most, _ENDS_APART), most),
            )
        return expit(odds).clip(self.least, np.maximum(most, self.least))

    def probabilities(self, rounds: list[Round]) -> np.ndarray:
        found = None
        for weights in rounds:
            found = self.after(weights, found)
        return self.least if found is None else found


@cache
def shipped_rounds() -> list[Round]:
    return json.loads(WEIGHTS_FILE.read_bytes())


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(0.002, 0.998))


def _best_of_others(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    order = np.lexsort((-values, groups))
    is_best = np.diff(groups[order], prepend=-1) != 0
    best, second = np.zeros((2, groups.max() + 1))
    best[groups[order[is_best]]] = values[order[is_best]]
    np.maximum.at(second, groups[order[~is_best]], values[order[~is_best]])
    return np.where(values >= best[groups], second[groups], best[groups])
