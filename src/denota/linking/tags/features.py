"""What the fusion sees of a candidate: its scores with no gaps, and for the shortlist, re-ranking features."""

from collections.abc import Sequence

import numpy as np

from denota.encoders.backend import unit
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags.evidence import Evidence, Scores, centres, cosines, strongest
from denota.linking.tags.token_matching import match_tokens

Sides = dict[str, Scores]  # Features of the text, of the picture, or of both.


def first_stage(evidence: Evidence) -> Sides:
    """Gaps are filled so that an entity gains and loses nothing by what it lacks."""
    scores, sides = evidence.scores, {}
    if "name" in scores:
        glossed = ~np.isnan(scores["gloss"])
        sides["text"] = {
            **{name: scores[name] for name in ("bm25", "name")},
            **{name: np.where(glossed, scores[name], scores["name"]) for name in ("gloss", "gloss_centre")},
            "unglossed": 1.0 - glossed,
            **_optional("parent", scores["parent"]),
        }
    if "caption" in scores:
        sides["picture"] = {
            "caption": scores["caption"],
            # The caption stands in for the pictures of an entity that has none.
            "caption_alone": np.isnan(scores["picture"]) * _from_mean(scores["caption"]),
            "picture_centre": _from_mean(scores["picture_centre"]),
            **_optional("picture", scores["picture"]),
        }
    return sides


def reranking_features(retriever: HybridRetriever, shortlists: Sequence[Evidence]) -> list[Sides]:
    worded = [shortlist for shortlist in shortlists if shortlist.query.text]
    token_matches = iter(match_tokens(retriever, worded) if worded else [])
    looks = []
    for shortlist in shortlists:
        sides, query, entities = first_stage(shortlist), shortlist.query, shortlist.entities
        if query.text_vector is not None:
            sides["text"] |= next(token_matches) | _text_among_entities(retriever, query.text_vector, entities)
            sides["text"] |= _relatives(retriever, query.text_vector, entities, shortlist.scores["name"])
        if query.picture_vector is not None:
            sides["picture"] |= _picture_among_entities(retriever, query.picture_vector, entities)
        looks.append(sides)
    return looks


def whole_vectors(retriever: HybridRetriever, entities: np.ndarray) -> np.ndarray:
    """One vector for each entity, from its names and all its glosses."""
    whole = retriever.vectors(retriever.fields["names"], entities)
    glossed, glosses = centres(retriever, "glosses", entities)
    if glossed.any():
        whole[glossed] += 2 * glosses
    return unit(whole)


def _text_among_entities(retriever: HybridRetriever, vector: np.ndarray, entities: np.ndarray) -> Scores:
    names, whole = retriever.vectors(retriever.fields["names"], entities), whole_vectors(retriever, entities)
    whitening = retriever.snapshot.whitening(retriever.fields["glosses" if len(retriever.catalog.glosses) else "names"])
    offsets, (parents, whose) = retriever.catalog.gloss_offsets, retriever.snapshot.hierarchy.parents(entities)
    near_parent = (
        (names[whose] * retriever.vectors(retriever.fields["names"], parents)).sum(1) if len(parents) else whose
    )
    return {
        "whitened": whitening.whitened(whole) @ whitening.whitened(vector),
        "crowding": whitening.hubness(whole, entities),
        "whole": whole @ vector,
        "name_like_parent": _from_mean(strongest(near_parent, whose, len(entities))),
        "glosses": np.log1p((offsets[entities + 1] - offsets[entities]).clip(max=4)),
    }


def _relatives(retriever: HybridRetriever, vector: np.ndarray, entities: np.ndarray, own: np.ndarray) -> Scores:
    """The text beside the names of each candidate's relatives. `own` is its similarity to the candidate's names."""
    hierarchy, count = retriever.snapshot.hierarchy, len(entities)
    parents, whose = hierarchy.parents(entities)
    (grandparents, above), (siblings, beside) = hierarchy.parents(parents), hierarchy.children(parents)
    others = siblings != entities[whose[beside]]
    groups = {
        "parents": (parents, whose),
        "grandparents": (grandparents, whose[above]),
        "siblings": (siblings[others], whose[beside][others]),
        "children": hierarchy.children(entities),
    }
    scores: Scores = {}
    for name, (relatives, owners) in groups.items():
        if name != "parents" and not retriever.fields["names"].searchable:  # Hundreds would have to be encoded.
            relatives = owners = relatives[:0]
        similarity, sizes = cosines(retriever, "names", relatives, vector), np.bincount(owners, minlength=count)
        scores |= _optional(name, np.bincount(owners, similarity, count) / np.where(sizes, sizes, np.nan))
        scores[f"best_of_{name}"] = np.nan_to_num(strongest(similarity, owners, count) - own)
    return scores


def _picture_among_entities(retriever: HybridRetriever, vector: np.ndarray, entities: np.ndarray) -> Scores:
    whitened, hubness, fit, described = np.full((4, len(entities)), np.nan)
    if len(retriever.catalog.pictures):
        whitening, captions = (
            retriever.snapshot.whitening(retriever.fields["pictures"]),
            retriever.vectors(retriever.fields["captions"], entities),
        )
        hubness = whitening.hubness(captions, entities)
        pictured, pictures = centres(retriever, "pictures", entities)
        if pictured.any():
            whitened[pictured] = whitening.whitened(pictures) @ whitening.whitened(vector)
            fit[pictured] = (captions[pictured] * pictures).sum(1)
    if retriever.fields["descriptions"].searchable:
        described = cosines(retriever, "descriptions", entities, vector)
    scores = {"whitened": whitened, "crowding": hubness, "caption_like_pictures": fit, "description": described}
    return {name: _from_mean(values) for name, values in scores.items()}


def _optional(name: str, values: np.ndarray) -> Scores:
    return {name: _from_mean(values), f"no_{name}": np.isnan(values) * 1.0}


def _from_mean(values: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    return np.where(known, values - (values[known].mean() if known.any() else 0), 0)
