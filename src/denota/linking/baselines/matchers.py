"""The system of Peng and colleagues' "Multimodal Entity Tagging with Multimodal Knowledge Base" (MMET).

It retrieves glosses and pictures, pairs each with its entity's first picture or gloss, and ranks the pairs by a
weighted sum of four matchers. Names and the graph play no part.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from denota.encoders.backend import NETWORK_FILE
from denota.encoders.models import caption_encoder, cross_encoder, picture_encoder, text_encoder
from denota.kg.embeddings import EmbeddingField
from denota.kg.indexes.arrays import best
from denota.kg.settings import CROSS_ENCODER, Settings
from denota.kg.store.trained import Trained
from denota.kg.store.vectors import VectorStore
from denota.linking.baselines.options import ENCODERS
from denota.linking.options import TaggerOptions
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags.evidence import Evidence, Ranking, TagQuery, encode_pictures, strongest

MATCHERS = ("tbm", "tcm", "ibm", "clip")
ASSEMBLED = 3  # MMET's K.
PICTURE_ENCODER = "microsoft/resnet-50"
_PUBLISHED_WEIGHTS = {"single": [0.1, 0.2, 0.3, 0.9], "assembled": [0.3, 0.1, 0.1, 0.9]}


@dataclass
class Pairs:
    """A query's candidates: an entity with one of its glosses and one of its pictures, or -1 where it has none."""

    query: TagQuery
    entities: np.ndarray
    glosses: np.ndarray
    pictures: np.ndarray
    by_text: int  # So many of the first were found by their gloss, and the rest by their picture.


