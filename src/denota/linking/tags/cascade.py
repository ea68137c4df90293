"""The default tagger: a first stage for all candidates, re-ranking of thirty, and a cross-encoder on close calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from denota.encoders.models import cross_encoder
from denota.kg.indexes.arrays import best
from denota.kg.store.trained import Trained
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags import fusion
from denota.linking.tags.evidence import Evidence, Ranking, TagQuery, encode_pictures, encode_texts, retrieve
from denota.linking.tags.features import first_stage, reranking_features

SHORTLIST = 30
_CLOSE_CALLS = 5
_CLOSE = 0.1  # The cross-encoder seldom overturns odds longer than ten to one.
_LEAST_PROBABILITY = 0.08


@dataclass
class Shortlist:
    evidence: Evidence
    probabilities: np.ndarray  # Of all candidates, at the first stage.
    rows: np.ndarray
    matrices: fusion.Matrices


@dataclass(frozen=True)
class Cascade:
    weights: fusion.Weights
    query_encoder: str | None = None  # By default, the model that encoded the knowledge base.
    cross_encoder: str | None = None

    @classmethod
    def of(cls, trained: Trained | None, cross_encoder: str | None = None) -> Cascade:
        if trained is None:
            return cls(fusion.shipped_weights(), None, cross_encoder)
        weights = fusion.read_weights(trained.folder / fusion.WEIGHTS_FILE.name)
        return cls(weights, trained.model("query_encoder"), cross_encoder or trained.model("cross_encoder"))

    def rank(self, retriever: HybridRetriever, queries: Sequence[TagQuery]) -> list[Ranking]:
        shortlists = self.shortlists(retriever, queries)
        rankings = list(map(self.reranked, shortlists))
        if self.cross_encoder:
            for ranking in rankings:
                ranking.stages["re-ranking"] = ranking.ordered
            for ranking, rows, matrix in self.close_calls(retriever, rankings):
                ranking.evidence.scores["cross"] = np.full(len(ranking.probabilities), np.nan)
                ranking.evidence.scores["cross"][rows] = matrix[:, 1]
                _share_anew(ranking.probabilities, rows, fusion.cross_scores(self.weights, matrix))
        for ranking, shortlist in zip(rankings, shortlists, strict=True):
            if shortlist.matrices:
                present = fusion.presence(self.weights, shortlist.matrices)
                ranking.probabilities *= present
                ranking.unlikely = present < 0.5 or ranking.probabilities.max() < _least_probability(ranking.evidence)
        return rankings

    def evidence(self, retriever: HybridRetriever, queries: Sequence[TagQuery]) -> list[Evidence]:
        settings = retriever.snapshot.settings
        encode_texts(self.query_encoder or settings.text_model, queries)
        encode_pictures(settings.picture_model, queries)
        return retrieve(retriever, queries)

    def shortlists(self, retriever: HybridRetriever, queries: Sequence[TagQuery]) -> list[Shortlist]:
        shortlists = []
        for evidence in self.evidence(retriever, queries):
            probabilities = np.empty(0)
            if len(evidence.entities):
                matrices = fusion.as_matrices(self.weights, "first", first_stage(evidence))
                probabilities = fusion.softmax(fusion.first_scores(self.weights, matrices))
            shortlists.append(Shortlist(evidence, probabilities, best(probabilities, SHORTLIST), {}))
        filled = [shortlist for shortlist in shortlists if len(shortlist.rows)]
        for shortlist, sides in zip(
            filled, reranking_features(retriever, [s.evidence.only(s.rows) for s in filled]), strict=True
        ):
            shortlist.matrices = fusion.as_matrices(self.weights, "closer", sides)
        return shortlists

    def reranked(self, shortlist: Shortlist) -> Ranking:
        ranking = Ranking(shortlist.evidence, shortlist.probabilities.copy())
        ranking.stages["first stage"] = ranking.ordered
        if shortlist.matrices:
            _share_anew(
                ranking.probabilities, shortlist.rows, fusion.reranking_scores(self.weights, shortlist.matrices)
            )
        return ranking

    def close_calls(
        self, retriever: HybridRetriever, rankings: Sequence[Ranking]
    ) -> list[tuple[Ranking, np.ndarray, np.ndarray]]:
        """The rankings whose first place is in doubt, each with the rivals for it and their `cross_scores` matrix."""
        assert self.cross_encoder
        calls = [(r, rows) for r in rankings if r.evidence.query.text and len(rows := _rivals(r.probabilities)) > 1]
        pairs = [pair for ranking, rows in calls for pair in text_pairs(retriever, ranking.evidence, rows)]
        scores = iter(cross_encoder(self.cross_encoder).score(pairs) if pairs else [])
        return [
            (r, rows, np.array([(np.log(r.probabilities[row]), next(scores)) for row in rows])) for r, rows in calls
        ]


def text_pairs(retriever: HybridRetriever, evidence: Evidence, rows: np.ndarray) -> list[tuple[str, str]]:
    """What the cross-encoder reads: the text, and a candidate's names, its parent and the gloss that matched."""
    catalog, pairs = retriever.catalog, []
    for entity, gloss in zip(evidence.entities[rows], evidence.matched["gloss"][rows], strict=True):
        parents = retriever.snapshot.hierarchy.parents(np.array([entity]))[0]
        heading = ", ".join(catalog.names_of(entity, 3)) + "".join(f" ({catalog.labels[p]})" for p in parents[:1])
        pairs.append((str(evidence.query.text), f"{heading}: {catalog.glosses[gloss][:200] if gloss >= 0 else ''}"))
    return pairs


def _least_probability(evidence: Evidence) -> float:
    """No held-out example is gibberish, so a lone text that shares no word with any candidate must score higher."""
    unknown_words = "caption" not in evidence.scores and not evidence.scores["bm25"].any()
    return 0.5 if unknown_words else _LEAST_PROBABILITY


def _rivals(probabilities: np.ndarray) -> np.ndarray:
    rows = best(probabilities, _CLOSE_CALLS)
    return rows[probabilities[rows] >= probabilities.max(initial=0) * _CLOSE]


def _share_anew(probabilities: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
    """A later stage shares out the probability that the candidates it saw had together."""
    probabilities[rows] = probabilities[rows].sum() * fusion.softmax(scores)
