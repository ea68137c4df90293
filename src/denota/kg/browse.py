"""Looking around a knowledge base: finding entities by name, and reading what is known of one."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.kg.cards import Card, card_of, cards, label_of
from denota.kg.indexes.arrays import Strings, best
from denota.kg.indexes.catalog import PageKind
from denota.kg.indexes.completions import Completions, index_completions
from denota.kg.iris import as_iri, name_from_iri, require_iri
from denota.kg.pages import Resolver
from denota.kg.snapshot import Snapshot
from denota.kg.vocabulary import DN, KEPT_PICTURE, OURS
from denota.queries import PREFIXES, select, select_for
from denota.text import in_language, name_key, stems, words

MAX_VALUES = 60  # Shown for one predicate of one entity.
_CONSIDERED = 300
_BM25_DEPTH = 20_000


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
    catalog = snapshot.catalog
    page = next((row for row in catalog.rows([reference, as_iri(reference) or ""]) if row is not None), None)
    if page is not None and catalog.page_kinds[page] == PageKind.REDIRECT:
        iri = catalog.iris[page]
        (page,) = catalog.rows([(Resolver(snapshot, [iri], senses=False).chain(iri) or [iri])[-1]])
    return page if catalog.is_entity(page) else None


def search(snapshot: Snapshot, prefix: str, *, limit: int = 10, types: bool = False) -> list[Card]:
    """Entities with exactly this name, then those with its words or that begin with it. `types` have others below."""
    if not prefix.strip():
        return []
    catalog, tokens = snapshot.catalog, words(prefix)
    (exact,) = snapshot.names.by_key.find([name_key(prefix)])
    exact.sort(key=lambda row: (catalog.name_kinds[row], len(catalog.names[row])))
    named = catalog.owners(exact)
    completed = completions(snapshot).complete(prefix, _CONSIDERED)
    worded = _with_words(snapshot, tokens)
    if not (named or completed or worded):
        similar = map(snapshot.names.similar_words, tokens)
        worded = _with_words(snapshot, [max(counts, key=counts.__getitem__) for counts in similar if counts])
    ranked = dict.fromkeys(chain([find_entity(snapshot, prefix)], named, *zip_longest(worded, completed)))
    found = [row for row in ranked if row is not None and catalog.is_entity(row)]
    return [card_of(catalog, row) for row in [row for row in found if not types or catalog.children[row]][:limit]]


def completions(snapshot: Snapshot) -> Completions:
    return Completions(snapshot.shelf.get("completions", lambda: index_completions(snapshot.catalog)))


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
    for resource, value in select_for(snapshot.store, "values_of", dict.fromkeys(iris), path=path):
        if _in_language(snapshot, value):
            found.setdefault(resource.value, []).append(value)
    return {iri: sorted(set(values), key=str) for iri, values in found.items()}


def predicates(snapshot: Snapshot) -> list[str]:
    """The predicates that the sources use, the most frequent first."""

    def index() -> Any:
        used = (predicate.value for predicate, _ in select(snapshot.store, "all_predicates"))
        return Strings.pack("iris", (iri for iri in used if not iri.startswith(OURS)))

    return list(Strings(snapshot.shelf.get("predicates", index), "iris"))


def short_name(iri: str) -> str:
    """`skos:broader` for a predicate under a known prefix, and otherwise the end of its IRI."""
    known = (f"{prefix}:{iri.removeprefix(start)}" for prefix, start in PREFIXES.items() if iri.startswith(start))
    return next(known, None) or name_from_iri(iri)


def stored_picture(file: str) -> str:
    """Refuse any path but a kept picture's, since a source or a request can name any."""
    if not KEPT_PICTURE.fullmatch(file):
        raise InputError(f"{file} is not a picture of this knowledge base")
    return file


def _with_words(snapshot: Snapshot, tokens: list[str]) -> list[int]:
    """Entities whose names hold all the words."""
    language = snapshot.settings.language
    wanted = stems(tokens, language)
    rows, scores = snapshot.names.by_word.search(wanted, _BM25_DEPTH)
    found = rows[best(scores, _CONSIDERED if len(wanted) < 2 else _CONSIDERED // 6)].tolist()
    if len(wanted) < 2:
        return found
    return [
        row for row in found if set(wanted) <= set(stems(words(" ".join(snapshot.catalog.names_of(row))), language))
    ]


def _neighbours(snapshot: Snapshot, node: NamedNode, inward: bool, hidden: set[NamedNode]) -> Iterable[Neighbours]:
    grouped: dict[str, list[Any]] = {}
    for predicate, other in select(snapshot.store, "statements_to" if inward else "statements_from", resource=node):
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
        for kind, name, position, text, relation, confidence in select(snapshot.store, "uses_of", resource=node)
    ]


def _in_language(snapshot: Snapshot, value: object) -> bool:
    return not isinstance(value, Literal) or in_language(value.language, snapshot.settings.language)
