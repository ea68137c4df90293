"""Results as they stand: a saved collection's, or new ones, with the decisions that apply to them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from xxhash import xxh3_128_hexdigest

from denota.io.progress import counted, log
from denota.kg.saved import collections
from denota.kg.saved.collections import Collection, Kind, Row, StoredRow
from denota.kg.saved.database import Database, reading
from denota.kg.saved.identities import one_identity_each
from denota.kg.saved.items import Address, Item, folded, follow
from denota.kg.saved.reviews import NO_REVIEW, Decision, History, Review
from denota.kg.saved.validity import Outcome, Validity, target_of
from denota.kg.snapshot import Snapshot

_SHOWN = 10
_RIVALS = """
SELECT key, variant FROM rows WHERE entity = :entity AND collection = :collection
UNION SELECT key, variant FROM decisions WHERE entity = :entity AND collection = :collection
"""


class Fetched(NamedTuple):
    """All of a collection, or some of its rows and the classes that compete with them for one of `entities`."""

    collection: Collection
    rows: list[StoredRow]
    history: History
    keys: set[str] | None = None
    entities: frozenset[str | None] = frozenset()

    def version(self, item: Item | None = None) -> str:
        """The time of the last change to one row, or to any."""
        return max(self.history.version(item), self.collection.time)

    def outcomes(self, target: Snapshot | None) -> list[Outcome]:
        rows, history = list(map(collections.decoded, self.rows)), self.history
        validity = Validity(target, (row.entity for row in rows))
        found = [validity.outcome(row, history.standing_on(row.item)) for row in rows]
        if any(row.item.source for row in rows):
            settled = one_identity_each([outcome.result for outcome in found])
            found = [outcome._replace(result=link) for outcome, link in zip(found, settled, strict=True)]
        return [o for o in found if self.keys is None or o.item.key in self.keys or o.result.iri in self.entities]


def fetch(database: Database, collection: Collection, addresses: Iterable[Address] | None = None) -> Fetched:
    wanted = None if addresses is None else set(addresses)
    rows = collections.fetch_rows(database, collection, wanted)
    history = collections.history(database, collection, wanted)
    if wanted is None:
        return Fetched(collection, rows, history)
    keys = {key for key, _ in wanted}
    classes = [row for row in map(collections.decoded, {row[1]: row for row in rows}.values()) if row.item.source]
    entities = {row.entity for row in classes} | {d.review.accepted for row in classes for d in history.on(row.item)}
    for entity in (entities := entities - {None}):
        wanted.update(database.execute(_RIVALS, {"entity": entity, "collection": collection.id}))
    if entities:
        rows = collections.fetch_rows(database, collection, wanted)
        history = collections.history(database, collection, wanted)
    return Fetched(collection, rows, history, keys, frozenset(entities))


def read(snapshot: Snapshot, kind: Kind, name: str, addresses: Iterable[Address] | None = None) -> Fetched:
    with reading(snapshot.state_folder) as database:
        return fetch(database, collections.require(database, kind, name), addresses)


def saved_results(snapshot: Snapshot, kind: Kind, name: str) -> tuple[list[Any], str]:
    """A collection's links or tags as they stand, and its version."""
    fetched = read(snapshot, kind, name)
    return [outcome.result for outcome in fetched.outcomes(target_of(snapshot, fetched.collection))], fetched.version()


def accepted_results(snapshot: Snapshot, kind: Kind) -> list[Any]:
    """The links or tags to this knowledge base that people have accepted."""
    with reading(snapshot.state_folder) as database:
        own = (c for c in collections.all_collections(database) if c.kind == kind and c.target is None)
        fetched = [fetch(database, c, collections.history(database, c).standing) for c in own]
    return [o.result for some in fetched for o in some.outcomes(snapshot) if o.result.reviewed and o.result.iri]


