"""Matching a text word by word with each candidate's names, glosses and parents' names.

A sentence vector blurs which word met which. That decides between neighbours: a description names the kind of thing
first, seldom names the thing itself, and shares its rare words with the right gloss.
"""

from collections.abc import Sequence

import numpy as np

from denota.encoders.static import static_encoder
from denota.kg.indexes.arrays import spans
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags.evidence import Evidence, Scores
from denota.text import stems, words

_WORDS = 48  # Of a text, and of a gloss.
_PHRASES = 6  # Names, or glosses, of an entity.
_PARENT_NAMES = 3


class _Lexicon:
    """The words of some phrases, each with its stem, its rarity and its static vector."""

    def __init__(self, retriever: HybridRetriever, phrases: Sequence[str]) -> None:
        settings, index = retriever.snapshot.settings, retriever.snapshot.entity_words
        numbers = {"": 0}  # Stands for the words of a phrase that has none, so that no run is empty.
        cut = (words(phrase[: _WORDS * 12])[:_WORDS] or [""] for phrase in phrases)
        runs = [[numbers.setdefault(word, len(numbers)) for word in phrase] for phrase in cut]
        self._words = np.array([word for run in runs for word in run])
        self._offsets = np.cumsum([0, *map(len, runs)])
        stemmed, stem_numbers = stems(list(numbers), settings.language), dict[str, int]()
        self.stems = np.array([stem_numbers.setdefault(stem, len(stem_numbers)) for stem in stemmed])
        self.rarity = index.idf(np.maximum(index.frequencies(stemmed), 1)) / index.idf(1)
        self.vectors = static_encoder(settings.text_model, "tokens").encode(list(numbers))

    def words_of(self, phrases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words of the phrases one after another, and where each phrase starts."""
        starts, ends = self._offsets[phrases], self._offsets[phrases + 1]
        return self._words[spans(starts, ends)], (ends - starts).cumsum() - (ends - starts)


def match_tokens(retriever: HybridRetriever, shortlists: Sequence[Evidence]) -> list[Scores]:
    catalog, phrases = retriever.catalog, {"": 0}

    def numbered(texts: list[str]) -> list[int]:
        return [phrases.setdefault(text, len(phrases)) for text in texts[:_PHRASES]] or [0]

    entities = np.unique(np.concatenate([shortlist.entities for shortlist in shortlists]))
    parent_names: list[list[str]] = [[] for _ in entities]
    for parent, whose in zip(*retriever.snapshot.hierarchy.parents(entities), strict=True):
        parent_names[whose] += catalog.names_of(parent, _PARENT_NAMES)
    fields = {
        entity: {
            "name": numbered(catalog.names_of(entity, _PHRASES)),
            "gloss": numbered(catalog.glosses_of(entity)),
            "parent": numbered(above),
        }
        for entity, above in zip(entities.tolist(), parent_names, strict=True)
    }
    texts = [numbered([shortlist.query.text or ""]) for shortlist in shortlists]
    lexicon = _Lexicon(retriever, list(phrases))
    return [
        _compared(lexicon, lexicon.words_of(np.array(text))[0], [fields[e] for e in shortlist.entities.tolist()])
        for text, shortlist in zip(texts, shortlists, strict=True)
    ]


def _compared(lexicon: _Lexicon, text: np.ndarray, candidates: list[dict[str, list[int]]]) -> Scores:
    rarity = lexicon.rarity[text]
    weights, early = rarity / rarity.sum(), rarity / (1 + np.arange(len(text)) / 3)
    early /= early.sum()
    scores, found = {"text_length": np.full(len(candidates), np.log(len(text)))}, {}
    for field in ("name", "gloss", "parent"):
        found[field], of_field = _match(lexicon, text, weights, [candidate[field] for candidate in candidates])
        scores |= {f"{field}_{name}": values for name, values in of_field.items()}
    found["own"] = np.maximum(found["name"], found["gloss"])
    found["any"] = np.maximum(found["own"], found["parent"])
    for field, similarity in found.items():
        scores[f"{field}_words"] = weights @ (similarity == 1)
        scores[f"{field}_like_words"] = weights @ similarity
        scores[f"{field}_first_words"] = early @ similarity**2
    # A rare word that few rivals can account for says more than one that they all have.
    scores["telling_words"] = weights @ (found["any"] ** 2 / (found["any"] ** 2).mean(1, keepdims=True).clip(0.05))
    return scores


def _match(
    lexicon: _Lexicon, text: np.ndarray, weights: np.ndarray, phrases: list[list[int]]
) -> tuple[np.ndarray, Scores]:
    """How well each candidate's phrases account for each word of the text, and how well the text does for them."""
    theirs, starts = lexicon.words_of(np.array([phrase for of_one in phrases for phrase in of_one]))
    firsts = np.cumsum([0, *map(len, phrases[:-1])])
    same = (lexicon.stems[text, None] == lexicon.stems[theirs]) & (theirs > 0)
    similarity = np.where(same, 1, (lexicon.vectors[text] @ lexicon.vectors[theirs].T).clip(0, 0.95))
    rarity, met = lexicon.rarity[theirs], same.any(0)
    worth = np.add.reduceat(rarity, starts)
    mentioned = np.logical_and.reduceat(met, starts)
    position = np.minimum.reduceat(same.argmax(0), starts)
    last = np.maximum.reduceat(same.argmax(0), starts)
    in_order = np.zeros(len(theirs))
    in_order[1:] = (weights[1:] + weights[:-1]) @ (same[1:, 1:] & same[:-1, :-1])
    in_order[starts] = 0
    of_phrases = {
        "covered": np.add.reduceat(rarity * met, starts) / worth,
        "like_covered": np.add.reduceat(rarity * similarity.max(0), starts) / worth,
        "mentioned": mentioned * 1.0,
        "mentioned_early": mentioned / (1 + position / 2),
        "mentioned_last": mentioned * (last == len(text) - 1) * 1.0,
        "word_pairs": np.add.reduceat(in_order, starts),
    }
    scores = {name: np.maximum.reduceat(values, firsts) for name, values in of_phrases.items()}
    scores["size"] = np.log1p(np.add.reduceat(rarity * (theirs > 0), starts[firsts]))
    return np.maximum.reduceat(similarity, starts[firsts], axis=1), scores
