"""A saved list or batch as rows to review, and decisions on them."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from denota.kg.entities import cards
from denota.kg.saved import collections
from denota.kg.saved.decisions import Change, record
from denota.kg.saved.items import Address
from denota.kg.saved.outcomes import read
from denota.kg.saved.privacy import without_path
from denota.kg.saved.reviews import NO_REVIEW, Review
from denota.kg.saved.statements import item_iri
from denota.kg.saved.validity import target_of
from denota.kg.snapshot import Snapshot
from denota.records import Link, Tag
from denota.server.api.schemas import Decision

Kind = Literal["lists", "batches"]
KINDS: dict[Kind, collections.Kind] = {"lists": "list", "batches": "batch"}
_GLOSS_CHARACTERS = 400


def review_rows(
    snapshot: Snapshot, kind: Kind, name: str, addresses: Iterable[Address] | None = None
) -> list[dict[str, Any]]:
    """Every row, or those at some addresses. Repeated rows have one key."""
    fetched = read(snapshot, KINDS[kind], name, addresses)
    target = target_of(snapshot, fetched.collection)
    return [
        {
            "row": o.position,
            "key": item_iri(KINDS[kind], name, *o.item.address).value,
            "version": fetched.version(o.item),
        }
        | _shown(target or snapshot, o.result)
        | {"review": (NO_REVIEW if o.lapse else o.review).to_dict(), "lapse": o.lapse}
        | {"author": o.decision and o.decision.author, "time": o.decision and o.decision.time}
        for o in fetched._replace(entities=frozenset()).outcomes(target)
    ]


def decide(snapshot: Snapshot, kind: Kind, name: str, decisions: Sequence[Decision]) -> list[dict[str, Any]]:
    """Record all of the decisions or none, and give the rows that they were about."""
    changes = [
        Change(
            d.row,
            None if d.undo else Review(d.accepted, d.relation, frozenset(d.rejected), d.unlinkable),
            d.based_on,
            d.key,
            d.author,
        )
        for d in decisions
    ]
    return review_rows(snapshot, kind, name, {item.address for item in record(snapshot, KINDS[kind], name, changes)})


def _shown(snapshot: Snapshot, result: Link | Tag) -> dict[str, Any]:
    """The candidates have the entity that was chosen among them, and each has a gloss and picture if there is one."""
    offered = {candidate.iri: candidate.to_dict() for candidate in result.candidates}
    if result.iri and result.iri not in offered:
        offered = {result.iri: {}} | offered
    candidates = [vars(card) | offered[card.iri] for card in cards(snapshot.catalog, list(offered))]
    for candidate in candidates:
        if len(candidate["gloss"]) > _GLOSS_CHARACTERS:
            candidate["gloss"] = candidate["gloss"][:_GLOSS_CHARACTERS] + "…"
    if isinstance(result, Link):
        given = {"text": result.term, "note": result.input.description or result.source, "picture": None}
        given |= {"relation": result.relation, "evidence": result.evidence}
    else:
        result = without_path(result)
        given = {"text": result.text, "note": result.image, "picture": result.picture}
        given |= {"relation": None, "evidence": result.problem or result.evidence or None}
    return given | {"iri": result.iri, "confidence": result.confidence, "candidates": candidates}