def look_up(snapshot: Snapshot, kind: Kind, name: str) -> Collection | None:
    """A collection that is saved, or that only has decisions."""
    with reading(snapshot.state_folder) as database:
        return collections.find(database, kind, name)


def has_any(snapshot: Snapshot, kind: Kind) -> bool:
    with reading(snapshot.state_folder) as database:
        return any(collection.kind == kind for collection in collections.all_collections(database))


def is_saved(snapshot: Snapshot, kind: Kind, name: str) -> bool:
    return bool((found := look_up(snapshot, kind, name)) and found.is_saved)


class Standing:
    """The decisions that stand on some items, which may have been edited since, or be another collection's."""

    def __init__(
        self,
        snapshot: Snapshot,
        kind: Kind,
        name: str,
        items: Sequence[Item],
        like: Sequence[str],
        target: Snapshot | None,
        *,
        follows: bool = True,
    ) -> None:
        """`like` names the collections whose decisions are carried over, the weightiest first."""
        self.items, self._name, self._validity = items, name, Validity(target)
        with reading(snapshot.state_folder) as database:
            own = collections.find(database, kind, name)
            history = collections.history(database, own) if own else History()
            earlier = collections.addresses(database, own) if own and history.decisions else set()
            models = {other: collections.history(database, collections.called(database, other, kind)) for other in like}
        self.history, self.carried = history.following(items, earlier) if follows else history, list[Decision]()
        self.version = max(history.version(), own.time if own else "")
        for other, model in models.items():
            carried = _carried(model, other, [item for item in dict.fromkeys(items) if not self.history.on(item)])
            log.info("Carried over %s from %s", counted(len(carried), "decision"), other)
            self.history, self.carried = History([*carried, *reversed(self.history.decisions)]), self.carried + carried

    def review(self, item: Item) -> Review:
        return self._validity.review(item, self.history.standing_on(item))[0]

    def outcome(self, row: Row) -> Outcome:
        return self._validity.outcome(row, self.history.standing_on(row.item))

    def report_lapses(self) -> None:
        """Those whose term or entity has changed. A term that is merely absent may be in another part of the list."""
        standing = {d.id: (item, d) for item in self.items if (d := self.history.standing_on(item))}
        lapses = [(item, self._validity.review(item, decision)[1]) for item, decision in standing.values()]
        undecided = {folded(item.text) for item in self.items if not self.history.standing_on(item)}
        left = (d for d in self.history.standing.values() if d.id not in standing and d.review != NO_REVIEW)
        lapses += [(d.item, "its row has changed") for d in left if folded(d.item.text) in undecided]
        report_lapses(self._name, lapses)


def report_lapses(name: str, lapses: Iterable[tuple[Item, str | None]]) -> None:
    if lines := list(dict.fromkeys(f"\n  {item.text or item.source}: {why}" for item, why in lapses if why)):
        count = counted(len(lines), f"decision on {name} no longer applies", f"decisions on {name} no longer apply")
        log.warning("%s; `denota history` lists all:%s", count, "".join(lines[:_SHOWN]))


def _carried(model: History, origin: str, items: Sequence[Item]) -> list[Decision]:
    """A decision on a term with no twins holds for every row of that term, whatever its other cells are."""
    general = [d for d in model.standing.values() if not d.item.has_twins and d.review != NO_REVIEW]
    by_key = {d.item.key: d for d in general}
    widened = {d.item._replace(variant="", cells=()): d for d in general}
    moves = follow(widened, items)
    by_key = {moves[old.address].key: d for old, d in widened.items() if old.address in moves} | by_key
    followed, carried = model.following(items), []
    for item in items:
        if (decision := followed.standing_on(item) or by_key.get(item.key)) and decision.review != NO_REVIEW:
            id = xxh3_128_hexdigest(repr((decision.id, item.address)).encode())
            about = item._replace(text=decision.item.text) if item.source else item
            carried.append(replace(decision, id=id, item=about, origin=origin))
    return carried
