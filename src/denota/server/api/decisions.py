"""A saved list or batch as rows to review, and decisions on them. Requests that wait together share one write."""

from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from pyoxigraph import NamedNode
from starlette.exceptions import HTTPException

from denota.api import KnowledgeBase
from denota.errors import InputError
from denota.kg.browse import find_entity
from denota.kg.entities import cards
from denota.kg.iris import require_iri
from denota.kg.saved.links import saved_links, term_iri
from denota.kg.saved.reviews import Review, read_reviews
from denota.kg.saved.tags import item_iri, saved_tags, tag_reviews
from denota.kg.snapshot import Snapshot
from denota.records import Link, Tag
from denota.server.api.schemas import Decision
from denota.server.limits import Limiter

Kind = Literal["lists", "batches"]
_GLOSS_CHARACTERS = 400


class Row(NamedTuple):
    key: NamedNode  # What its review is about. Repeated rows share one.
    result: Link | Tag


def review_rows(snapshot: Snapshot, kind: Kind, name: str, keys: Collection[NamedNode] = ()) -> list[dict[str, Any]]:
    """Every row, or those with one of `keys`."""
    reviews = (read_reviews if kind == "lists" else tag_reviews)(snapshot.store, name)
    return [
        {"row": number, "key": key.value, **_shown(snapshot, result), "review": _decided(reviews.get(key, Review()))}
        for number, (key, result) in enumerate(saved_rows(snapshot, kind, name), 1)
        if not keys or key in keys
    ]


def saved_rows(snapshot: Snapshot, kind: Kind, name: str) -> list[Row]:
    try:
        if kind == "lists":
            return [Row(term_iri(name, link.input), link) for link in saved_links(snapshot, name)]
        return [Row(item_iri(name, tag), tag) for tag in saved_tags(snapshot, name)]
    except InputError as error:
        raise HTTPException(404, str(error)) from error


def _decided(review: Review) -> dict[str, Any]:
    return asdict(review) | {"rejected": sorted(review.rejected)}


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
        given = {"text": result.text, "note": result.image, "picture": result.picture}
        given |= {"relation": None, "evidence": result.problem}
    return given | {"iri": result.iri, "confidence": result.confidence, "candidates": candidates}


@dataclass(eq=False)
class _Request:
    collection: tuple[Kind, str]
    decisions: Sequence[Decision]
    outcome: Future[list[dict[str, Any]]]


class Decisions:
    def __init__(self) -> None:
        self._limiter, self._waiting = Limiter(1), deque[_Request]()

    async def record(
        self, kb: KnowledgeBase, kind: Kind, name: str, decisions: Sequence[Decision]
    ) -> list[dict[str, Any]]:
        """Record all of the decisions or none, and give the rows that they changed."""
        request = _Request((kind, name), decisions, Future())

        def write_unless_written() -> None:
            if not request.outcome.done():
                together = (other for other in self._waiting.copy() if other.collection == request.collection)
                _write(kb, kind, name, [other for other in together if not other.outcome.done()])

        self._waiting.append(request)
        try:
            await self._limiter.run(write_unless_written)
        finally:
            self._waiting.remove(request)
        return request.outcome.result()


def _write(kb: KnowledgeBase, kind: Kind, name: str, requests: list[_Request]) -> None:
    """Give each request its outcome. A bad one does not spoil the others."""
    reviews: dict[NamedNode, tuple[int, Review]] = {}
    try:
        snapshot, good = kb.snapshot(), []
        rows = saved_rows(snapshot, kind, name)
        for request in requests:
            try:
                checked = [(d.row, _review(snapshot, name, d, rows)) for d in request.decisions]
            except (InputError, HTTPException) as error:
                request.outcome.set_exception(error)
            else:  # By key, so that the latest decision wins between repeated rows too.
                reviews |= {rows[row - 1].key: (row, review) for row, review in checked}
                good.append(request)
        if not good:
            return
        if kind == "batches":
            kb.review_tags(name, dict(reviews.values()))
        else:
            kb.review(name, {rows[row - 1].result.input: review for row, review in reviews.values()})  # type: ignore[union-attr]
        changed = review_rows(kb.snapshot(), kind, name, reviews)
        for request in good:
            keys = {rows[decision.row - 1].key.value for decision in request.decisions}
            request.outcome.set_result([row for row in changed if row["key"] in keys])
    except Exception as error:
        for request in requests:
            if not request.outcome.done():
                request.outcome.set_exception(error)


def _review(snapshot: Snapshot, name: str, decision: Decision, rows: list[Row]) -> Review:
    if decision.row > len(rows) or decision.key not in (None, rows[decision.row - 1].key.value):
        raise HTTPException(409, f"{name} has no such row {decision.row}; it may have been replaced, so reload it")
    accepted = decision.accepted or None
    # The candidates of a list that links to another knowledge base are no entities of this one.
    if accepted and accepted not in (candidate.iri for candidate in rows[decision.row - 1].result.candidates):
        if (entity := find_entity(snapshot, accepted)) is None:
            raise InputError(f"row {decision.row}: {accepted} is not an entity of this knowledge base")
        accepted = snapshot.catalog.iris[entity]
    rejected = frozenset(iri for iri in map(require_iri, decision.rejected) if iri != accepted)
    relation = decision.relation if accepted else "same"
    return Review(accepted, relation, rejected, decision.unlinkable and not accepted)
