"""Looking around a knowledge base: what it holds in figures, and what is known of one entity."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.kg.entities import Card, cards, label_of
from denota.kg.indexes.catalog import PageKind
from denota.kg.iris import DN, KEPT_PICTURE, OURS, as_iri, name_from_iri, require_iri
from denota.kg.snapshot import Snapshot
from denota.kg.store.manifest import FORMAT
from denota.kg.store.trained import records
from denota.queries import PREFIXES, select, select_for
from denota.text import in_language

MAX_VALUES = 60  # Shown for one predicate of one entity.


@dataclass(frozen=True)
class Neighbours:
    predicate: str
    label: str
    inward: bool  # Whether they point at the entity, not it at them.
    values: list[Card | str]
    more: bool


@dataclass(frozen=True)
class Use:
    """A saved link or tag that leads to an entity."""

    kind: str  # `lists` or `batches`.
    name: str
    row: int
    text: str | None
    relation: str | None
    confidence: float


@dataclass(frozen=True)
class Description:
    iri: str
    label: str
    names: list[str]
    glosses: list[str]
    pictures: list[str]
    neighbours: list[Neighbours]
    links: list[Use]


def find_entity(snapshot: Snapshot, reference: str) -> int | None:
    """The entity that an IRI, a prefixed name or a Wikipedia URL leads to, through any redirects."""
    return next(
        (row for row in snapshot.catalog.entities([reference, as_iri(reference) or ""]) if row is not None), None
    )


def describe(snapshot: Snapshot, reference: str) -> Description:
    """What is known of an entity, or of any other resource that the store mentions."""
    catalog, entity = snapshot.catalog, find_entity(snapshot, reference)
    node = NamedNode(require_iri(reference) if entity is None else catalog.iris[entity])
    shown_apart = (
        ("name", "alias", "loose_alias", "narrow_alias", "gloss", "picture", "redirect") if entity is not None else ()
    )
    hidden = {DN.record, DN.embedding, *snapshot.settings.predicates(*shown_apart)}
    if entity is not None:
        hidden |= {DN.gloss, DN.picture, DN.entity, DN.accepted, DN.rejected}
    neighbours = [group for inward in (False, True) for group in _neighbours(snapshot, node, inward, hidden)]
    if entity is None:
        if not neighbours:
            raise InputError(f"the knowledge base says nothing about {node.value}")
        return Description(node.value, label_of(catalog, node.value), [], [], [], neighbours, [])
    names, uses = list(dict.fromkeys(catalog.names_of(entity))), _uses(snapshot, node)
    label = catalog.labels[entity]
    return Description(
        node.value, label, names, catalog.glosses_of(entity), catalog.pictures_of(entity), neighbours, uses
    )


def values_of(snapshot: Snapshot, iris: Iterable[str], path: Any) -> dict[str, list[NamedNode | Literal]]:
    """What each resource has under a predicate or path, in the knowledge base's language and a stable order."""
    found: dict[str, list[NamedNode | Literal]] = {}
    for resource, value in select_for(snapshot.store, "browse/values_of", dict.fromkeys(iris), path=path):
        if _in_language(snapshot, value):
            found.setdefault(resource.value, []).append(value)
    return {iri: sorted(set(values), key=str) for iri, values in found.items()}


def short_name(iri: str) -> str:
    """`skos:broader` for a predicate under a known prefix, and otherwise the end of its IRI."""
    known = (f"{prefix}:{iri.removeprefix(start)}" for prefix, start in PREFIXES.items() if iri.startswith(start))
    return next(known, None) or name_from_iri(iri)


def stored_picture(file: str) -> str:
    """Refuse any path but a kept picture's, since a source or a request can name any."""
    if not KEPT_PICTURE.fullmatch(file):
        raise InputError(f"{file} is not a picture of this knowledge base")
    return file


def _neighbours(snapshot: Snapshot, node: NamedNode, inward: bool, hidden: set[NamedNode]) -> Iterable[Neighbours]:
    grouped: dict[str, list[Any]] = {}
    for predicate, other in select(
        snapshot.store, "browse/statements_to" if inward else "browse/statements_from", resource=node
    ):
        # Saved terms and tags are listed as links.
        saved = DN.entity in hidden and str(other).startswith((f"<{OURS}term:", f"<{OURS}text:", f"<{OURS}picture:"))
        if predicate not in hidden and not saved and _in_language(snapshot, other):
            grouped.setdefault(predicate.value, []).append(other)
    for predicate, others in sorted(grouped.items()):
        shown = sorted(others, key=str)[:MAX_VALUES]
        resources = cards(snapshot.catalog, [other.value for other in shown if isinstance(other, NamedNode)])
        texts = [other.value for other in shown if isinstance(other, Literal)]
        yield Neighbours(predicate, short_name(predicate), inward, [*resources, *texts], len(others) > MAX_VALUES)


def _uses(snapshot: Snapshot, node: NamedNode) -> list[Use]:
    return [
        Use(
            "lists" if kind == DN.TermList else "batches",
            name.value,
            int(position.value),
            text and text.value,
            relation and relation.value,
            float(confidence.value),
        )
        for kind, name, position, text, relation, confidence in select(snapshot.store, "saved/uses_of", resource=node)
    ]


def _in_language(snapshot: Snapshot, value: object) -> bool:
    return not isinstance(value, Literal) or in_language(value.language, snapshot.settings.language)


def summarise(snapshot: Snapshot) -> dict[str, Any]:
    catalog, store = snapshot.catalog, snapshot.store
    pages = np.bincount(catalog.page_kinds, minlength=len(PageKind)).tolist()
    shown = ("id", "name", "triples", "skipped")
    return {
        "folder": str(snapshot.folder),
        "format": FORMAT,
        **asdict(snapshot.settings),
        "entities": pages[PageKind.ENTITY],
        "redirects": pages[PageKind.REDIRECT],
        "disambiguation_pages": pages[PageKind.DISAMBIGUATION],
        "names": len(catalog.names),
        "glosses": len(catalog.glosses),
        "pictures": len(catalog.pictures),
        "embeddings": {model.value: int(count.value) for model, count in select(store, "browse/embedding_counts")},
        "sources": [{key: getattr(source, key) for key in shown} for source in snapshot.manifest.sources],
        "trained": [record["validation"] for record in records(snapshot.folder).values()],
        "lists": saved_collections(snapshot, "lists"),
        "batches": saved_collections(snapshot, "batches"),
    }


def saved_collections(snapshot: Snapshot, kind: str) -> list[dict[str, Any]]:
    found = select(snapshot.store, "saved/saved_counts", type={"lists": DN.TermList, "batches": DN.TagBatch}[kind])
    return [{"name": name.value, "rows": int(rows.value), "linked": int(linked.value)} for name, rows, linked in found]
