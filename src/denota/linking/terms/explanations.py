"""Saying why a candidate won: how it was reached, and what each kind of evidence did for it."""

import numpy as np

from denota.kg.indexes.catalog import Catalog, NameKind
from denota.linking.ranker import Groups, Weights, predict
from denota.linking.terms import features, list_features, rivals
from denota.linking.terms.candidates import Match
from denota.linking.terms.mentions import Reading
from denota.linking.terms.name_features import COMPARED_FEATURES
from denota.linking.terms.table import MEANING_FEATURES

PARTS = {
    "name": features.NAME_FEATURES + features.WORD_FEATURES + COMPARED_FEATURES + rivals.STANDING_FEATURES,
    "entity": features.ENTITY_FEATURES,
    "meaning": MEANING_FEATURES,
    "hints": list_features.HINT_FEATURES,
    "list": list_features.LIST_FEATURES,
    "graph": list_features.GRAPH_FEATURES + rivals.KIN_FEATURES,
}
_READINGS = {
    Reading.WHOLE: "the term",
    Reading.QUALIFIED: "the term with its qualifier",
    Reading.SYNONYM: "its synonym {!r}",
    Reading.RESPELT: "the term, respelt as {!r},",
    Reading.HEAD: "its head {!r}",
    Reading.MODIFIER: "its part {!r}",
    Reading.QUALIFIER: "its qualifier {!r}",
}


def route(catalog: Catalog, match: Match | None, entity: int, nearest_name: str) -> str:
    if match is None:
        return f"the nearest name is {nearest_name!r}"
    what = _READINGS[match.mention.reading].format(" ".join(match.mention.tokens))
    if match.page is not None:
        pages = dict.fromkeys([*catalog.chain(match.page), entity])
        return f"{what} leads through " + " → ".join(catalog.labels[page] for page in pages)
    if not match.name:
        return "your query or retriever gave it"
    if match.kind == NameKind.IN_GLOSS:
        return f"{what} is a name that the gloss gives"
    if match.kind in (NameKind.TAUGHT, NameKind.TAUGHT_NARROW):
        return f"{what} matches the taught term {match.name!r}"
    return f"{what} matches the {'name' if match.kind == NameKind.LABEL else 'alias'} {match.name!r}"


def score_parts(weights: Weights, matrix: np.ndarray, terms: np.ndarray) -> dict[str, np.ndarray]:
    """For each kind of evidence, the log-odds each row would lose if its term's candidates were alike in it."""
    actual = _log_odds(weights, matrix, terms)
    return {part: actual - _log_odds(weights, matrix, terms, names) for part, names in PARTS.items()}


def context_odds(weights: Weights, matrix: np.ndarray, terms: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The same for the hints, the list and the graph together."""
    levelled = (
        PARTS["hints"] + PARTS["list"] + list_features.GRAPH_FEATURES + ("qualifier_in_label", "qualifier_in_gloss")
    )
    return _logit(right) - _log_odds(weights, matrix, terms, levelled)


def _log_odds(weights: Weights, matrix: np.ndarray, terms: np.ndarray, levelled: tuple[str, ...] = ()) -> np.ndarray:
    groups, columns, matrix = Groups(terms), np.isin(weights["features"], levelled), matrix.copy()
    matrix[:, columns] = groups.sum(matrix[:, columns]) / groups.sum(np.ones(len(terms)))[:, None]
    return _logit(predict(weights, matrix, terms).sum(1))


def _logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities / (1 - probabilities + 1e-9))
