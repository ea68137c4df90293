"""A knowledge base's entities as others see them: as terms to link elsewhere, and as facts to take along."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pyoxigraph import Literal, NamedNode, Triple

from denota.kg.iris import is_topic
from denota.kg.snapshot import Snapshot
from denota.kg.vocabulary import OURS
from denota.progress import progress
from denota.queries import AnyOf, select_for
from denota.records import Term
from denota.text import in_language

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
    found = select_for(snapshot.store, "neighbours", iris if path.predicates else [], path=path)
    return {(entity.value, other.value) for entity, other in found if not topics or is_topic(other.value)}


def facts_about(snapshot: Snapshot, iris: Iterable[str]) -> Iterator[Triple]:
    """What the sources state about these entities, without what means nothing outside this knowledge base."""
    for entity, predicate, value in select_for(snapshot.store, "facts", iris):
        stored = isinstance(value, NamedNode) and value.value.startswith(f"{OURS}picture:")
        if isinstance(value, NamedNode | Literal) and not stored and not predicate.value.startswith(OURS):
            yield Triple(entity, predicate, value)
