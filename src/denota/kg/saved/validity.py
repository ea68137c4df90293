"""Whether a saved result or a decision still applies to a knowledge base that may have changed since."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from denota.errors import InputError, KnowledgeBaseError
from denota.kg.indexes.names import stem_key
from denota.kg.iris import name_from_iri
from denota.kg.saved.collections import Collection, Result, Row
from denota.kg.saved.items import Item
from denota.kg.saved.reviews import NO_REVIEW, Decision, Review
from denota.kg.snapshot import Snapshot
from denota.kg.texts import texts_of
from denota.records import Link
from denota.text import name_key, split_qualifier, words

_MAX_NAMES = 1000


class Outcome(NamedTuple):
    """A row as it is now."""

    position: int
    item: Item
    result: Any  # A `Link` or a `Tag`.
    decision: Decision | None
    review: Review  # What is left of the decision.
    lapse: str | None  # Why the decision no longer applies.
    proposed: Any  # The result before any review.


def target_of(snapshot: Snapshot, collection: Collection) -> Snapshot | None:
    """The knowledge base that has a collection's entities, if it can be found."""
    if collection.target is None:
        return snapshot
    with suppress(KnowledgeBaseError):
        return Snapshot.open(snapshot.folder.resolve() / collection.target) if collection.target else None
    return None


def required_target(snapshot: Snapshot, collection: Collection) -> Snapshot:
    if (target := target_of(snapshot, collection)) is None:
        raise InputError(f"{collection.name} links to another knowledge base, which was not found; align the two again")
    return target


def namesakes(snapshot: Snapshot, text: str) -> tuple[str, ...]:
    """The entities that have the text as a name, in any case, order or inflection."""
    catalog, index = snapshot.catalog, snapshot.names
    (by_key,) = index.by_key.find([name_key(text)])
    (by_stems,) = index.by_stems.find([stem_key(words(text), snapshot.settings.language)])
    return tuple(
        sorted({catalog.iris[owner] for owner in catalog.owners(by_key + by_stems) if catalog.is_entity(owner)})
    )


class Validity:
    def __init__(self, target: Snapshot | None, iris: Iterable[str | None] = ()) -> None:
        """With no `target`, every entity is taken to be as it was. `iris` are looked up at once, which is quicker."""
        self._target, wanted = target, list(filter(None, set(iris)))
        self._entities = dict(zip(wanted, target.catalog.entities(wanted), strict=True)) if target and wanted else {}

    def entity(self, iri: str, label: str | None) -> tuple[str, str] | str:
        """The IRI and label that an entity has now, or what has become of it."""
        if self._target is None or label is None:
            return iri, label or name_from_iri(iri)
        catalog = self._target.catalog
        entity = self._entities[iri] if iri in self._entities else catalog.entities([iri])[0]
        if entity is None:
            return f"{label or name_from_iri(iri)} is no longer in the knowledge base"
        now = catalog.iris[entity], catalog.labels[entity]
        if (
            label in ("", now[1], name_from_iri(iri))
            or now[0] != iri
            or self._still_called(self._target, entity, label)
        ):
            return now
        return f"the entity that was {label} is now {now[1]}"

    def review(self, item: Item, decision: Decision | None) -> tuple[Review, str | None]:
        """What is left of a decision, and why if that is not all of it. What it ruled out stays ruled out."""
        if decision is None or (review := decision.review) == NO_REVIEW:
            return NO_REVIEW, None
        if item.source and decision.item.text and not self.is_same_name(decision.item.text, item.text):
            return NO_REVIEW, f"the term was {decision.item.text!r}"
        ruled_out = Review(
            rejected=review.rejected | {*filter(None, [decision.overruled]), *(decision.namesakes or ())}
        )
        if review.accepted:
            now = self.entity(review.accepted, decision.label)
            return (ruled_out, now) if isinstance(now, str) else (replace(review, accepted=now[0]), None)
        then = decision.namesakes if review.unlinkable else None
        if then is not None and self._target and (new := {*namesakes(self._target, item.text)} - {*then}):
            return ruled_out, f"the knowledge base now has {self.entity(min(new), '')[1]}"
        return review, None

    def outcome(self, row: Row, decision: Decision | None) -> Outcome:
        result, (review, lapse) = row.result, self.review(row.item, decision)
        if row.entity:
            now = self.entity(row.entity, result.label or "")
            if isinstance(now, str):
                result = _changed(result, None, None, now, reviewed=False)
            elif now != (result.iri, result.label):
                result = replace(result, iri=now[0], label=now[1])
        is_rejected = review.unlinkable or not review.rejected.isdisjoint((result.iri, row.result.iri))
        if lapse:
            note = f"a decision no longer applies: {lapse}"
            keeps = result.iri and not is_rejected
            result = _noted(result, note) if keeps else _changed(result, None, None, note, reviewed=False)
        elif decision and review.accepted:
            label = self.entity(str(decision.review.accepted), decision.label)[1]
            result = _changed(result, review, label, "accepted in review", reviewed=True)
        elif is_rejected and (result.iri or review.unlinkable):
            result = _changed(result, None, None, "rejected in review", reviewed=True)
        if isinstance(result, Link) and review != NO_REVIEW and not lapse:
            result = replace(result, rejected=review.rejected, unlinkable=review.unlinkable)
        return Outcome(row.position, row.item, result, decision, review, lapse, row.result)

    def is_same_name(self, first: str, second: str) -> bool:
        language = self._target.settings.language if self._target else "en"
        first, second = (split_qualifier(name)[0] for name in (first, second))
        return name_key(first) == name_key(second) or stem_key(words(first), language) == stem_key(
            words(second), language
        )

    def _still_called(self, target: Snapshot, entity: int, name: str) -> bool:
        """Its names in other languages count, since the knowledge base's language may be what has changed."""
        stated = texts_of(target.store, target.settings, [target.catalog.iris[entity]], "name", "alias")
        names = [*target.catalog.names_of(entity, _MAX_NAMES), *(text.value for _, text in stated)]
        return any(self.is_same_name(name, other) for other in names)


def _changed(result: Result, accepted: Review | None, label: str | None, why: str, *, reviewed: bool) -> Result:
    iri = accepted.accepted if accepted else None
    result = replace(result, iri=iri, label=label, confidence=float(bool(iri)), reviewed=reviewed)
    if isinstance(result, Link):
        return replace(result, relation=accepted.relation if accepted else None, evidence=why, close=False)
    return replace(result, problem=None if iri else why, evidence="")


def _noted(result: Result, note: str) -> Result:
    return replace(result, evidence="; ".join(filter(None, (result.evidence, note))))
