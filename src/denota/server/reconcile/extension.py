"""Reconciliation's data extension: columns of facts about entities."""

import math
from typing import Any

from pydantic import BaseModel, Field
from pyoxigraph import Literal, NamedNode

from denota.functions import plain
from denota.kg.browse import find_entity, short_name
from denota.kg.entities import label_of
from denota.kg.properties import BUILT_IN, find_property, property_values
from denota.kg.snapshot import Snapshot
from denota.linking.facts import MAX_VALUES
from denota.server.api.schemas import Name


class Property(BaseModel):
    id: Name


class Request(BaseModel):
    ids: list[Name] = Field(max_length=1000)
    properties: list[Property] = Field(max_length=50)


def extend(snapshot: Snapshot, asked: Request) -> dict[str, Any]:
    catalog = snapshot.catalog
    entities = {key: entity for key in asked.ids if (entity := find_entity(snapshot, key)) is not None}
    rows: dict[str, dict[str, list[Any]]] = {key: {wanted.id: [] for wanted in asked.properties} for key in asked.ids}
    meta = []
    for name in (wanted.id for wanted in asked.properties):
        found = property_values(snapshot, entities.values(), property := find_property(snapshot, name))
        for key, entity in entities.items():
            rows[key][name] = [_cell(snapshot, value) for value in found.get(catalog.iris[entity], [])[:MAX_VALUES]]
        meta.append({"id": name, "name": name if name in BUILT_IN else short_name(property)})
    return {"meta": meta, "rows": rows}


def _cell(snapshot: Snapshot, value: NamedNode | Literal) -> dict[str, Any]:
    if isinstance(value, NamedNode):
        return {"id": value.value, "name": label_of(snapshot.catalog, value.value)}
    number = plain(value)
    if type(number) is int or (type(number) is float and math.isfinite(number)):
        return {type(number).__name__: number}
    return {"str": value.value}
