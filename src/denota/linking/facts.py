"""Facts about the entities of links, as further columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pyoxigraph import NamedNode

from denota.io.progress import batches
from denota.kg.entities import cards
from denota.kg.properties import property_values, require_property
from denota.kg.snapshot import Snapshot
from denota.records import Link

MAX_VALUES = 200  # Of one property of one entity.
_NAMED = ("http://dbpedia.org/", "urn:denota:entity:")


def check_facts(snapshot: Snapshot, wanted: Sequence[str]) -> None:
    """Before the linking, so that none of it is wasted."""
    for name in wanted:
        require_property(snapshot, name)


def with_facts(snapshot: Snapshot, links: Iterable[Link], wanted: Sequence[str]) -> Iterable[Link]:
    """A resource is given by its label, and several values are joined with `|`."""
    properties = {name: require_property(snapshot, name) for name in wanted}

    def filled(batch: list[Link]) -> Iterator[Link]:
        entities = {e for e in snapshot.catalog.entities([link.iri for link in batch if link.iri]) if e is not None}
        found = {name: _texts(snapshot, entities, property) for name, property in properties.items()}
        return (
            replace(link, facts={name: texts.get(link.iri or "") for name, texts in found.items()}) for link in batch
        )

    return (link for batch in batches(links, 2000) for link in filled(batch)) if wanted else links


def _texts(snapshot: Snapshot, entities: set[int], property: str) -> dict[str, str]:
    found = property_values(snapshot, entities, property)
    resources = list({value.value for values in found.values() for value in values if isinstance(value, NamedNode)})
    # A resource that has no label of its own, such as a web page, is better given whole.
    rows = snapshot.catalog.rows(resources)
    known = [iri for iri, row in zip(resources, rows, strict=True) if row is not None or iri.startswith(_NAMED)]
    labels: dict[object, str] = {NamedNode(card.iri): card.label for card in cards(snapshot.catalog, known)}
    return {
        iri: "|".join(labels.get(v, v.value) for v in values[:MAX_VALUES]) for iri, values in found.items() if values
    }
