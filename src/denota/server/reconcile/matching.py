"""Answering one reconciliation query. The protocol wants each scored alone, so context comes from its properties."""

from typing import Annotated, Any, Literal, Self

import pyoxigraph
from pydantic import BaseModel, Field, model_validator
from pyoxigraph import NamedNode

from denota.api import KnowledgeBase
from denota.kg.browse import values_of
from denota.kg.entities import Card, cards
from denota.kg.iris import as_iri, is_topic, require_iri
from denota.kg.snapshot import Snapshot
from denota.queries import PREFIXES, select
from denota.records import Link, Term
from denota.server.api.schemas import Name, Strict, Text
from denota.text import name_key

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
    snapshot = kb.snapshot()
    facts = [given for given in query.properties if given.pid not in (hint.iri for hint in HINTS)]
    probabilities, sure = _by_name(kb, query) if query.query else (_by_facts(snapshot, facts), set())
    fits = _fits(snapshot, list(probabilities), facts)
    scores = {iri: 100 * (fits[iri] + probability) / (1 + len(facts)) for iri, probability in probabilities.items()}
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


def _by_name(kb: KnowledgeBase, query: ReconciliationQuery) -> tuple[dict[str, float], set[str]]:
    """Each candidate's probability, and the entities that are confidently the same as the query."""

    def said(described: bool) -> str:
        given = (p for p in query.properties if (p.pid == "description") == described)
        return ", ".join(_text(value) for p in given for value in p.values())

    term = Term(str(query.query), description=said(True))
    types = [t for t in ([query.type] if isinstance(query.type, str) else query.type) if t and t != ANY_TYPE["id"]]
    links: list[Link] = [kb.link([term], context=said(False), type=t)[0] for t in types or [None]]  # type: ignore[list-item]
    offers = [{candidate.iri: candidate.score for candidate in link.candidates} for link in links]
    probabilities = {iri: max(offer.get(iri, 0.0) for offer in offers) for offer in offers for iri in offer}
    if query.type_strict == "all":
        probabilities = {
            iri: probability for iri, probability in probabilities.items() if all(iri in offer for offer in offers)
        }
    sure = {link.iri for link in links if link.iri and link.relation == "same" and link.confidence >= MATCH_CONFIDENCE}
    return probabilities, sure if len(sure) == 1 else set()


def _by_facts(snapshot: Snapshot, facts: list[Property]) -> dict[str, float]:
    found = set()
    for fact in facts:
        for value in fact.values():
            for spelling in _spellings(snapshot, value):
                holders = select(snapshot.store, "linking/holders_of", predicate=_predicate(fact), value=spelling)
                found |= {holder.value for (holder,) in holders}
    entities = [iri for iri in sorted(found) if snapshot.catalog.is_entity(*snapshot.catalog.rows([iri]))]
    return dict.fromkeys(entities, 1 / max(len(entities), 1))


def _spellings(snapshot: Snapshot, value: Value) -> list[NamedNode | pyoxigraph.Literal]:
    if isinstance(value, Entity):
        return [NamedNode(require_iri(value.id))]
    tagged = pyoxigraph.Literal(_text(value), language=snapshot.settings.language)
    return [pyoxigraph.Literal(value), pyoxigraph.Literal(_text(value)), tagged]


def _fits(snapshot: Snapshot, iris: list[str], facts: list[Property]) -> dict[str, int]:
    """How many of the facts hold for each entity. A text fits a literal, or the label of a resource."""
    fits = dict.fromkeys(iris, 0)
    for fact in facts:
        texts = {name_key(_text(value)) for value in fact.values() if not isinstance(value, Entity)}
        ids = {as_iri(value.id if isinstance(value, Entity) else _text(value)) for value in fact.values()}
        for iri, held in values_of(snapshot, iris, _predicate(fact)).items():
            resources = cards(snapshot.catalog, [value.value for value in held if isinstance(value, NamedNode)])
            names = [card.label for card in resources] + [v.value for v in held if not isinstance(v, NamedNode)]
            fits[iri] += bool(ids & {card.iri for card in resources} or texts & set(map(name_key, names)))
    return fits


def _types(snapshot: Snapshot, parents: list[Any]) -> list[dict[str, str]]:
    telling = [parent.value for parent in parents if isinstance(parent, NamedNode) and is_topic(parent.value)]
    return [{"id": card.iri, "name": card.label} for card in cards(snapshot.catalog, telling[:5])]


def _predicate(fact: Property) -> NamedNode:
    return NamedNode(require_iri(fact.pid))


def _text(value: Value) -> str:
    if isinstance(value, Entity):
        return value.name
    return str(value).lower() if isinstance(value, bool) else str(value)
