"""Recording decisions. A write costs the same for one as for many, so requests that wait together share one."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from pyoxigraph import NamedNode
from starlette.exceptions import HTTPException

from denota.api import KnowledgeBase
from denota.errors import InputError
from denota.kg.browse import find_entity
from denota.kg.iris import require_iri
from denota.kg.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.server.rows import Kind, Row, review_rows, saved_rows
from denota.server.schemas import Decision
from denota.server.turns import Turns


@dataclass(eq=False)
class _Request:
    collection: tuple[Kind, str]
    decisions: Sequence[Decision]
    outcome: Future[list[dict[str, Any]]]


class Decisions:
    def __init__(self) -> None:
        self._turns, self._waiting = Turns(1), deque[_Request]()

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
            await self._turns.run(write_unless_written)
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
