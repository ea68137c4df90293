"""The properties that users may ask of an entity, or state of a column: any predicate, and a few that always work."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.kg.browse import short_name, values_of
from denota.kg.entities import Card
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import as_iri, local_name, require_iri
from denota.kg.snapshot import Snapshot
from denota.text import name_key

Value = NamedNode | Literal

# These work whichever predicates the knowledge base uses.
BUILT_IN: dict[str, Callable[[Catalog, int], list[str]]] = {
    "name": lambda catalog, entity: [catalog.labels[entity]],
    "description": lambda catalog, entity: catalog.glosses_of(entity)[:1],
    "aliases": lambda catalog, entity: list(dict.fromkeys(catalog.names_of(entity)))[1:],
    "iri": lambda catalog, entity: [catalog.iris[entity]],
}


def properties(snapshot: Snapshot) -> list[Card]:
    return [Card(name, name) for name in BUILT_IN] + [Card(iri, short_name(iri), iri) for iri in snapshot.predicates]


def find_property(snapshot: Snapshot, written: str) -> str:
    """From an IRI, a prefixed name, or just the end of one, as a catalogue's column is."""
    if written in BUILT_IN:
        return written
    if as_iri(written):
        return require_iri(written)
    if found := [iri for iri in snapshot.predicates if name_key(local_name(iri)) == name_key(written)]:
        return found[0]
    raise InputError(_unknown(snapshot, written))


def require_property(snapshot: Snapshot, written: str) -> str:
    """As `find_property`, but one that nothing has is taken for a typing error."""
    if (found := find_property(snapshot, written)) not in (*BUILT_IN, *snapshot.predicates):
        raise InputError(_unknown(snapshot, written))
    return found


def property_values(snapshot: Snapshot, entities: Iterable[int], property: str) -> dict[str, list[Value]]:
    """By the entity's IRI."""
    catalog = snapshot.catalog
    if property in BUILT_IN:
        return {catalog.iris[entity]: list(map(Literal, BUILT_IN[property](catalog, entity))) for entity in entities}
    return values_of(snapshot, (catalog.iris[entity] for entity in entities), NamedNode(property))


def _unknown(snapshot: Snapshot, written: str) -> str:
    meant = get_close_matches(written, [card.label for card in properties(snapshot)], 1)
    return f"the knowledge base has no property {written}" + "".join(f"; did you mean {name}?" for name in meant)