@dataclass(frozen=True)
class MatcherEnsemble:
    options: TaggerOptions
    models: dict[str, str]  # Those of `ENCODERS`, and the `retriever` of pictures, which training leaves as it is.
    weights: dict[str, list[float]]

    @classmethod
    def of(cls, settings: Settings, trained: Trained | None, options: TaggerOptions) -> MatcherEnsemble:
        defaults = (settings.text_model, CROSS_ENCODER, PICTURE_ENCODER, settings.picture_model, PICTURE_ENCODER)
        named = {role: options.get(role) for role in ENCODERS} | {"retriever": options["picture_encoder"]}
        models = {
            role: str(name or (trained and trained.model(role)) or default)
            for (role, name), default in zip(named.items(), defaults, strict=True)
        }
        return cls(options, models, trained.record["weights"] if trained else _PUBLISHED_WEIGHTS)

    @property
    def assembled(self) -> int:
        """How many instances the assembled variant averages over."""
        return self.options["instances"] if self.options["instances"] > 1 else ASSEMBLED

    def rank(self, retriever: HybridRetriever, queries: Sequence[TagQuery]) -> list[Ranking]:
        instances = self.options["instances"]
        weights = np.array(self.weights["assembled" if instances > 1 else "single"])
        return [
            ranked(pairs, self.match(retriever, pairs, [instances])[0], weights)
            for pairs in self.retrieve(retriever, queries)
        ]

    def retrieve(
        self, retriever: HybridRetriever, queries: Sequence[TagQuery], rng: np.random.Generator | None = None
    ) -> list[Pairs]:
        """With `rng`, as in training, a hit is paired with a random item of its entity instead of the first."""
        glosses = retriever.fields["glosses"]
        pictures = _picture_field(retriever, self.models["retriever"], searchable=True)
        seen = [TagQuery(picture=query.picture) for query in queries]
        encode_pictures(pictures.model if len(pictures) else self.models["clip"], seen)
        nearest = retriever.nearest(pictures, [query.picture_vector for query in seen], self.options["pictures"])
        found = []
        for query, checked, by_picture in zip(queries, seen, nearest, strict=True):
            query.picture, query.unreadable = checked.picture, query.unreadable or checked.unreadable
            query.picture_vector = checked.picture_vector
            rows, scores = retriever.matches(retriever.snapshot.gloss_words, query.text or "", glosses)
            by_text = rows[best(scores, self.options["glosses"])]
            worded, pictured = glosses.owners(by_text), pictures.owners(by_picture)
            partners = _partners(glosses, pictured, rng), _partners(pictures, worded, rng)
            entities = np.append(worded, pictured)
            found.append(
                Pairs(
                    query, entities, np.append(by_text, partners[0]), np.append(partners[1], by_picture), len(by_text)
                )
            )
        return found

    def match(self, retriever: HybridRetriever, pairs: Pairs, instances: Sequence[int]) -> list[np.ndarray]:
        """For each number of instances, the four scores of each pair, each scaled from 0 to 1 over the pairs."""
        text, picture, catalog = pairs.query.text, pairs.query.picture, retriever.catalog
        glosses = _assembled(retriever.fields["glosses"], pairs.entities, pairs.glosses, max(instances))
        pictures = _assembled(retriever.fields["pictures"], pairs.entities, pairs.pictures, max(instances))
        bi, cross, look, clip = (self.models[role] for role in ENCODERS)

        def like(field: EmbeddingField, vector: Callable[[], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
            return lambda items: retriever.vectors(field, items) @ vector()

        def crossed(items: np.ndarray) -> np.ndarray:
            return cross_encoder(cross).score([(str(text), catalog.glosses[item]) for item in items])

        def seen_by(model: str) -> np.ndarray:
            known = pairs.query.picture_vector if model == self.models["retriever"] else None
            return picture_encoder(model).encode([picture or b""])[0] if known is None else known

        tbm = like(_gloss_field(retriever, bi, text_encoder), lambda: text_encoder(bi).encode([str(text)])[0])
        ibm = like(_picture_field(retriever, look), lambda: seen_by(look))
        to_glosses = like(_gloss_field(retriever, clip, caption_encoder), lambda: seen_by(clip))
        to_pictures = like(_picture_field(retriever, clip), lambda: caption_encoder(clip).encode([str(text)])[0])
        asked = [(text, glosses, tbm), (text, glosses, crossed), (picture, pictures, ibm)]
        asked += [(picture, glosses, to_glosses), (text, pictures, to_pictures)]
        scores = [_each(items, score if given else None) for given, items, score in asked]
        averaged = ([_mean(values[:, :count]) for values in scores] for count in instances)
        return [np.column_stack([_scaled(s) for s in (*each[:3], each[3] + each[4])]) for each in averaged]


def ranked(pairs: Pairs, scores: np.ndarray, weights: np.ndarray) -> Ranking:
    """An entity scores what its best pair does, as a share of the most that a pair could."""
    sums = scores @ weights / weights.sum()
    entities, whose = np.unique(pairs.entities, return_inverse=True)
    order = np.lexsort((-sums, whose))
    winners = order[whose[order].searchsorted(np.arange(len(entities)))]
    matched = {"gloss": pairs.glosses[winners], "picture": pairs.pictures[winners]}
    evidence = Evidence(pairs.query, entities, dict(zip(MATCHERS, scores[winners].T, strict=True)), matched)
    return Ranking(evidence, strongest(sums, whose, len(entities)))


def _partners(field: EmbeddingField, entities: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
    starts, sizes = field.offsets[entities], field.offsets[entities + 1] - field.offsets[entities]
    return np.where(sizes > 0, starts + (rng.integers(sizes.clip(1)) if rng else 0), -1)


def _assembled(field: EmbeddingField, entities: np.ndarray, own: np.ndarray, count: int) -> np.ndarray:
    """For each pair, its own item and then its entity's first others, with -1 where those run out."""
    others = field.offsets[entities, None] + np.arange(count - 1)
    others += others >= own[:, None]
    return np.column_stack([own, np.where(others < field.offsets[entities + 1, None], others, -1)])


def _each(items: np.ndarray, score: Callable[[np.ndarray], np.ndarray] | None) -> np.ndarray:
    values, (distinct, at) = np.full(items.shape, np.nan), np.unique(items[items >= 0], return_inverse=True)
    if score and len(distinct):
        values[items >= 0] = score(distinct)[at]
    return values


def _mean(values: np.ndarray) -> np.ndarray:
    """Of each row. A pair with nothing to compare gets the mean of the other pairs."""
    known = ~np.isnan(values[:, 0])
    means = np.nanmean(values[known], 1)
    filled = np.full(len(values), means.mean() if known.any() else 0.0)
    filled[known] = means
    return filled


def _scaled(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.min()) / (np.ptp(scores) or 1) if len(scores) else scores


def _gloss_field(retriever: HybridRetriever, model: str, encoder: Callable) -> EmbeddingField:
    field = _with_model(retriever.fields["glosses"], model, lambda texts: encoder(model).encode(texts))
    return replace(field, content=lambda _, item: retriever.catalog.glosses[item], searchable=False)


def _picture_field(retriever: HybridRetriever, model: str, searchable: bool = False) -> EmbeddingField:
    field, folder = retriever.fields["pictures"], retriever.snapshot.folder
    if model == field.model:
        return field
    field = _with_model(
        field, model, lambda files: picture_encoder(model).encode([(folder / f).read_bytes() for f in files])
    )
    return replace(field, variant=xxh3_64_hexdigest(model.encode()), searchable=searchable)


def _with_model(field: EmbeddingField, model: str, encode: Callable[[list[str]], np.ndarray]) -> EmbeddingField:
    if (Path(model) / NETWORK_FILE).exists():  # A tuned model's vectors move, and go, with it.
        return replace(field, model="tuned", store=VectorStore(Path(model)), announce=None, encode=encode)
    return replace(field, model=model, encode=encode)


GRID = np.array(list(product(range(10), repeat=4))[1:]) / 10


def hits_on_grid(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each point of the grid, whether it puts a right pair first."""
    return right[(GRID @ scores.T).argmax(1)] if right.any() else np.zeros(len(GRID), bool)


def best_weights(hits: np.ndarray, without: int | None = None) -> np.ndarray:
    """The point with most hits over some queries, and of several such, the one nearest to their middle."""
    counts = np.where(without is None or GRID[:, without] == 0, hits.sum(0), -1)
    tied = GRID[counts == counts.max()]
    return tied[np.linalg.norm(tied - tied.mean(0), axis=1).argmin()]
