"""Reconciliation's data extension: columns of facts about entities."""

import math
from typing import Any

from pydantic import BaseModel, Field
from pyoxigraph import Literal, NamedNode

from denota.functions import plain
from denota.kg.browse import find_entity, short_name, values_of
from denota.kg.entities import Card, label_of
from denota.kg.iris import require_iri
from denota.kg.snapshot import Snapshot
from denota.server.api.schemas import Name

MAX_VALUES = 200  # For one property of one entity.

# These work whichever predicates the knowledge base uses.
_BUILT_IN = {
    "name": lambda catalog, entity: [catalog.labels[entity]],
    "description": lambda catalog, entity: catalog.glosses_of(entity)[:1],
    "aliases": lambda catalog, entity: list(dict.fromkeys(catalog.names_of(entity)))[1:],
    "iri": lambda catalog, entity: [catalog.iris[entity]],
}


class Property(BaseModel):
    id: Name


class Request(BaseModel):
    ids: list[Name] = Field(max_length=1000)
    properties: list[Property] = Field(max_length=50)


def properties(snapshot: Snapshot) -> list[Card]:
    return [Card(name, name) for name in _BUILT_IN] + [Card(iri, short_name(iri), iri) for iri in snapshot.predicates]


def extend(snapshot: Snapshot, asked: Request) -> dict[str, Any]:
    catalog = snapshot.catalog
    entities = {key: entity for key in asked.ids if (entity := find_entity(snapshot, key)) is not None}
    rows: dict[str, dict[str, list[Any]]] = {key: {wanted.id: [] for wanted in asked.properties} for key in asked.ids}
    meta = []
    for name in (wanted.id for wanted in asked.properties):
        if name in _BUILT_IN:
            found = {catalog.iris[e]: list(map(Literal, _BUILT_IN[name](catalog, e))) for e in entities.values()}
        else:
            found = values_of(snapshot, (catalog.iris[e] for e in entities.values()), NamedNode(require_iri(name)))  # type: ignore[assignment]
        for key, entity in entities.items():
            rows[key][name] = [_cell(snapshot, value) for value in found.get(catalog.iris[entity], [])[:MAX_VALUES]]
        meta.append({"id": name, "name": name if name in _BUILT_IN else short_name(require_iri(name))})
    return {"meta": meta, "rows": rows}


def _cell(snapshot: Snapshot, value: NamedNode | Literal) -> dict[str, Any]:
    if isinstance(value, NamedNode):
        return {"id": value.value, "name": label_of(snapshot.catalog, value.value)}
    number = plain(value)
    if type(number) is int or (type(number) is float and math.isfinite(number)):
        return {type(number).__name__: number}
    return {"str": value.value}
