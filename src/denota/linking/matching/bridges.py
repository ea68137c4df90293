"""Pairs that something joins outright: a name in any shared language, a cross-reference, or a background ontology."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from denota.kg.indexes.arrays import Named, Postings
from denota.kg.outline import Outline, Standing
from denota.kg.snapshot import Snapshot
from denota.text import primary_language

STATED_SAME = 0.98
# The least probability of an identity, by how loosely its two sides hold the key that joins them.
_TRUST = (0.0, STATED_SAME, 0.85, 0.6, 0.6)
_TRUST_IN_ANOTHER_LANGUAGE = 0.8  # The term linker does not see such names.
_MAX_HOLDERS = 5

Keys = dict[str, dict[str, Standing]]


class Bridge(NamedTuple):
    trust: float  # Zero for a name that is left to be weighed with the others.
    is_sole: bool  # Whether nothing else on either side has the key that joins them.
    reason: str


NO_BRIDGE = Bridge(0.0, False, "")


def bridges(snapshot: Snapshot, source: Outline, backgrounds: Sequence[Outline]) -> dict[str, dict[int, Bridge]]:
    """For each of the source's resources, the entities that it is joined to."""
    found: dict[str, dict[int, Bridge]] = {iri: {} for iri in source.iris}
    language = primary_language(snapshot.settings.language)
    ways = [(source.keys, "")] + [(_borrowed(source.keys, other.keys), "the background") for other in backgrounds]
    for keys, through in ways:
        users = Counter(key for own in keys.values() for key in own)
        for iri, own in keys.items():
            for key, standing, entities in _holders(snapshot, own):
                # Identifiers that are merely alike, such as two vocabularies' `concept_12`, say nothing.
                looseness = own[key] + standing
                if looseness or not key.startswith("="):
                    is_foreign = not (looseness or key.startswith(f"{language} "))
                    trust = _TRUST_IN_ANOTHER_LANGUAGE if is_foreign else _TRUST[looseness]
                    is_sole = users[key] == len(entities) == 1
                    reason = f"{through or 'a cross-reference'} joins them" if looseness else "they share a name"
                    for entity in entities:
                        found[iri][entity] = max(
                            found[iri].get(entity, NO_BRIDGE), Bridge(trust * is_sole, is_sole, reason)
                        )
    for iri, itself in zip(source.iris, snapshot.catalog.entities(list(source.iris)), strict=True):
        if itself is not None:
            found[iri][itself] = Bridge(1.0, True, "both have this very IRI")
    return found


def _borrowed(keys: Keys, background: Keys) -> Keys:
    """The keys of the one resource of the background that each of the source's is joined to."""
    holders = defaultdict(list)
    for iri, own in background.items():
        for key, standing in own.items():
            holders[key].append((iri, standing))
    borrowed = {}
    for iri, own in keys.items():
        joins = [(key, *holders[key][0]) for key in own if len(holders.get(key, ())) == 1]
        by_reference = {other for key, other, standing in joins if key.startswith("=") and own[key] + standing}
        joined = by_reference or {other for key, other, _ in joins if not key.startswith("=")}
        if len(joined) == 1:
            borrowed[iri] = {key: Standing.LOOSE for key in background[min(joined)] if len(holders[key]) == 1}
    return borrowed


def _holders(snapshot: Snapshot, keys: dict[str, Standing]) -> Iterator[tuple[str, Standing, list[int]]]:
    """The entities that have each key. In a large knowledge base, only an entity's own IRI is looked for."""
    if not snapshot.name_search.is_whole:
        for key in (key for key in keys if key.startswith("=://")):
            named = snapshot.catalog.entities([scheme + key[1:] for scheme in ("http", "https")])
            yield key, Standing.OWN, [entity for entity in set(named) if entity is not None]
        return
    index = Postings(snapshot.cache.get("match-keys", lambda: _index_keys(snapshot)), "keys")
    asked = [(key, standing) for key in keys for standing in Standing]
    for (key, standing), entities in zip(asked, index.find(f"{s.value}{key}" for key, s in asked), strict=True):
        if 0 < len(entities) <= _MAX_HOLDERS:
            yield key, standing, entities


def _index_keys(snapshot: Snapshot) -> Named:
    iris = [snapshot.catalog.iris[entity] for entity in range(snapshot.catalog.entity_count)]
    keys = Outline(snapshot.store, snapshot.settings, iris).keys
    return Postings.pack("keys", ([f"{standing.value}{key}" for key, standing in keys[iri].items()] for iri in iris))
