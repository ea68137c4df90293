"""Answering one reconciliation query. The protocol wants each scored alone, so context comes from its properties."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator
from pyoxigraph import NamedNode

from denota.api import KnowledgeBase
from denota.kg.browse import values_of
from denota.kg.entities import Card, cards
from denota.kg.iris import is_topic
from denota.kg.properties import find_property
from denota.kg.snapshot import Snapshot
from denota.linking.rows.profiles import holders
from denota.queries import PREFIXES
from denota.records import Candidate, Term
from denota.server.api.schemas import Name, Strict, Text

MATCH_CONFIDENCE = 0.9

# OpenRefine preselects the type that most candidates have. Every candidate has this one, which filters nothing.
ANY_TYPE = {"id": PREFIXES["owl"] + "Thing", "name": "Anything"}
HINTS = [
    Card("context", "context", "What the column is about, or other words from the same row"),
    Card("description", "description", "What this very term means"),
]


class Entity(BaseModel):
    id: Name
    name: Name = ""


Value = Text | bool | int | float | Entity
Cells = dict[str, list[str]]  # By property.


class Property(BaseModel):
    pid: Name
    v: Value | Annotated[list[Value], Field(max_length=50)]

    def values(self) -> list[Value]:
        return self.v if isinstance(self.v, list) else [self.v]


class ReconciliationQuery(Strict):
    query: Name | None = None
    type: Name | Annotated[list[Name], Field(max_length=10)] = ""
    type_strict: Literal["any", "all", "should"] = "any"
    limit: float = Field(10, ge=0, allow_inf_nan=False)
    properties: list[Property] = Field([], max_length=20)

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.query is None and not self.properties:
            raise ValueError("give a query or properties")
        return self


def candidates(kb: KnowledgeBase, query: ReconciliationQuery) -> list[dict[str, Any]]:
    """Scores run from 0 to 100: the linker's probability, and ahead of that, how many of the properties fit."""
    snapshot, hints = kb.snapshot(), [hint.iri for hint in HINTS]
    cells = {p.pid: list(map(_cell, p.values())) for p in query.properties if p.pid not in hints}
    offered, sure = _by_name(kb, query, cells) if query.query else (_by_facts(snapshot, cells), set())
    probabilities, fits = ({c.iri: c.score for c in offered}, {c.iri: c.scores.get("fits", 0) for c in offered})
    scores = {iri: 100 * (fits[iri] + probability) / (1 + len(cells)) for iri, probability in probabilities.items()}
    ranked = cards(snapshot.catalog, sorted(scores, key=lambda iri: -scores[iri]))
    shown = ranked[: int(query.limit)]
    kinds = values_of(snapshot, (card.iri for card in shown), snapshot.settings.path("broader"))
    return [
        {
            "id": card.iri,
            "name": card.label,
            "description": card.gloss,
            "score": round(scores[card.iri], 2),
            "match": card == ranked[0] and card.iri in sure,
            "type": [ANY_TYPE, *_types(snapshot, kinds.get(card.iri, []))],
            "features": [
                {"id": "probability", "value": probabilities[card.iri]},
                {"id": "fits", "value": fits[card.iri]},
            ],
        }
        for card in shown
    ]


def _by_name(kb: KnowledgeBase, query: ReconciliationQuery, cells: Cells) -> tuple[list[Candidate], set[str]]:
    """The candidates, and the entities that are confidently the same as the query."""

    def said(hint: str) -> str:
        return ", ".join(_text(value) for p in query.properties if p.pid == hint for value in p.values())

    term, stated = Term(str(query.query), description=said("description"), columns=cells), {pid: pid for pid in cells}
    types = [t for t in ([query.type] if isinstance(query.type, str) else query.type) if t and t != ANY_TYPE["id"]]
    links = [kb.link([term], context=said("context"), match=stated, type=t)[0] for t in types or [None]]  # type: ignore[list-item]
    offered = {c.iri: c for c in sorted((c for link in links for c in link.candidates), key=lambda c: c.score)}
    counts = Counter(candidate.iri for link in links for candidate in link.candidates)
    kept = [c for c in reversed(offered.values()) if query.type_strict != "all" or counts[c.iri] == len(links)]
    sure = {link.iri for link in links if link.iri and link.relation == "same" and link.confidence >= MATCH_CONFIDENCE}
    return sorted(kept, key=lambda c: (-c.score, c.iri)), sure if len(sure) == 1 else set()


def _by_facts(snapshot: Snapshot, cells: Cells) -> list[Candidate]:
    found = (holders(snapshot, find_property(snapshot, pid), texts).values() for pid, texts in cells.items())
    fits, catalog = Counter(entity for each in found for entity in set().union(*each)), snapshot.catalog
    return [Candidate(catalog.iris[e], catalog.labels[e], 1 / len(fits), {"fits": fits[e]}) for e in sorted(fits)]


def _types(snapshot: Snapshot, parents: list[Any]) -> list[dict[str, str]]:
    telling = [parent.value for parent in parents if isinstance(parent, NamedNode) and is_topic(parent.value)]
    return [{"id": card.iri, "name": card.label} for card in cards(snapshot.catalog, telling[:5])]


def _cell(value: Value) -> str:
    return value.id if isinstance(value, Entity) else _text(value)


def _text(value: Value) -> str:
    if isinstance(value, Entity):
        return value.name
    return str(value).lower() if isinstance(value, bool) else str(value)
