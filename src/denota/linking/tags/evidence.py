"""A text and a picture as the taggers take them, and their candidates with the scores that are cheap for all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from denota.encoders.backend import unit
from denota.encoders.models import picture_encoder, text_encoder
from denota.errors import InputError
from denota.io.pictures import picture_bytes
from denota.kg.indexes.arrays import best
from denota.linking.retrieval import STATIC, HybridRetriever, Retrieved
from denota.records import TagInput


@dataclass
class TagQuery:
    text: str | None = None
    picture: bytes | None = None
    text_vector: np.ndarray | None = None
    picture_vector: np.ndarray | None = None
    unreadable: str | None = None  # Why a picture that was given is not used.
    given: np.ndarray | None = None  # The candidates, ascending, where a user's retriever gives them.


def read_query(item: TagInput) -> TagQuery:
    query = TagQuery((item.text or "").strip() or None)
    try:
        query.picture = None if item.image is None else picture_bytes(item.image)
    except InputError as error:
        query.unreadable = str(error)
    return query


def image_name(item: TagInput) -> str | None:
    return item.name or (str(item.image) if isinstance(item.image, str | Path) else None)


def encode_texts(model: str, queries: Sequence[TagQuery]) -> None:
    if worded := [query for query in queries if query.text]:
        for query, vector in zip(worded, text_encoder(model).encode([str(q.text) for q in worded]), strict=True):
            query.text_vector = vector


def encode_pictures(model: str, queries: Sequence[TagQuery]) -> None:
    if pictured := [query for query in queries if query.picture is not None and query.picture_vector is None]:
        encoder = picture_encoder(model)
        for query, output in zip(
            pictured, encoder.network.run([q.picture for q in pictured], encoder.pixels), strict=True
        ):
            if isinstance(output, InputError):
                query.picture, query.unreadable = None, str(output)
            else:
                query.picture_vector = unit(output)


RETRIEVED = 50  # From each of the five ways of finding candidates.
Scores = dict[str, np.ndarray]


@dataclass
class Evidence:
    """Scores by name, one for each of `entities`. A score is NaN where an entity has nothing to compare."""

    query: TagQuery
    entities: np.ndarray
    scores: Scores = field(default_factory=dict)
    matched: dict[str, np.ndarray] = field(default_factory=dict)  # The best gloss and picture of each, or -1.

    def only(self, rows: np.ndarray) -> Evidence:
        scores, matched = ({name: values[rows] for name, values in of.items()} for of in (self.scores, self.matched))
        return Evidence(self.query, self.entities[rows], scores, matched)


@dataclass
class Ranking:
    evidence: Evidence
    probabilities: np.ndarray  # One for each candidate.
    unlikely: bool = False  # Whether to give no entity.
    stages: dict[str, np.ndarray] = field(default_factory=dict)  # The candidates as each earlier stage ordered them.

    @property
    def ordered(self) -> np.ndarray:
        return self.evidence.entities[best(self.probabilities, len(self.probabilities))]


def retrieve(retriever: HybridRetriever, queries: Sequence[TagQuery]) -> list[Evidence]:
    index, texts = retriever.snapshot.entity_words, [query.text or "" for query in queries]
    of_texts, of_pictures = [query.text_vector for query in queries], [query.picture_vector for query in queries]
    vectors = {"glosses": of_texts, "names": of_texts, "captions": of_pictures, "pictures": of_pictures}
    if not retriever.fields["names"].searchable:  # The knowledge base is too large for the text model to have read it.
        static = retriever.snapshot.static_embeddings.encoder.encode(texts)
        vectors[STATIC] = [vector if vector.any() else None for vector in static]
    found = retriever.find(texts, index, vectors, RETRIEVED)
    return [_scored(retriever, query, retrieved) for query, retrieved in zip(queries, found, strict=True)]


def centres(retriever: HybridRetriever, field: str, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the entities have items in an embedding field, and for those, the mean of their vectors."""
    items, sizes = _items(retriever, field, entities)
    has = sizes > 0
    if not has.any():
        return has, np.empty((0, 0), np.float32)
    sums = np.add.reduceat(retriever.vectors(retriever.fields[field], items), (sizes.cumsum() - sizes)[has])
    return has, sums / sizes[has, None].astype(np.float32)


def strongest(values: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """The highest value of each of `count` owners, and NaN for one that has none."""
    highest = np.full(count, np.nan)
    np.fmax.at(highest, owners, values)
    return highest


def cosines(retriever: HybridRetriever, field: str, items: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return retriever.vectors(retriever.fields[field], items) @ vector if len(items) else np.empty(0)


def _scored(retriever: HybridRetriever, query: TagQuery, found: Retrieved) -> Evidence:
    evidence = Evidence(query, found.entities if query.given is None else query.given)
    entities, scores = evidence.entities, evidence.scores
    if query.text and query.text_vector is not None:
        at, worth = found.matches.searchsorted(entities), retriever.worth(retriever.snapshot.entity_words, query.text)
        scores["bm25"] = np.r_[found.bm25, 0][at] * (np.r_[found.matches, -1][at] == entities) / worth
        _compare(retriever, "glosses", "gloss", query.text_vector, evidence)
        scores["name"] = cosines(retriever, "names", entities, query.text_vector)
        # A description often says what kind of thing it describes, which is the name of the entity's parent.
        parents, whose = retriever.snapshot.hierarchy.parents(entities)
        scores["parent"] = strongest(cosines(retriever, "names", parents, query.text_vector), whose, len(entities))
    if query.picture_vector is not None:
        scores["caption"] = cosines(retriever, "captions", entities, query.picture_vector)
        _compare(retriever, "pictures", "picture", query.picture_vector, evidence)
    return evidence


def _items(retriever: HybridRetriever, field: str, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = retriever.fields[field].offsets
    return retriever.fields[field].items_in(entities), offsets[entities + 1] - offsets[entities]


def _compare(retriever: HybridRetriever, field: str, score: str, vector: np.ndarray, evidence: Evidence) -> None:
    """The cosine with an entity's best item, and with the centre of its items."""
    items, sizes = _items(retriever, field, evidence.entities)
    top, centre = np.full((2, len(sizes)), np.nan)
    matched, has = np.full(len(sizes), -1), sizes > 0
    if len(items):
        matrix, starts = retriever.vectors(retriever.fields[field], items), (sizes.cumsum() - sizes)[has]
        each = matrix @ vector
        winners = np.lexsort((-each, np.arange(len(sizes)).repeat(sizes)))[starts]
        top[has], matched[has] = each[winners], items[winners]
        centre[has] = np.add.reduceat(each, starts) / np.linalg.norm(np.add.reduceat(matrix, starts), axis=1)
    evidence.scores |= {score: top, f"{score}_centre": centre}
    evidence.matched[score] = matched
