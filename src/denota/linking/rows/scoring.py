"""The probability of each of a row's candidates, and of none. `benchmarks/fit_rows.py` fits the weights."""

import json
import math
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz

from denota.linking.rows.columns import Cells
from denota.linking.rows.evidence import Evidence
from denota.linking.rows.profiles import Profile
from denota.records import Link
from denota.text import pieces, split_place, split_qualifier

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_OF_CELLS = ("for", "against", "namesake_for", "unlikely_for", "namesake_ahead", "unconfirmed", "forbidden")
# Where the column has a type, a name that is only similar can be enough, so the term linker's verdict is weighed anew.
_OF_NAMES = ("of_type", "equal", "likeness", "term_covered", "name_covered", "starts_alike", "numbers_differ")
_IF_TYPED = (
    "prior",
    "none",
    "none_prior",
    "namesake",
    "other_type",
    "other_type_same",
    "facts",
    "inward",
    *_OF_NAMES,
    *_OF_CELLS,
)
FEATURES = ("prior", *_OF_CELLS, *(f"typed_{name}" for name in _IF_TYPED))
_LEAST_PRIOR, _LEAST_FOR_NONE = 0.002, 0.02
_WORTH_HEEDING = 2.5  # A ratio of likelihoods.


@dataclass
class Row:
    link: Link
    cells: Cells
    priors: dict[str, float]  # The term linker's, by the candidate's IRI.
    namesakes: set[str]
    profiles: dict[str, Profile] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    probabilities: dict[str, float] = field(default_factory=dict)
    _of_names: dict[str, list[float]] = field(default_factory=dict)

    @property
    def is_telling(self) -> bool:
        """If not, the link stays as the term linker made it."""
        return any(
            max(found.ratio_for, 1 / found.ratio_against) >= _WORTH_HEEDING
            or found.is_of_type is not None
            or found.is_unconfirmed
            for found in self.evidence.values()
        )

    def score(self) -> None:
        self.probabilities = dict(self.priors)
        if not self.is_telling:
            return
        odds = np.exp(self.features() @ shipped_weights())
        self.probabilities = dict(zip(self.priors, (odds / odds.sum()).tolist(), strict=False))
        # A row that says nothing against the term linker's choice must not make that less likely.
        iri = max(self.probabilities, key=self.probabilities.__getitem__)
        found, most = self.evidence[iri], max(other.ratio for other in self.evidence.values())
        if (
            iri == self.link.iri
            and found.ratio >= max(most, 1)
            and found.is_of_type is not False
            and not found.is_unconfirmed
        ):
            self.probabilities[iri] = max(self.probabilities[iri], self.priors[iri])

    def features(self) -> np.ndarray:
        """A line for each candidate, and then one for none of them."""
        evidence, none = self.evidence, math.log(max(1 - sum(self.priors.values()), _LEAST_FOR_NONE))
        ratios = sorted(evidence[iri].ratio for iri in self.namesakes)
        priors, of_cells = np.log(np.maximum(list(self.priors.values()), _LEAST_PRIOR)), []
        for iri, prior in zip(self.priors, priors, strict=True):
            found, is_named = evidence[iri], iri in self.namesakes
            in_favour = math.log(found.ratio_for)
            is_ahead = is_named and len(ratios) > 1 and found.ratio >= _WORTH_HEEDING * ratios[-2]
            of_cells.append(
                [
                    *(in_favour, math.log(found.ratio_against), is_named * in_favour),
                    *(
                        -prior * is_named * (found.ratio >= _WORTH_HEEDING),
                        is_ahead,
                        found.is_unconfirmed,
                        found.is_forbidden,
                    ),
                ]
            )
        matrix = np.zeros((len(priors) + 1, len(FEATURES)))
        if all(found.is_of_type is None for found in evidence.values()):
            matrix[:-1, : 1 + len(_OF_CELLS)], matrix[-1, 0] = np.column_stack([priors, of_cells]), none
            return matrix
        profiles = [self.profiles[iri] for iri in self.priors]
        # Only beside the other candidates, since knowledge bases differ in how much they say.
        known = np.log1p([(len(profile.facts), profile.inward_links) for profile in profiles])
        same = self.link.iri if self.link.relation == "same" else None
        of_types = [
            (iri in self.namesakes, evidence[iri].type_penalty, iri == same and not evidence[iri].is_of_type)
            for iri in self.priors
        ]
        of_names = [self._of_name(iri) if evidence[iri].is_of_type else [0.0] * len(_OF_NAMES) for iri in self.priors]
        typed = matrix[:, -len(_IF_TYPED) :]
        typed[:-1, 0], typed[-1, 1:3] = priors, (1, none)
        typed[:-1, 3:] = np.hstack([of_types, known - known[priors.argmax()], of_names, of_cells])
        return matrix

    def _of_name(self, iri: str) -> list[float]:
        if iri not in self._of_names:
            term, name = bare_words(self.link.term), bare_words(self.profiles[iri].label)
            numbers = [{word for word in some if word[0].isdigit()} for some in (term, name)]
            self._of_names[iri] = [
                *(1.0, "".join(term) == "".join(name), fuzz.ratio(" ".join(term), " ".join(name)) / 100),
                *(_covered(term, name), _covered(name, term), term[:1] == name[:1], numbers[0] != numbers[1]),
            ]
        return self._of_names[iri]


@lru_cache(20_000)
def bare_words(name: str) -> list[str]:
    return pieces(split_place(split_qualifier(name.strip())[0])[0])


@cache
def shipped_weights() -> np.ndarray:
    weights = json.loads(WEIGHTS_FILE.read_bytes())
    return np.array([weights[name] for name in FEATURES])


def _covered(words: list[str], others: list[str]) -> float:
    """The share of the words that the others have, spelt alike or as an initial."""

    def fit(word: str, other: str) -> float:
        if min(len(word), len(other)) == 1 or word[0].isdigit():
            return 1.0 if word == other else 0.7 * (word[0] == other[0] and word.isalpha())
        return fuzz.ratio(word, other, score_cutoff=70) / 100

    return sum(max((fit(word, other) for other in others), default=0) for word in words) / max(len(words), 1)
