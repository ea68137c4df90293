"""What a change to a knowledge base does to the links and tags that are saved in it."""

from collections import defaultdict
from dataclasses import dataclass

from denota.kg.indexes.catalog import Catalog
from denota.kg.saved import collections
from denota.kg.saved.collections import Kind
from denota.kg.saved.database import reading, writing
from denota.kg.saved.decisions import with_what_it_saw
from denota.kg.saved.outcomes import fetch
from denota.kg.saved.reviews import Decision
from denota.kg.saved.validity import Outcome, namesakes
from denota.kg.snapshot import Snapshot

_ENTITIES = """
SELECT DISTINCT entity FROM rows WHERE entity NOT NULL UNION SELECT entity FROM decisions WHERE entity NOT NULL
"""
_HAVING = """
SELECT collection, key FROM rows WHERE entity = :iri UNION SELECT collection, key FROM decisions WHERE entity = :iri
"""
_UNLINKABLE = """
SELECT collection, key, json_extract(decision, '$.item[2]') FROM decisions
WHERE entity IS NULL AND json_extract(decision, '$.review.unlinkable')
"""
_UNSEEN = "SELECT decision FROM decisions WHERE collection = ? AND time = ''"


@dataclass(frozen=True)
class Effect:
    """A saved row that a build has changed."""

    kind: Kind
    name: str
    row: int
    text: str
    change: str

    def __str__(self) -> str:
        return f"{self.name}, row {self.row} ({self.text}): {self.change}"


def effects(before: Snapshot, after: Snapshot) -> tuple[dict[int, set[str]], list[Effect]]:
    """The rows that may have to be projected again, by collection, and what has become of those that changed."""
    with reading(before.folder) as database:
        iris, unlinkable = [iri for (iri,) in database.execute(_ENTITIES)], database.execute(_UNLINKABLE).fetchall()
    states = zip(iris, _states(before.catalog, iris), _states(after.catalog, iris), strict=True)
    changed = [iri for iri, old, new in states if old != new]
    found = [(id, key) for id, key, text in unlinkable if namesakes(before, text) != namesakes(after, text)]
    touched: dict[int, set[str]] = defaultdict(set)
    with reading(before.folder) as database:
        for id, key in found + [row for iri in changed for row in database.execute(_HAVING, {"iri": iri})]:
            touched[id].add(key)
        own = (c for c in collections.all_collections(database) if c.id in touched and c.target is None)
        fetched = [fetch(database, c, {(key, "") for key in touched[c.id]}) for c in own]
    return touched, [
        Effect(some.collection.kind, some.collection.name, new.position, new.item.text, change)
        for some in fetched
        for old, new in zip(*(some._replace(entities=frozenset()).outcomes(s) for s in (before, after)), strict=True)
        if (change := _change(old, new))
    ]


def note_what_old_decisions_saw(snapshot: Snapshot) -> None:
    """Those of format 1 don't say, so it is noted before the knowledge base first changes."""
    with writing(snapshot.folder) as database:
        for collection in (c for c in collections.all_collections(database) if c.target is None):
            undated = [Decision.from_json(text) for (text,) in database.execute(_UNSEEN, [collection.id])]
            seen = {with_what_it_saw(snapshot, old) for old in undated if old.label == "" and old.namesakes is None}
            # One whose entity has already gone gets no label, and stays lapsed.
            collections.put_decisions(database, collection, [d for d in seen - {*undated} if d.label is not None])


def _states(catalog: Catalog, iris: list[str]) -> list[tuple[str, str] | None]:
    return [
        None if entity is None else (catalog.iris[entity], catalog.labels[entity]) for entity in catalog.entities(iris)
    ]


def _change(old: Outcome, new: Outcome) -> str | None:
    if new.lapse != old.lapse:
        return f"its decision no longer applies: {new.lapse}" if new.lapse else "its decision applies again"
    if new.result.iri == old.result.iri:
        return None
    return f"it now has {new.result.iri}" if new.result.iri else f"it has lost {old.result.label}"
