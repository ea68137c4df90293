"""Accepted links and tags as evidence for similar terms and pictures. They only raise an entity's probability."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from denota.encoders.models import picture_encoder
from denota.io.progress import batches, progress
from denota.kg.entities import cards
from denota.kg.iris import KEPT_PICTURE
from denota.kg.saved import collections
from denota.kg.saved.collections import Kind, Result, Row
from denota.kg.saved.database import fingerprint, reading
from denota.kg.saved.items import Item, is_small_edit
from denota.kg.saved.reviews import Decision
from denota.kg.saved.validity import Validity, namesakes
from denota.kg.snapshot import Snapshot
from denota.kg.store.vectors import VectorStore
from denota.linking.options import LINK_FROM
from denota.records import Candidate, Link, Relation, Tag
from denota.text import pieces, stems

# The share of the probability that a precedent takes. It is small where the term may simply have another sense here.
_TELLING, _SLIGHT = 0.75, 0.25
_SIMILAR_TEXT, _SIMILAR_PICTURE = 0.85, 0.9
_TOO_COMMON = 200


class Precedent(NamedTuple):
    name: str  # Of its collection.
    decision: Decision
    words: str


class Precedents:
    def __init__(self, snapshot: Snapshot, kind: Kind) -> None:
        self._snapshot, self._validity, state = snapshot, Validity(snapshot), snapshot.state_folder
        self._accepted = _accepted(state, kind, snapshot.settings.language, fingerprint(state))
        self._vectors: np.ndarray | None = None

    def __bool__(self) -> bool:
        return bool(self._accepted.by_word or self._accepted.pictured)

    def for_link(self, row: Row, least: float | None) -> Row:
        if not (found := self._nearest(self._by_text(row.item))):
            return row
        (precedent, similarity, iri), link = found, row.result
        bearers = set(namesakes(self._snapshot, link.term))
        is_weighed = any(c.iri == iri and "fits" in c.scores for c in link.candidates)  # By the rest of its row.
        is_contradicted = link.iri != iri and (link.relation == "same" or is_weighed)
        is_overruled = link.iri is not None and link.iri == precedent.decision.overruled
        weight = (
            _SLIGHT if (iri in bearers and len(bearers) > 1) or (is_contradicted and not is_overruled) else _TELLING
        )
        aided = self._aided(link, precedent, iri, weight * similarity, LINK_FROM if least is None else least)
        if aided.iri == iri and aided.evidence != link.evidence:
            aided.relation = self._relation(link, precedent, aided)
        return row._replace(result=aided, entity=aided.iri, precedent=precedent.decision.id, unaided=link)

    def for_tag(self, row: Row, picture: np.ndarray | None) -> Row:
        """With a picture, that must be alike, and so must the texts if both have one."""
        tag = row.result
        similar = (
            self._by_picture(tag, picture) if picture is not None else [] if tag.image else self._by_text(row.item)
        )
        if not (found := self._nearest(similar)):
            return row
        precedent, similarity, iri = found
        aided = self._aided(tag, precedent, iri, _TELLING * similarity, LINK_FROM)
        aided.problem = None if aided.iri else aided.problem
        return row._replace(result=aided, entity=aided.iri, precedent=precedent.decision.id, unaided=tag)

    def _by_text(self, item: Item) -> list[tuple[Precedent, float]]:
        words, by_word = _words(item.text, self._snapshot.settings.language), self._accepted.by_word
        sharing = sorted((by_word[word] for word in words.split() if word in by_word), key=len)
        near = {
            p.decision.id: p for some in sharing[:1] + [s for s in sharing[1:] if len(s) <= _TOO_COMMON] for p in some
        }
        return [
            (precedent, similarity)
            for precedent in near.values()
            if (similarity := _similarity(words, precedent.words)) >= _SIMILAR_TEXT
            and _may_agree(item.description, precedent.decision.item.description)
        ]

    def _by_picture(self, tag: Tag, picture: np.ndarray) -> list[tuple[Precedent, float]]:
        if not (pictured := self._accepted.pictured):
            return []
        if self._vectors is None:
            self._vectors = _picture_vectors(self._snapshot, [precedent.decision.item.text for precedent in pictured])
        cosines, words = self._vectors @ picture, _words(tag.text or "", self._snapshot.settings.language)
        near = ((pictured[at], min(float(cosines[at]), 1.0)) for at in np.flatnonzero(cosines >= _SIMILAR_PICTURE))
        return [
            (p, cosine) for p, cosine in near if not (words and p.words) or _similarity(words, p.words) >= _SIMILAR_TEXT
        ]

    def _nearest(self, similar: Sequence[tuple[Precedent, float]]) -> tuple[Precedent, float, str] | None:
        """With its similarity and entity. There is none if the nearest disagree."""
        reviewed = (
            (p, similarity, self._validity.review(p.decision.item, p.decision)[0].accepted) for p, similarity in similar
        )
        valid = [(precedent, similarity, iri) for precedent, similarity, iri in reviewed if iri]
        highest = max((similarity for _, similarity, _ in valid), default=0)
        best = [found for found in valid if found[1] == highest]
        return best[0] if len({iri for _, _, iri in best}) == 1 else None

    def _aided[R: Result](self, result: R, precedent: Precedent, iri: str, weight: float, least: float) -> R:
        (card,), item = cards(self._snapshot.catalog, [iri]), precedent.decision.item
        own = next((c for c in result.candidates if c.iri == iri), Candidate(iri, card.label, 0.0))
        raised = replace(
            own, score=round((1 - weight) * own.score + weight, 4), scores=own.scores | {"precedent": round(weight, 2)}
        )
        others = [replace(c, score=round((1 - weight) * c.score, 4)) for c in result.candidates if c.iri != iri]
        candidates = sorted([raised, *others], key=lambda candidate: -candidate.score)[: max(len(result.candidates), 1)]
        if candidates[0] is not raised or raised.score < least:
            confidence = result.confidence if result.iri == iri else round((1 - weight) * result.confidence, 4)
            return replace(result, candidates=candidates, confidence=confidence)
        what = "a similar picture" if KEPT_PICTURE.fullmatch(item.text) else repr(item.text)
        evidence = f"it was accepted for {what} in {precedent.name}"
        return replace(
            result, iri=iri, label=card.label, confidence=raised.score, evidence=evidence, candidates=candidates
        )

    def _relation(self, link: Link, precedent: Precedent, aided: Link) -> Relation:
        """That of the precedent if the two terms are one name. A mere resemblance makes no identity."""
        from denota.linking.identity.names import compare
        from denota.linking.terms.auto import SAME_FROM

        decided = precedent.decision.review.relation
        is_one_name = compare(link.term, precedent.decision.item.text, self._snapshot.settings.language).agrees
        if is_one_name and (decided != "same" or aided.confidence >= SAME_FROM):
            return decided
        return link.relation if link.relation and link.iri == aided.iri else "related"


class _Accepted(NamedTuple):
    by_word: dict[str, list[Precedent]]
    pictured: list[Precedent]


@lru_cache(2)
def _accepted(folder: Path, kind: Kind, language: str, _fingerprint: str) -> _Accepted:
    """A decision that tells rows of one text apart says nothing of that text elsewhere."""
    with reading(folder) as database:
        own = (c for c in collections.all_collections(database) if c.kind == kind and c.target is None)
        histories = [(collection.name, collections.history(database, collection)) for collection in own]
    found = _Accepted(defaultdict(list), [])
    for name, decision in ((name, d) for name, history in histories for d in history.standing.values()):
        if decision.review.accepted and decision.label is not None and not (item := decision.item).has_twins:
            if kind == "batch" and KEPT_PICTURE.fullmatch(item.text):
                if (folder / item.text).exists():
                    found.pictured.append(Precedent(name, decision, _words(item.description, language)))
                continue
            precedent = Precedent(name, decision, _words(item.text, language))
            for word in set(precedent.words.split()):
                found.by_word[word].append(precedent)
    return found


def _words(text: str, language: str) -> str:
    return " ".join(sorted(stems(pieces(text), language)))


def _similarity(first: str, second: str) -> float:
    """0 if their numbers differ."""
    from rapidfuzz.distance import Indel

    numbers = ([word for word in words.split() if word[0].isdigit()] for words in (first, second))
    return Indel.normalized_similarity(first, second) * (next(numbers) == next(numbers))


def _may_agree(first: str, second: str) -> bool:
    return not (first and second) or is_small_edit(first, second)


def _picture_vectors(snapshot: Snapshot, files: Sequence[str]) -> np.ndarray:
    model, store = snapshot.settings.picture_model, VectorStore(snapshot.folder)
    known = store.get(apart := f"{model} (tagged)", list(files))
    for batch in batches(progress("Encoding accepted pictures", "pictures", items=sorted({*files} - known.keys())), 16):
        vectors = picture_encoder(model).encode([(snapshot.folder / file).read_bytes() for file in batch])
        store.put(apart, new := dict(zip(batch, vectors.astype(np.float16), strict=True)))
        known |= new
    return np.stack([known[file] for file in files]).astype(np.float32)
