"""The part of a store that some changed statements bear on, as a small catalog of its own."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from pyoxigraph import BlankNode, NamedNode, Quad, Store, Triple

from denota.kg.indexes.arrays import Strings
from denota.kg.indexes.cache import Arrays
from denota.kg.indexes.catalog import Catalog
from denota.kg.indexes.catalog_builder import build_catalog
from denota.kg.iris import DN, OWL, is_topic
from denota.kg.settings import Settings
from denota.kg.store.graphs import source_triples
from denota.queries import select

_COUNTED = {"inward_links": "related", "children": "broader"}


class Affected(NamedTuple):
    iris: list[str]  # Each with all that redirects to it, and all that it redirects to.
    arrays: Arrays  # Of a catalog that is right about those. It may have some of their neighbours too.


def affected_by(changed: Collection[Triple], store: Store, settings: Settings, old: Catalog) -> Affected:
    """`store` already has the changes."""
    carrying = {*settings.predicates("name", "alias", "loose_alias", "narrow_alias", "gloss"), DN.picture}
    redirecting, counted = set(settings.predicates("redirect")), set(settings.predicates(*_COUNTED.values()))
    partners = _successions(store, old)
    waiting, seen = list(_seeds(changed, store, settings, old, carrying)), set[NamedNode]()
    excerpt, context, counts = list[Triple](), set[Any](), Counter[tuple[str, NamedNode]]()
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        own, inward = source_triples(store, node, None), source_triples(store, None, node)
        counts.update((node.value, triple.predicate) for triple in inward if triple.predicate in counted)
        inward = [triple for triple in inward if triple.predicate not in counted - redirecting - carrying]
        excerpt += own + inward
        ends = (end for t in own + inward if t.predicate in redirecting for end in (t.subject, t.object))
        waiting += [end for end in (*ends, *partners.get(node, ())) if isinstance(end, NamedNode)]
        context |= {triple.object for triple in own if triple.predicate in carrying}
        context |= {triple.subject for triple in inward if triple.predicate == OWL.annotatedSource}
    for carrier in (end for end in context - seen if isinstance(end, NamedNode | BlankNode)):
        excerpt += source_triples(store, carrier, None)
    small = Store()
    small.extend(Quad(*triple) for triple in excerpt)
    arrays = dict(build_catalog(small, settings))
    catalog = Catalog(arrays)
    for name, role in _COUNTED.items():
        predicates, iris = settings.predicates(role), (catalog.iris[row] for row in range(catalog.entity_count))
        arrays[name] = np.array([sum(counts[iri, predicate] for predicate in predicates) for iri in iris], np.int32)
    topical = {
        t.predicate.value
        for t in changed
        if t.predicate in counted and isinstance(t.object, NamedNode) and is_topic(t.object.value) and Quad(*t) in store
    }
    arrays |= Strings.pack("topical_predicates", sorted(topical | old.topical_predicates))
    return Affected(sorted(node.value for node in seen), arrays)


def _seeds(
    changed: Collection[Triple], store: Store, settings: Settings, old: Catalog, carrying: set[NamedNode]
) -> set[NamedNode]:
    """Both ends of each change, and whatever has a name, picture or annotation that changed."""
    subjects: set[Any] = {triple.subject for triple in changed}
    leading = set(settings.predicates("redirect", "disambiguates"))
    values = list({triple.object for triple in changed if isinstance(triple.object, NamedNode)})
    seeds = subjects | {triple.object for triple in changed if triple.predicate in leading}
    # A mere type or category can be no page, and may have very many statements that point at it.
    for value, row in zip(values, old.rows([value.value for value in values]), strict=True):
        if row is not None or any(store.quads_for_pattern(value, None, None)):
            seeds.add(value)
    for node in subjects:
        seeds |= {quad.subject for quad in store.quads_for_pattern(None, None, node) if quad.predicate in carrying}
        seeds |= {quad.object for quad in store.quads_for_pattern(node, OWL.annotatedSource, None)}
    return {node for node in seeds if isinstance(node, NamedNode)}


def _successions(store: Store, old: Catalog) -> dict[NamedNode, list[NamedNode]]:
    """In both directions, as they are and as they were."""
    pairs = [tuple(pair) for pair in select(store, "build/replacements")]
    pairs += [
        (NamedNode(old.iris[page]), NamedNode(old.iris[end])) for page, ends in old.successors.items() for end in ends
    ]
    partners = defaultdict(list)
    for first, second in pairs:
        partners[first].append(second)
        partners[second].append(first)
    return partners
