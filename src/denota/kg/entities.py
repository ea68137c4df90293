"""Entities as others see them: in brief, as terms to link elsewhere, and as facts to take along."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pyoxigraph import Literal, NamedNode, Triple

from denota.io.progress import progress
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import OURS, is_topic, name_from_iri
from denota.kg.snapshot import Snapshot
from denota.queries import PREFIXES, AnyOf, select_for
from denota.records import Term
from denota.text import in_language


@dataclass(frozen=True)
class Card:
    """A resource in brief."""

    iri: str
    label: str
    gloss: str = ""
    picture: str | None = None  # A path within the knowledge base's folder.


def cards(catalog: Catalog, iris: Sequence[str]) -> list[Card]:
    rows = zip(iris, catalog.rows(list(iris)), strict=True)
    return [Card(iri, name_from_iri(iri)) if row is None else card_of(catalog, row) for iri, row in rows]


def card_of(catalog: Catalog, page: int) -> Card:
    pictures = catalog.pictures_of(page) if catalog.is_entity(page) else []
    return Card(catalog.iris[page], catalog.labels[page], catalog.gloss_of(page), next(iter(pictures), None))


def label_of(catalog: Catalog, iri: str) -> str:
    return cards(catalog, [iri])[0].label


_NAMES, _NEIGHBOURS = 9, 8


def entity_terms(snapshot: Snapshot, language: str) -> list[Term]:
    """For linking to a knowledge base in `language`."""
    catalog, own = snapshot.catalog, snapshot.settings.language
    iris = [catalog.iris[entity] for entity in range(catalog.entity_count)]
    near: dict[str, list[int]] = defaultdict(list)
    for role in ("broader", "narrower", "related"):
        pairs = sorted(neighbours(snapshot, iris, role))
        for (iri, _), row in zip(pairs, catalog.rows([other for _, other in pairs]), strict=True):
            if row is not None:
                near[iri].append(row)
    return [
        Term(
            catalog.labels[entity],
            source=iri,
            description=catalog.gloss_of(entity),
            synonyms=tuple(catalog.names_of(entity, _NAMES)[1:]),
            neighbours=tuple(catalog.labels[row] for row in near[iri][:_NEIGHBOURS]),
            language="" if in_language(own, language) else own,
        )
        for entity, iri in enumerate(progress("Reading entities", "entities", items=iris))
    ]


def neighbours(snapshot: Snapshot, iris: Iterable[str], role: str, *, topics: bool = False) -> set[tuple[str, str]]:
    """Pairs of a resource and what it points at.

    With `topics`, for the roles `broader` and `related`, only what says what it is about, which spares most look-ups.
    """
    predicates = snapshot.settings.predicates(role)
    path = AnyOf(tuple(p for p in predicates if not topics or p.value in snapshot.catalog.topical_predicates))
    found = select_for(snapshot.store, "linking/neighbours", iris if path.predicates else [], path=path)
    return {(entity.value, other.value) for entity, other in found if not topics or is_topic(other.value)}


def facts_about(snapshot: Snapshot, iris: Iterable[str]) -> Iterator[Triple]:
    """What the sources state about these entities, without what means nothing outside this knowledge base."""
    for entity, predicate, value in select_for(snapshot.store, "browse/facts", iris):
        stored = isinstance(value, NamedNode) and value.value.startswith(f"{OURS}picture:")
        if isinstance(value, NamedNode | Literal) and not stored and not predicate.value.startswith(PREFIXES["dn"]):
            yield Triple(entity, predicate, value)
